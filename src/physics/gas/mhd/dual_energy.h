// Dual energy under a strong field. The gas's own rule (../dual_energy.h) weighs the heat against
// the kinetic energy. At a low plasma beta, the scheme's error in the magnetic energy swamps it
// too.
//
// Waves, shocks and current sheets must keep the total energy, since only its conservation gives
// their heating. So the field makes a cell cold only in a smooth structure that is at rest in the
// gas, such as a force-free rope. A wave's velocity would vary as much as its Alfven speed does.
#pragma once

#include "physics/gas/dual_energy.h"
#include "physics/gas/mhd/predict.h"

// `bar` is as in is_cold(). Since no wave or shock passes the test below, the share of the heat can
// be ten times the gas's own threshold.
KERNEL_FUNCTION bool field_dwarfs_heat(const MhdStencil *stencil, ColdBar bar) {
    return stencil->cell.q[PRESSURE] < 20 * bar.share * magnetic_energy(centre_field(stencil->own));
}

KERNEL_FUNCTION bool field_is_quiet(const MhdStencil *stencil) {
    double slopes[3];
    double bends[3];
    double shears[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const FieldAcross field = field_across(stencil, axis);
        double slope[2];
        double bend[2];
        double shear[3];
        UNROLL
        for (int t = 0; t < 2; t++) {
            slope[t] =
                0.25 * squared_differences(field.twice[0][t], field.twice[1][t], field.twice[2][t]);
            bend[t] = 0.5 * (field.twice[0][t] + field.twice[2][t]) - field.twice[1][t];
        }
        UNROLL
        for (int v = VELOCITY; v < PRESSURE; v++) {
            shear[v - VELOCITY] =
                squared_differences(stencil->around.below[axis].q[v], stencil->cell.q[v],
                                    stencil->around.above[axis].q[v]);
        }
        const double along = stencil->own.along[axis][1] - stencil->own.along[axis][0];
        slopes[axis] = multiply_add(2 * along, along, slope[0] + slope[1]);
        bends[axis] = dot_across(axis, bend, bend);
        shears[axis] = sum_axes(shear);
    }
    const double varying = sum_axes(slopes);
    const double bending = sum_axes(bends);
    const double moving = stencil->cell.q[DENSITY] * sum_axes(shears);
    return (bending < 0.1 * varying) & (moving < 0.01 * varying);
}

// As needs_dual_energy().
KERNEL_FUNCTION bool mhd_needs_dual_energy(const MhdStencil *stencil, double fall_squared,
                                           ColdBar bar, const GasField *gas, int64_t index) {
    const bool dwarfed = field_dwarfs_heat(stencil, bar);
    const bool cold = is_cold(stencil->cell, &stencil->around, fall_squared, bar);
    if (!(dwarfed | cold)) {
        return false;
    }
    return (dwarfed && field_is_quiet(stencil)) ||
           (cold &&
            carries_own_heat(examine_cold(stencil->cell, &stencil->around, fall_squared, &gas->eos),
                             gas, index));
}
