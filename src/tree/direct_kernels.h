// The stages of the direct sum, on the device.
#pragma once

#include "tree/body.h"

typedef struct {
    const Body *bodies;
    int count;
    uint64_t *ids;
    uint32_t *places;
    uint32_t *origin;  // the place among `bodies` of each point
    PointMass *points; // in order of id
    GravityLaw law;
    Share share;
    Pull *pulls;
} DirectSum;

// An item is a body.
void direct_list_ids(int64_t count, const DirectSum *args);
void direct_gather(int64_t count, const DirectSum *args);

// An item is a body of the share.
void direct_sum(int64_t count, const DirectSum *args);
