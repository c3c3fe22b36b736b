// Ohmic diffusion, dB/dt = -curl(eta curl B), by constrained transport. The variables are the field
// on the faces, and `flux` is the electric field along each cell's three lower edges.
#pragma once

#include "physics/gas/diffusion/pass.h"

// Over the brick and one layer around it: sets the `coefficient`, eta, and bounds the rate.
void resistivity_start(Box box, const DiffusionPass *args);

// These run over the brick and one layer above it. The first two set `flux`, from the latest stage
// or from the mean, and the other two change the faces by its curl.
void resistivity_find_edges(Box box, const DiffusionPass *args);
void resistivity_find_mean_edges(Box box, const DiffusionPass *args);
void resistivity_stage(Box box, const DiffusionPass *args);
void resistivity_end(Box box, const DiffusionPass *args);

// Over the brick. The first sets `heat`, and tallies the Poynting flux through the box's faces.
void resistivity_find_heat(Box box, const DiffusionPass *args);
void resistivity_apply_heat(Box box, const DiffusionPass *args);
