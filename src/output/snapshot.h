// One snapshot: the state of the run as an HDF5 file. docs/output.md defines the format.
#pragma once

#include "core/module.h"

// What the snapshots of a run hold.
typedef struct {
    GridProduct *fields; // in the catalogue's order
    int field_count;
    bool single; // 32-bit reals in fields and columns
} SnapshotContent;

// Collective.
void snapshot_write(const World *world, const SnapshotContent *content, const char *path);
