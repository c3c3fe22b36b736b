// domain.solid: cells that are walls for the gas and the species.
#pragma once

#include "core/module.h"
#include "solid/mask.h"

// Its section is the region itself. It comes first in the list of modules.
extern const Module solid_module;

// Its cells are there from the time that modules start. Any run may ask.
SolidMask solid_mask(const World *world);
