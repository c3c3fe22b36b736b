// The passes of closure.h, over the brick.
#pragma once

#include "core/exact_sum.h"
#include "mesh/runs.h"
#include "physics/gas/closure.h"
#include "physics/gas/state.h"

enum { CLOSURE_STIFFEST, CLOSURE_FAULT, CLOSURE_MAXIMA };

typedef struct {
    Runs runs;
    Grid grid;
    GasField gas;
    Closure closure;
    double half_dt;
    ExactSum *cooled; // NULL for no tally
    // The greatest d ln P / d ln rho, and the complement of the number of the first cell whose
    // pressure is not positive and rising.
    uint64_t *maxima;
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
