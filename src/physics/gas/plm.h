// Piecewise linear reconstruction (PLM), with the MUSCL-Hancock predictor (Toro 2009). It is second
// order, and the default.
//
// 1. Each primitive variable gets a limited slope along each axis (limiter.h).
// 2. In a strong shock the slopes are flattened, and the cell's faces along the other axes are
//    flagged for the HLL flux.
// 3. The cell's centre is advanced by half a step, with the primitive Euler equations.
// 4. The state on a face is that centre plus or minus the slope, and goes to riemann.h.
#pragma once

#include "physics/gas/hydrostatic.h"

// A cell at the half step.
typedef struct {
    GasVector centre;
    GasVector slope[3]; // the change from the centre to the upper face
    // -1 where a strong shock crosses the cell along another axis, else 1. Face states carry it as
    // the sign of their density, so that it costs no word of its own.
    double shock_sign[3];
    // What the pressure and the density on both faces lie above the line. Without gravity they are
    // -0, whose sum with a number compilers leave out.
    double pressure_bulge[3];
    double density_bulge[3];
} Plm;

// The six neighbours of a cell. On an unused axis both are the cell itself.
typedef struct {
    GasVector below[3];
    GasVector above[3];
} Neighbours;

// Converging flow, with a pressure step of more than half the cell's own.
KERNEL_FUNCTION bool is_shock(GasVector below, GasVector centre, GasVector above, int axis) {
    return (fabs(above.q[PRESSURE] - below.q[PRESSURE]) > 0.5 * centre.q[PRESSURE]) &
           (above.q[VELOCITY + axis] < below.q[VELOCITY + axis]);
}

KERNEL_FUNCTION bool is_well_clear_of_zero(const Plm *profile, int variable, double before) {
    const double centre = profile->centre.q[variable];
    bool stays = centre > 0.125 * before;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        stays &= fabs(profile->slope[axis].q[variable]) < centre;
    }
    return stays;
}

// Keeps one variable positive on all six faces, however fast the cell expands.
KERNEL_FUNCTION Plm keep_positive(Plm profile, int variable, double before) {
    const double centre = max_real(profile.centre.q[variable], 0.125 * before);
    profile.centre.q[variable] = centre;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double slope = profile.slope[axis].q[variable];
        profile.slope[axis].q[variable] = fabs(slope) < centre ? slope : 0;
    }
    return profile;
}

// The share of its slopes that a cell in a shock keeps. Where the shocked gas stays cold, a slope
// can turn the velocity on the downstream face round, and that gas then stops pushing back. So the
// slopes are flattened as the velocity's jump goes from once to twice the shocked gas's speed of
// sound. An adiabatic shock with gamma = 5/3 reaches 1.34 times it.
KERNEL_FUNCTION double slope_kept(GasVector below, GasVector above, int axis, const Eos *eos) {
    const bool rising = above.q[PRESSURE] > below.q[PRESSURE];
    const double pressure = rising ? above.q[PRESSURE] : below.q[PRESSURE];
    const double density = rising ? above.q[DENSITY] : below.q[DENSITY];
    const double jump = above.q[VELOCITY + axis] - below.q[VELOCITY + axis];
    const double mach_squared = density * jump * jump * reciprocal(eos->gamma * pressure);
    // Across a true shock, the pressure jumps by more than the upstream density times the square of
    // the velocity's jump. Cold gas that merely converges falls far short of that.
    const double upstream = rising ? below.q[DENSITY] : above.q[DENSITY];
    const bool stopped =
        fabs(above.q[PRESSURE] - below.q[PRESSURE]) > 0.25 * upstream * jump * jump;
    return stopped ? clamp_unit(multiply_add(-1.0 / 3, mach_squared, 4.0 / 3)) : 1;
}

// The cell at the start of the step. Without `flatten`, it is right only if it lies in no shock.
KERNEL_FUNCTION Plm limit_slopes(GasVector cell, Neighbours around, const Eos *eos, bool flatten) {
    Plm profile;
    profile.centre = cell;
    bool shock[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        UNROLL
        for (int v = 0; v < GAS_VARIABLES; v++) {
            profile.slope[axis].q[v] =
                half_slope(around.below[axis].q[v], cell.q[v], around.above[axis].q[v]);
        }
        profile.pressure_bulge[axis] = -0.0;
        profile.density_bulge[axis] = -0.0;
        shock[axis] = is_shock(around.below[axis], cell, around.above[axis], axis);
        if (flatten && worth_doing(shock[axis])) {
            const double kept = slope_kept(around.below[axis], around.above[axis], axis, eos);
            UNROLL
            for (int v = 0; v < GAS_VARIABLES; v++) {
                profile.slope[axis].q[v] *= shock[axis] ? kept : 1;
            }
        }
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        profile.shock_sign[axis] = (shock[(axis + 1) % 3] | shock[(axis + 2) % 3]) ? -1 : 1;
    }
    return profile;
}

// `courant` is dt/dx on each axis.
KERNEL_FUNCTION Plm half_step(Plm profile, const double courant[3], const Eos *eos) {
    const GasVector cell = profile.centre;
    double travel[3];
    double stretch[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        travel[axis] = courant[axis] * cell.q[VELOCITY + axis];
        stretch[axis] = profile.slope[axis].q[VELOCITY + axis];
    }

    // The primitive Euler equations over dt/2: advection, then compression and the pressure force.
    GasVector change;
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        const double slopes[3] = {profile.slope[0].q[v], profile.slope[1].q[v],
                                  profile.slope[2].q[v]};
        change.q[v] = cell.q[v] - dot_axes(travel, slopes);
    }
    const double expansion = dot_axes(courant, stretch);
    const double volume = reciprocal(cell.q[DENSITY]);
    profile.centre.q[DENSITY] = multiply_add(-expansion, cell.q[DENSITY], change.q[DENSITY]);
    profile.centre.q[PRESSURE] =
        multiply_add(-expansion, eos->gamma * cell.q[PRESSURE], change.q[PRESSURE]);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        profile.centre.q[VELOCITY + axis] = multiply_add(
            -courant[axis] * volume, profile.slope[axis].q[PRESSURE], change.q[VELOCITY + axis]);
    }
    const bool dense = is_well_clear_of_zero(&profile, DENSITY, cell.q[DENSITY]);
    const bool warm = is_well_clear_of_zero(&profile, PRESSURE, cell.q[PRESSURE]);
    if (worth_doing(!(dense & warm))) {
        profile = keep_positive(profile, DENSITY, cell.q[DENSITY]);
        profile = keep_positive(profile, PRESSURE, cell.q[PRESSURE]);
    }
    return profile;
}

// No bulge takes more than half of what the poorer face has. Only the mesh can make one negative,
// and it acts on every axis.
KERNEL_FUNCTION double safe_bulge(const Plm *profile, int axis, int variable, double bulge,
                                  int first_axis) {
    const double poorer = profile->centre.q[variable] - fabs(profile->slope[axis].q[variable]);
    return first_axis > 0 ? bulge : max_real(bulge, -0.5 * poorer);
}

// A cell at the half step. Gravity is known to be zero on the axes before `first_axis`, which is 3
// where there is none.
KERNEL_FUNCTION Plm predict(GasVector cell, Neighbours around, const Support support[3],
                            int first_axis, const double courant[3], double half_dt, const Eos *eos,
                            bool flatten) {
    // The density follows the hydrostatic profile as the pressure does. Otherwise the faces would
    // be hotter than their cell, and gas that flows through an atmosphere would carry that heat.
    const double coldness = cell.q[DENSITY] * reciprocal(cell.q[PRESSURE]);
    UNROLL
    for (int axis = first_axis; axis < 3; axis++) {
        const double *step = support[axis].step;
        around.below[axis].q[PRESSURE] += step[0];
        around.above[axis].q[PRESSURE] -= step[1];
        around.below[axis].q[DENSITY] =
            multiply_add(coldness, step[0], around.below[axis].q[DENSITY]);
        around.above[axis].q[DENSITY] =
            multiply_add(-coldness, step[1], around.above[axis].q[DENSITY]);
    }
    Plm profile = limit_slopes(cell, around, eos, flatten);
    UNROLL
    for (int axis = first_axis; axis < 3; axis++) {
        profile.slope[axis].q[PRESSURE] += support[axis].slope;
        double *thinning = &profile.slope[axis].q[DENSITY];
        *thinning = multiply_add(coldness, support[axis].slope, *thinning);
        double *stretch = &profile.slope[axis].q[VELOCITY + axis];
        *stretch = multiply_add(half_dt, support[axis].tide, *stretch);
    }
    profile = half_step(profile, courant, eos);
    UNROLL
    for (int axis = first_axis; axis < 3; axis++) {
        profile.centre.q[VELOCITY + axis] =
            multiply_add(half_dt, support[axis].acceleration, profile.centre.q[VELOCITY + axis]);
        profile.pressure_bulge[axis] =
            safe_bulge(&profile, axis, PRESSURE, support[axis].bulge, first_axis);
        profile.density_bulge[axis] =
            safe_bulge(&profile, axis, DENSITY, coldness * support[axis].bulge, first_axis);
    }
    return profile;
}

// The state on the lower (`side` -1) or upper (1) face. `axis` must be a constant.
KERNEL_FUNCTION GasVector face_state(Plm profile, int axis, double side) {
    GasVector face;
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        face.q[v] = profile.centre.q[v] + side * profile.slope[axis].q[v];
    }
    face.q[PRESSURE] += profile.pressure_bulge[axis];
    face.q[DENSITY] = (face.q[DENSITY] + profile.density_bulge[axis]) * profile.shock_sign[axis];
    return face;
}
