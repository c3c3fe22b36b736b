// rho c^2 with the true speed of sound, for modules that the isothermal one of barotropic gas
// (cell.h) would mislead.
#pragma once

#include "formula/cell_point.h"
#include "physics/gas/cell.h"
#include "physics/gas/closure.h"

KERNEL_FUNCTION double gas_true_bulk_modulus(const GasField *gas, const Closure *closure,
                                             const Grid *grid, const int cell[3], GasVector state) {
    if (closure->kind != EOS_BAROTROPIC) {
        return gas_bulk_modulus(gas, thermal_energy(state));
    }
    const FormulaPoint point = cell_point(grid, cell);
    const double pressure = closed_pressure(closure, point, state.q[DENSITY]);
    return pressure * closed_stiffness(closure, point, state.q[DENSITY], pressure, 0.01);
}
