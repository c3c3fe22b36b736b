// The key gas.cooling, as the curve or table that the kernels read.
#pragma once

#include "input/input.h"
#include "physics/gas/cooling.h"

// Sets all but `kelvin_per_erg`, which depends on whether the gas `ionises`. It does where the
// cooling reaches neutral gas and the input gives no mean molecular weight.
Cooling cooling_create(const Input *node, const Units *units, bool weight_given);
void cooling_release(Cooling *cooling);

// Whether it follows metals or has a heating formula, and so belongs to local_cooling/.
bool cooling_is_local(const Input *node);
