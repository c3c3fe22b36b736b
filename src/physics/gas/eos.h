// The equation of state (EOS): an ideal gas, p = (gamma - 1) e, where e is the thermal energy per
// volume. Here are a cell's variables, and how its energy, pressure and speed of sound follow from
// them. Other modules reach all this through cell.h.
#pragma once

#include "core/portable.h"

// Conserved: density, momentum, total energy. Primitive: density, velocity, pressure.
enum { DENSITY = 0, MOMENTUM = 1, VELOCITY = 1, ENERGY = 4, PRESSURE = 4, GAS_VARIABLES = 5 };

// A state of either kind, a slope or a flux.
typedef struct {
    double q[GAS_VARIABLES];
} GasVector;

typedef struct {
    double gamma; // of its waves; that of its heat too, unless it is closed
    double gamma_less_one;
    double energy_per_pressure; // 1 / (gamma - 1)
    // Isothermal or barotropic, as closure.h describes. With one speed of sound it has this thermal
    // energy per mass, which is otherwise 0.
    int64_t closed;
    double fixed_heat;
} Eos;

// Sums over the axes take x and y alike, with no fused operation between them, so that a flow that
// is symmetric under their exchange stays so to the last bit.
KERNEL_FUNCTION double dot_axes(const double a[3], const double b[3]) {
    return multiply_add(a[2], b[2], a[0] * b[0] + a[1] * b[1]);
}

KERNEL_FUNCTION double sum_axes(const double terms[3]) {
    return (terms[0] + terms[1]) + terms[2];
}

// Energies are per volume.
KERNEL_FUNCTION double kinetic_energy(GasVector conserved) {
    const double *momentum = &conserved.q[MOMENTUM];
    return 0.5 * dot_axes(momentum, momentum) * reciprocal(conserved.q[DENSITY]);
}

KERNEL_FUNCTION double thermal_energy(GasVector conserved) {
    return conserved.q[ENERGY] - kinetic_energy(conserved);
}

// The least total energy that leaves a positive thermal energy after rounding.
KERNEL_FUNCTION double least_total(double kinetic) {
    return (1 + 0x1p-46) * kinetic;
}

KERNEL_FUNCTION double total_energy(double kinetic, double thermal) {
    return max_real(kinetic + thermal, least_total(kinetic));
}

KERNEL_FUNCTION GasVector primitive_of(GasVector conserved, const Eos *eos) {
    const double volume = reciprocal(conserved.q[DENSITY]);
    const GasVector primitive = {
        {conserved.q[DENSITY], conserved.q[MOMENTUM] * volume, conserved.q[MOMENTUM + 1] * volume,
         conserved.q[MOMENTUM + 2] * volume, eos->gamma_less_one * thermal_energy(conserved)}};
    return primitive;
}

KERNEL_FUNCTION GasVector conserved_of(GasVector primitive, const Eos *eos) {
    const double density = primitive.q[DENSITY];
    const double *velocity = &primitive.q[VELOCITY];
    const GasVector conserved = {{density, density * velocity[0], density * velocity[1],
                                  density * velocity[2],
                                  eos->energy_per_pressure * primitive.q[PRESSURE] +
                                      0.5 * density * dot_axes(velocity, velocity)}};
    return conserved;
}

// Positive and finite; false for a NaN.
KERNEL_FUNCTION bool is_physical(double density, double thermal) {
    return (density > 0) & (thermal > 0) & (density + thermal < INFINITY);
}

KERNEL_FUNCTION double sound_speed(double density, double pressure, const Eos *eos) {
    return root_of_ratio(eos->gamma * pressure, density);
}
