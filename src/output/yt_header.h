// The Grid Data Format header, by which plain yt.load opens a snapshot's grid.
#pragma once

#include "output/hdf5_file.h"
#include "output/snapshot.h"

// Links to the fields, so it comes after them. Collective.
void yt_header_write(const World *world, const SnapshotContent *content, Hdf5Object root);
