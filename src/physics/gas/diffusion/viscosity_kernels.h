// The Navier-Stokes stress, rho nu (grad v + its transpose - 2/3 div v), with no bulk viscosity.
// The variables are the velocity. Kernels run over the brick, unless they say otherwise.
#pragma once

#include "physics/gas/diffusion/pass.h"

// With one layer around the brick: sets `start`, and puts nu into `heat`.
void viscosity_start(Box box, const DiffusionPass *args);

// The same, once nu has its ghost cells: sets the `coefficient`, rho nu.
void viscosity_weigh(Box box, const DiffusionPass *args);

void viscosity_bound_rate(Box box, const DiffusionPass *args);
void viscosity_stage(Box box, const DiffusionPass *args);
void viscosity_end(Box box, const DiffusionPass *args);

// Sets `heat`, and tallies the work at the box's faces.
void viscosity_find_heat(Box box, const DiffusionPass *args);
void viscosity_apply(Box box, const DiffusionPass *args);
