// The kernel behind replica.h.
#pragma once

#include "particles/tiles.h"

typedef struct {
    Tiles tiles;
    const int64_t *packed_start; // the starts that the tiles would have with no slack
    Word *records;
} ReplicaArgs;

// An item is a slot.
void replica_pack(int64_t count, const ReplicaArgs *args);
