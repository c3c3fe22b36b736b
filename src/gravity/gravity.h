// Gravity: an external field on gas and particles, and the particles' pull on each other.
#pragma once

#include "core/module.h"

typedef struct Gravity Gravity;

extern const Module gravity_module;

// Brings the pull on the gas to the middle of the step, if it changes with time.
void gravity_pull_gas(Gravity *gravity);

// Sets every particle's acceleration at the end of the step. Collective.
void gravity_accelerate(Gravity *gravity);
