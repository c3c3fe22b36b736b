// A particle set as kernels see it: arrays over slots, some of which are empty.
#pragma once

#include "core/grid.h"

// A position is a global cell and an offset from its centre, in cells, in [-0.5, 0.5).
typedef struct {
    int64_t slots;
    int64_t *id; // negative in an empty slot
    int32_t *cell[3];
    double *offset[3];
    double *velocity[3];
    double *mass;
} ParticleView;

// Other modules read places through these three, so that the store is free to change.
KERNEL_FUNCTION bool particle_exists(const ParticleView *view, int64_t slot) {
    return view->id[slot] >= 0;
}

KERNEL_FUNCTION void particle_place(const ParticleView *view, int64_t slot, int cell[3],
                                    double offset[3]) {
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = view->cell[axis][slot];
        offset[axis] = view->offset[axis][slot];
    }
}

KERNEL_FUNCTION void particle_position(const ParticleView *view, const Grid *grid, int64_t slot,
                                       double position[3]) {
    int cell[3];
    double offset[3];
    particle_place(view, slot, cell, offset);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = grid_coordinate(grid, axis, cell[axis], offset[axis]);
    }
}
