// The peak of the program's own host memory, without that of MPI, HDF5 and the other libraries.
#pragma once

#include <stddef.h>
#include <stdint.h>

// core/memory.h enters what it allocates, and free() removes it. Only memory from elsewhere, such
// as pinned staging, needs these. Removing what was never entered does nothing.
void host_ledger_enter(void *memory, size_t bytes);
void host_ledger_remove(const void *memory);

int64_t host_peak_bytes(void);
