// Finding the set that another module's input names.
#pragma once

#include "particles/particles.h"

// The set whose name is the text of `node`. Refuses the input if there is none.
ParticleSet *particles_named(const World *world, const Input *node);
