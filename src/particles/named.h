// Finding the set that another module's input names.
#pragma once

#include "particles/particles.h"

// The set whose name is the text of `node`. Refuses the input if there is none.
ParticleSet *particles_named(const World *world, const Input *node);

// The set of one item of a list of names. Refuses the input if an earlier item names it too.
ParticleSet *particles_listed(const World *world, const Input *list, int index);
