// Moving the particles of a store, and returning each to its tile on this rank or another. Only
// those that change tile are copied.
#pragma once

#include "particles/motion.h"
#include "particles/store.h"

// Kicks and drifts every particle, and posts a report of those that leave their tiles. Nothing but
// store_sort may touch the store next. Collective, as are all below.
void store_drift(Store *store, Drift drift);

// Finishes a drift. Particles that have left an open face are removed and tallied.
void store_sort(Store *store);

// Moves every particle by whole cells, and sorts. Periodic axes wrap; what passes any other face is
// removed and tallied.
void store_shift(Store *store, const int cells[3]);

// Adds particles from records in device memory, which may lie in any rank's brick. Tiles grow as
// needed, and the records are overwritten.
void store_inject(Store *store, Word *records, int64_t count);

// The same for the particles that a run starts with.
void store_fill(Store *store, Word *records, int64_t count);

// The same for particles that all lie in this rank's brick.
void store_settle(Store *store, Word *records, int64_t count);

// The same, in place of all that the store holds.
void store_replace(Store *store, Word *records, int64_t count);
