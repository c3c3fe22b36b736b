// What enters the registered fields at inflow faces, and under a moving window.
#pragma once

#include "mesh/module.h"

// Once the modules are initialised, and whenever the inflow changes. Collective.
void fields_fill_inflow(const World *world);

// After the world's grid has slid by `way`, one cell up or down the window's axis; or, for 0, has
// been taken to another frame. Collective.
void fields_follow_window(const World *world, int way);
