// Thermal conduction, whose flux is -kappa grad T, or its part along the field. The variable is the
// temperature. Its conductivity follows it as a second array, since each stage finds that anew.
// `flux` is the heat's through each cell's lower faces, and `passed` its integral over the stages.
#pragma once

#include "physics/gas/diffusion/pass.h"

// Over the brick and one layer around it: sets `start`.
void conduction_start(Box box, const DiffusionPass *args);

// Over the brick and one layer above it: sets `flux` from the latest stage, and adds it to
// `passed`.
void conduction_find_fluxes(Box box, const DiffusionPass *args);

// Over the brick.
void conduction_bound_rate(Box box, const DiffusionPass *args);
void conduction_stage(Box box, const DiffusionPass *args);

// Super-time-stepping is not monotone, so a cell may end up beyond the extremes of the start. The
// first of these finds the end, over the brick. It puts into `older` the shares of its outgoing and
// incoming heat that each cell can bear. The second cuts `passed` by them, over the fluxes' box.
// That may push a neighbour out in turn, so they are repeated.
void conduction_end(Box box, const DiffusionPass *args);
void conduction_limit(Box box, const DiffusionPass *args);

// Over the brick. It also tallies the heat that has passed through the box's faces.
void conduction_apply(Box box, const DiffusionPass *args);
