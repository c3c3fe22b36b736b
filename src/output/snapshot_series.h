// The numbered snapshots of a run: their keys, their times and their indices.
#pragma once

#include "output/cadence.h"
#include "output/snapshot.h"

typedef struct {
    bool wanted;
    Cadence cadence;
    SnapshotContent content;
} SnapshotSeries;

extern const Key snapshot_keys[];

// `section` is a map of snapshot_keys, or the word "none".
SnapshotSeries snapshot_series_create(const World *world, const Input *section);
void snapshot_series_release(SnapshotSeries *series);

// After a restart: drops what was written beyond it from the indices, and the next file, which may
// be off schedule.
void snapshot_series_resume(SnapshotSeries *series, const World *world);

// Writes the next snapshot. Collective.
void snapshot_series_write(SnapshotSeries *series, const World *world, bool last);
