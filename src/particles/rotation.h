// Particles turn as solid spheres.
#pragma once

#include "core/vector.h"

KERNEL_FUNCTION double sphere_inertia(double mass, double radius) {
    return 0.4 * mass * radius * radius;
}

// m x B, from the columns "dipole" and "magnetic_field".
KERNEL_FUNCTION void magnetic_torque(double *const dipoles[3], double *const fields[3],
                                     int64_t slot, double torque[3]) {
    const double dipole[3] = {dipoles[0][slot], dipoles[1][slot], dipoles[2][slot]};
    const double field[3] = {fields[0][slot], fields[1][slot], fields[2][slot]};
    cross_product(dipole, field, torque);
}
