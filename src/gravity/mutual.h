// Gravity between the particles of all sets, by tree or by direct sum.
#pragma once

#include "core/module.h"
#include "particles/particles.h"

typedef struct Mutual Mutual;

// `section` is the input's `gravity`, with `mutual` other than none. Asks every set for the columns
// that it needs.
Mutual *mutual_create(World *world, const Input *section, Particles *particles);
int64_t mutual_memory_needed(const Mutual *mutual);
void mutual_list_state(Mutual *mutual, SavedState *state);
void mutual_destroy(Mutual *mutual);

// Sets the columns "acceleration" and "potential" of every particle to the mutual part alone. The
// external part is added afterwards. Collective.
void mutual_accelerate(Mutual *mutual);
