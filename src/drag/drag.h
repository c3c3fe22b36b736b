// Two-way drag between particle sets and the gas.
#pragma once

#include "core/module.h"

typedef struct Drag Drag;

extern const Module drag_module;

// Trades momentum over the clock's dt, between particles_kick_whole and the drift. Collective.
void drag_exchange(Drag *drag);

// Gives the gas the heat of that exchange, after gas_advance. Heavy grains can raise the sound
// speed many times over, which the length of the step under way does not allow for.
void drag_heat_gas(Drag *drag);
