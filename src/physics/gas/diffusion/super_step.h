// The second-order Runge-Kutta-Legendre method, RKL2 (Meyer, Balsara and Aslam 2014). With s stages
// it is stable for (s^2 + s - 2)/4 explicit steps.
#pragma once

#include "physics/gas/diffusion/process.h"

// Advances a process from `time`, in as many super-steps as its accuracy needs. The pass has its
// arrays and links. Collective.
void super_steps_take(const Process *process, DiffusionPass pass, double time, double duration);
