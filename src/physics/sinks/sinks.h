// Sinks: particles that form where the Jeans length is unresolved, accrete gas and merge.
#pragma once

#include "particles/particles.h"

typedef struct Sinks Sinks;

extern const Module sinks_module;

// Their set, or NULL for NULL. The module accounts for the energy of those that form.
const ParticleSet *sinks_set(const Sinks *sinks);

// Forms, merges and feeds the sinks, once gas and particles have moved and before gravity is found
// anew. The closing kicks are then equal and opposite. Collective.
void sinks_advance(Sinks *sinks);

// Once gravity has been found.
void sinks_close_step(Sinks *sinks);
