// What the files of the drag module share among themselves.
#pragma once

#include "core/device.h"
#include "drag/cell_kernels.h"
#include "drag/drag.h"
#include "drag/law.h"
#include "gas/gas.h"
#include "input/input.h"
#include "mpi/halo.h"
#include "particles/particles.h"

typedef struct {
    ParticleSet *set;
    const Input *node; // its name in drag.particles
    DeviceBuffer k;
} DraggedSet;

// In the order of a step.
enum { HALO_OF_GAS, HALO_OF_SUMS, HALO_OF_TARGETS, HALO_OF_HEAT, DRAG_HALOS };

struct Drag {
    World *world;
    Gas *gas;
    DragLaw law;
    DraggedSet *sets;
    int set_count;
    bool sizes_checked;
    CellPass cells;
    uint64_t *maxima;
    Halo *halos[DRAG_HALOS];
};
