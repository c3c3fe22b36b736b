// The passes of closure.h, over the brick.
#pragma once

#include "core/exact_sum.h"
#include "mesh/runs.h"
#include "physics/gas/closure.h"
#include "physics/gas/state.h"

typedef struct {
    Runs runs;
    Grid grid;
    GasField gas;
    Closure closure;
    double half_dt;
    ExactSum *cooled;   // NULL for no tally
    uint64_t *fault;    // raised to the complement of the number of a cell whose pressure is not
                        // positive and rising
    uint64_t *stiffest; // raised to d ln P / d ln rho
} ClosurePass;

// An item is a run. For barotropic gas the first needs current ghost cells.
void gas_anticipate_closure(int64_t count, const ClosurePass *args);
void gas_apply_closure(int64_t count, const ClosurePass *args);

typedef struct {
    Grid grid;
    GasField gas;
    Closure closure;
    Layout layout;
    double *values;
} SoundExtract;

void gas_extract_sound_speed(Box box, const SoundExtract *args);
