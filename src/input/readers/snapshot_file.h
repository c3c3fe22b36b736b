// What a run needs to know of a snapshot before it takes gas or particles from it.
#pragma once

#include "core/units.h"
#include "input/readers/hdf5_reader.h"

typedef struct {
    double time; // in the snapshot's units
    Units scale; // its code units in the run's; 1, and not `given`, if it has none
} SnapshotHeader;

// Whether the file is a snapshot or a checkpoint, damaged or not.
bool snapshot_file_recognises(Hdf5Reader *reader);

// The header's `scale` alone, which any HDF5 file may state with a snapshot's attributes.
Units snapshot_file_scale(Hdf5Reader *reader, const Units *run);

// Complains to the reader of any other file, a checkpoint, a later format, or units that the run
// cannot convert.
SnapshotHeader snapshot_file_header(Hdf5Reader *reader, const Units *run);
