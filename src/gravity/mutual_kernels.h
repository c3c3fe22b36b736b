// Between a particle set and the array of bodies, on the device.
#pragma once

#include "particles/view.h"
#include "tree/body.h"

typedef struct {
    int64_t bodies;   // collected so far
    uint64_t culprit; // the complement of the lowest id whose pull is not finite, or 0
} Transit;

typedef struct {
    Grid grid;
    ParticleView view;
    double *acceleration[3];
    double *potential;
    double *last_pull;
    Body *bodies;
    int64_t *slots;    // of each body
    const Pull *pulls; // of each body
    int64_t first;     // the set's first body
    Transit *transit;
} Transfer;

// An item is a slot. The bodies come in any order.
void mutual_collect(int64_t count, const Transfer *args);

// An item is a body of the set.
void mutual_deliver(int64_t count, const Transfer *args);
