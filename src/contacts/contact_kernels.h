// Kernels over contacts, before, between and after the sweeps.
#pragma once

#include "contacts/work.h"

// An item is a load, which is entered in the table.
void loads_index(int64_t count, const Work *args);

// An item is a contact. In order: for the velocity sweeps, with the last step's load as the first
// guess; for the position sweeps, after the drift; and into the loads for the next step. The last
// two report grains that have crossed a formula wall.
void contacts_prepare_impulses(int64_t count, const Work *args);
void contacts_prepare_pushes(int64_t count, const Work *args);
void contacts_finish(int64_t count, const Work *args);

typedef struct {
    const Load *loads;
    int wall_count;
    ExactSum *forces; // three a wall
} WallForceArgs;

// An item is a load.
void loads_sum_on_walls(int64_t count, const WallForceArgs *args);

typedef struct {
    Load *loads;
    Grid grid;
    int way;
} LoadSlide;

// Renumbers the loads' cells after a slide of the window.
void loads_slide(int64_t count, const LoadSlide *args);
