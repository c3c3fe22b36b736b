// Dual energy. Within a step the thermal energy is also carried by its own equation, and in cold,
// fast gas the total is then set from that. Between steps the total alone holds the heat, which
// doubles keep to 1e-16 of it, so nothing more is stored and no other module need know.
#pragma once

#include "gas/state.h"

// What a face passes for the thermal energy's sake, or a cell's loss of it.
enum { SWEPT_VOLUME, SWEPT_PRESSURE, HEAT_WORDS };

typedef struct {
    double q[HEAT_WORDS];
} HeatFlux;

KERNEL_FUNCTION HeatFlux heat_load(const double *values, int size, int index) {
    const HeatFlux flux = {{values[index], values[size + index]}};
    return flux;
}

KERNEL_FUNCTION void heat_store(double *values, int size, int index, HeatFlux flux) {
    values[index] = flux.q[0];
    values[size + index] = flux.q[1];
}

// The mass that crosses has the density and pressure of the side that it comes from, whichever
// solver found it.
KERNEL_FUNCTION HeatFlux heat_flux(double mass, GasVector below, GasVector above, bool walled) {
    const double density = fabs(mass > 0 ? below.q[DENSITY] : above.q[DENSITY]);
    const double pressure = mass > 0 ? below.q[PRESSURE] : above.q[PRESSURE];
    const double volume = mass * reciprocal(density);
    const bool none = walled & (mass == 0);
    const HeatFlux flux = {{none ? 0 : volume, none ? 0 : volume * pressure}};
    return flux;
}

// The thermal energy after a step, with the work of expansion by the trapezoidal rule. It is not
// positive where that fails.
KERNEL_FUNCTION double carried_heat(double before, HeatFlux loss, const GasLaw *law) {
    const double work = 0.5 * law->gamma_less_one * loss.q[SWEPT_VOLUME];
    const double left = multiply_add(-law->energy_per_pressure, loss.q[SWEPT_PRESSURE],
                                     multiply_add(-work, before, before));
    return work > -1 ? left * reciprocal(1 + work) : 0;
}

// The total energy that a cell should have, whose fluxes and gravity have left it as `state`.
KERNEL_FUNCTION double dual_total(GasVector old, GasVector state, HeatFlux loss, double threshold,
                                  const double courant[3], const GasLaw *law) {
    const double total = state.q[ENERGY];
    const double kinetic = kinetic_energy(state);
    const double thermal = total - kinetic;
    const double bar = threshold * total;
    // A cell that is short by a tenth is no cold one but a broken one, and is better mended.
    if (!(thermal < bar && thermal > -0.1 * total)) {
        return total;
    }
    const double carried = carried_heat(thermal_energy(old), loss, law);

    // A shock is heating that would pass the bar while the gas crosses the cell. Asked of a single
    // step, short enough steps would lose every shock.
    const double momentum[3] = {fabs(state.q[MOMENTUM]), fabs(state.q[MOMENTUM + 1]),
                                fabs(state.q[MOMENTUM + 2])};
    const bool shocked = (thermal - carried) * state.q[DENSITY] > bar * dot_axes(courant, momentum);
    const double least = 1e-15 * kinetic; // that rounding does not lose
    return !shocked && is_physical(state.q[DENSITY], carried) ? kinetic + greater(carried, least)
                                                              : total;
}
