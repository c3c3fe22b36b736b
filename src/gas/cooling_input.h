// Sets up cooling from `gas.cooling`: tabulates a curve, or reads a table.
#pragma once

#include "core/units.h"
#include "gas/cooling.h"
#include "input/input.h"

// `energy_per_kelvin` is the thermal energy of one gram at 1 K, in erg.
Cooling cooling_create(const Input *node, const Units *units, double energy_per_kelvin);
void cooling_release(Cooling *cooling);
