// The second-order Runge-Kutta-Legendre method, RKL2 (Meyer, Balsara and Aslam 2014). With s stages
// it is stable for (s^2 + s - 2)/4 explicit steps.
#pragma once

#include "physics/gas/diffusion/process.h"

// How the range of a process's variables fell over some super-steps. It is 0 if it is rounding.
typedef struct {
    double first;   // at the start of the first
    double last;    // and of the last
    double e_folds; // in all, at the rate with which it began to fall
} RangeDecay;

// Advances a process from `time`, in as many super-steps as its accuracy needs. The pass has its
// arrays and links. Collective.
RangeDecay super_steps_take(const Process *process, DiffusionPass pass, double time,
                            double duration);
