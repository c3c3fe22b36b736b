// Finds a species' mean velocity along the window's axis, and subtracts it from the gas and the
// particles: a Galilean boost.
#pragma once

#include "core/exact_sum.h"
#include "mesh/runs.h"
#include "particles/view.h"
#include "physics/gas/state.h"

// Per cell volume.
enum { FOLLOWED_MASS, FOLLOWED_MOMENTUM, ALL_MASS, ALL_MOMENTUM, FOLLOW_SUMS };

typedef struct {
    GasField gas;
    Grid grid;
    int species;
    ExactSum *sums;
    double speed;
    ParticleView view;
    Runs runs; // over the brick
} Boost;

// Over grid_columns().
void window_measure(Box box, const Boost *args);

// An item is a run.
void window_boost_gas(int64_t count, const Boost *args);

// An item takes this many slots, with a stride of the number of items. Adds their gain of energy to
// `sums`.
enum { BOOST_SLOTS_IN_ITEM = 8 };
void window_boost_particles(int64_t count, const Boost *args);
