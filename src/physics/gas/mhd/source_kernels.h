// The passes that follow the magnetised sweep, over the brick.
#pragma once

#include "mesh/runs.h"
#include "physics/gas/mhd/step.h"

// Advects the species with the mass fluxes that the step has left, once no cell is being corrected.
void mhd_advect_species(Box box, const MhdStep *args);

// In these, the step's `old` is the present state. An item is a run.
typedef struct {
    Runs runs;
    MhdStep step;
    const uint64_t *wanted; // may be NULL; if it holds 0, the signals are not measured
} MhdPass;

// Cools, applies the floors and ceilings, and raises the signal rate.
void mhd_cool_and_limit(int64_t count, const MhdPass *args);

// Only raises the signal rate.
void mhd_measure_signals(int64_t count, const MhdPass *args);
