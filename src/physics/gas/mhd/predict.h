// The MUSCL-Hancock predictor of magnetised gas, after Fromang, Hennebelle and Teyssier (2006).
//
// 1. The gas is reconstructed and advanced by half a step as in ../plm.h.
// 2. The field across each axis gets limited slopes, whose Lorentz force joins that half step.
// 3. The field on the faces is advanced by constrained transport, so it stays free of divergence.
//    An edge's electric field is the mean, over its four cells, of the cell's velocity crossed with
//    the two faces that touch the edge. A face's change is then the mean of one share from each of
//    its two cells, and a share needs only that cell's six neighbours.
//
// Under gravity the field may carry a part of the weight, and the hydrostatic profile
// (../hydrostatic.h) then includes it.
#pragma once

#include "physics/gas/mhd/faces.h"
#include "physics/gas/plm.h"

// All that a cell's prediction reads. The gas is primitive.
typedef struct {
    GasVector cell;
    Neighbours around;
    CellFaces own;
    // [axis][below or above][which component across the axis][lower or upper face]
    double beside[3][2][2][2];
} MhdStencil;

// Twice the two components across an axis, at the centres of the cell below, the cell and the one
// above.
typedef struct {
    double twice[3][2];
} FieldAcross;

KERNEL_FUNCTION FieldAcross field_across(const MhdStencil *stencil, int axis) {
    FieldAcross field;
    UNROLL
    for (int t = 0; t < 2; t++) {
        field.twice[0][t] = sum_of_faces(stencil->beside[axis][0][t]);
        field.twice[1][t] = sum_of_faces(stencil->own.along[across(axis, t)]);
        field.twice[2][t] = sum_of_faces(stencil->beside[axis][1][t]);
    }
    return field;
}

// The hydrostatic profile along one axis.
typedef struct {
    Support gas;
    // As in Support, for the field across the axis, and as shares of it.
    double step[2];
    double slope;
    double bulge;
} MhdSupport;

// Whether a cell's lower and upper face along an axis is a one-way face of the box.
typedef struct {
    bool below;
    bool above;
} OpenEnds;

// Let the magnetic pressure M across the axis go as the m-th power of the gas's pressure p: m is 0
// for a uniform field and 1 for a uniform plasma beta, and is fitted to the neighbours. The weight
// is then carried by the gradient of p + m M, to which the gas's own profile applies. The copies
// beyond a one-way face say nothing of it, and are left out as a solid would be.
KERNEL_FUNCTION MhdSupport find_mhd_support(GasVector below, GasVector cell, GasVector above,
                                            FieldAcross field, int axis, AxisGravity g,
                                            double half_spacing, bool meshed, OpenEnds ends) {
    double magnetic[3];
    UNROLL
    for (int place = 0; place < 3; place++) {
        magnetic[place] = 0.125 * dot_across(axis, field.twice[place], field.twice[place]);
    }
    const double pressure = cell.q[PRESSURE];
    const double jumps[2] = {pressure - below.q[PRESSURE], above.q[PRESSURE] - pressure};
    const double fit =
        jumps[0] * (magnetic[1] - magnetic[0]) + jumps[1] * (magnetic[2] - magnetic[1]);
    const double power = clamp_unit(
        pressure * fit * reciprocal((jumps[0] * jumps[0] + jumps[1] * jumps[1]) * magnetic[1]));
    below.q[PRESSURE] = multiply_add(power, magnetic[0], below.q[PRESSURE]);
    cell.q[PRESSURE] = multiply_add(power, magnetic[1], pressure);
    above.q[PRESSURE] = multiply_add(power, magnetic[2], above.q[PRESSURE]);
    below.q[DENSITY] = ends.below ? 0 : below.q[DENSITY];
    above.q[DENSITY] = ends.above ? 0 : above.q[DENSITY];
    const Support whole = find_support(below, cell, above, g, half_spacing, meshed, true);

    const double per_whole = reciprocal(cell.q[PRESSURE]);
    const double of_gas = pressure * per_whole;
    const double of_field = 0.5 * power * per_whole;
    const double odd = 2 * of_field * whole.slope;
    const double even = multiply_add(2 * power * of_field, whole.bulge, 1);
    const double lower = sqrt(max_real(even - odd, 0));
    const double upper = sqrt(max_real(even + odd, 0));
    const MhdSupport support = {{whole.weight,
                                 {of_gas * whole.step[0], of_gas * whole.step[1]},
                                 of_gas * whole.slope,
                                 of_gas * whole.bulge,
                                 whole.extra_force,
                                 whole.acceleration,
                                 whole.tide},
                                {of_field * whole.step[0], of_field * whole.step[1]},
                                0.5 * (upper - lower),
                                0.5 * (upper + lower) - 1};
    return support;
}

// A cell at the half step.
typedef struct {
    Plm gas;
    double field[3];
    double slope[3][2]; // along each axis, of the components across it
    double bulge[3];    // as in MhdSupport
    CellFaces shares;   // of the normal field on each face
} MhdProfile;

// The field on a cell's two faces along `normal`, after half a step of its share of their change.
KERNEL_FUNCTION void predict_faces(const MhdStencil *stencil, int normal, const double courant[3],
                                   double faces[2]) {
    double loss[2][2]; // on each side, along each axis across
    const double crossed[2] = {courant[across(normal, 0)], courant[across(normal, 1)]};
    UNROLL
    for (int t = 0; t < 2; t++) {
        const int axis = across(normal, t);
        const double *below = &stencil->around.below[axis].q[VELOCITY];
        const double *above = &stencil->around.above[axis].q[VELOCITY];
        const double speed = stencil->cell.q[VELOCITY + normal];
        const double stretched = (speed + above[normal]) * stencil->own.along[axis][1] -
                                 (speed + below[normal]) * stencil->own.along[axis][0];
        UNROLL
        for (int side = 0; side < 2; side++) {
            const int which = place_across(axis, normal);
            const double carried = above[axis] * stencil->beside[axis][1][which][side] -
                                   below[axis] * stencil->beside[axis][0][which][side];
            loss[side][t] = carried - stretched;
        }
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
        faces[side] = multiply_add(-0.25, dot_across(normal, crossed, loss[side]),
                                   stencil->own.along[normal][side]);
    }
}

// As is_shock(), but for the total pressure. A strong field keeps a slow shock straight by itself.
KERNEL_FUNCTION bool is_mhd_shock(const MhdStencil *stencil, FieldAcross field, int axis) {
    GasVector below = stencil->around.below[axis];
    GasVector cell = stencil->cell;
    GasVector above = stencil->around.above[axis];
    below.q[PRESSURE] =
        multiply_add(0.125, dot_across(axis, field.twice[0], field.twice[0]), below.q[PRESSURE]);
    cell.q[PRESSURE] += magnetic_energy(centre_field(stencil->own));
    above.q[PRESSURE] =
        multiply_add(0.125, dot_across(axis, field.twice[2], field.twice[2]), above.q[PRESSURE]);
    return is_shock(below, cell, above, axis);
}

// Gas that moves as one through a rough field converges by its rounding errors alone.
KERNEL_FUNCTION bool outruns_rounding(const MhdStencil *stencil, int axis) {
    const double below = stencil->around.below[axis].q[VELOCITY + axis];
    const double above = stencil->around.above[axis].q[VELOCITY + axis];
    return below - above > 1e-12 * fabs(below + above);
}

// `first_axis` is as in predict(). The supports before it are not read. The field comes first,
// since its stencil takes more of a GPU's registers than its profile does.
KERNEL_FUNCTION MhdProfile mhd_predict(const MhdStencil *stencil, const MhdSupport support[3],
                                       int first_axis, const double courant[3], double half_dt,
                                       const Eos *eos) {
    MhdProfile profile;
    bool shock[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const bool accelerated = axis >= first_axis;
        const FieldAcross field = field_across(stencil, axis);
        const GasVector below = stencil->around.below[axis];
        const GasVector above = stencil->around.above[axis];
        const double *step = support[axis].step;
        double *slopes = profile.slope[axis];
        UNROLL
        for (int t = 0; t < 2; t++) {
            const double own = field.twice[1][t];
            slopes[t] =
                0.5 * (accelerated ? half_slope(multiply_add(step[0], own, field.twice[0][t]), own,
                                                multiply_add(-step[1], own, field.twice[2][t]))
                                   : half_slope(field.twice[0][t], own, field.twice[2][t]));
        }
        const bool flattened = is_shock(below, stencil->cell, above, axis);
        shock[axis] = is_mhd_shock(stencil, field, axis);
        if (worth_doing(flattened | shock[axis])) {
            const double kept = slope_kept(below, above, axis, eos);
            slopes[0] *= flattened ? kept : 1;
            slopes[1] *= flattened ? kept : 1;
            shock[axis] &= outruns_rounding(stencil, axis);
        }
        UNROLL
        for (int t = 0; t < 2 && accelerated; t++) {
            slopes[t] = multiply_add(support[axis].slope, 0.5 * field.twice[1][t], slopes[t]);
        }
        profile.bulge[axis] = accelerated ? 1 + support[axis].bulge : 1;
        predict_faces(stencil, axis, courant, profile.shares.along[axis]);
        profile.field[axis] = mean_of_faces(profile.shares.along[axis]);
    }
    double impulse[3]; // of the Lorentz force, reversed
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double field[2];
        double current[2];
        UNROLL
        for (int t = 0; t < 2; t++) {
            const int other = across(axis, t);
            field[t] = mean_of_faces(stencil->own.along[other]);
            current[t] = courant[axis] * profile.slope[axis][t] -
                         courant[other] * profile.slope[other][place_across(other, axis)];
        }
        impulse[axis] = dot_across(axis, field, current);
    }
    const Support of_gas[3] = {support[0].gas, support[1].gas, support[2].gas};
    profile.gas =
        predict(stencil->cell, stencil->around, of_gas, first_axis, courant, half_dt, eos, true);
    const double volume = reciprocal(stencil->cell.q[DENSITY]);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double *velocity = &profile.gas.centre.q[VELOCITY + axis];
        *velocity = multiply_add(-volume, impulse[axis], *velocity);
        profile.gas.shock_sign[axis] = (shock[(axis + 1) % 3] | shock[(axis + 2) % 3]) ? -1 : 1;
    }
    return profile;
}

// One side of a face. After the gas's primitive variables come the normal field, the two components
// across the axis, and the flux of each of those at the centre of the cell.
enum { SIDE_NORMAL = GAS_VARIABLES, SIDE_FIELD, SIDE_CENTRE_FLUX = SIDE_FIELD + 2 };
enum { SIDE_WORDS = SIDE_CENTRE_FLUX + 2 };

typedef struct {
    GasVector gas;
    double normal;
    double field[2];
    double centre_flux[2];
} MhdSide;

KERNEL_FUNCTION MhdSide side_load(const double *values, int64_t size, int64_t index) {
    const double *at = values + index;
    const MhdSide side = {gas_load(values, size, index),
                          at[SIDE_NORMAL * size],
                          {at[SIDE_FIELD * size], at[(SIDE_FIELD + 1) * size]},
                          {at[SIDE_CENTRE_FLUX * size], at[(SIDE_CENTRE_FLUX + 1) * size]}};
    return side;
}

KERNEL_FUNCTION void side_store(double *values, int64_t size, int64_t index, MhdSide side) {
    gas_store(values, size, index, side.gas);
    values[SIDE_NORMAL * size + index] = side.normal;
    UNROLL
    for (int t = 0; t < 2; t++) {
        values[(SIDE_FIELD + t) * size + index] = side.field[t];
        values[(SIDE_CENTRE_FLUX + t) * size + index] = side.centre_flux[t];
    }
}

// The flux along `axis` of the field's component `other`, which is an electric field.
KERNEL_FUNCTION double induction_flux(GasVector gas, const double field[3], int axis, int other) {
    return gas.q[VELOCITY + axis] * field[other] - gas.q[VELOCITY + other] * field[axis];
}

// The state on the lower (`side` 0) or upper (1) face.
KERNEL_FUNCTION MhdSide profile_side(const MhdProfile *profile, int axis, int side) {
    const double way = 2 * side - 1;
    MhdSide found;
    found.gas = face_state(profile->gas, axis, way);
    found.normal = profile->shares.along[axis][side];
    UNROLL
    for (int t = 0; t < 2; t++) {
        const int other = across(axis, t);
        found.field[t] =
            profile->field[other] * profile->bulge[axis] + way * profile->slope[axis][t];
        found.centre_flux[t] = induction_flux(profile->gas.centre, profile->field, axis, other);
    }
    return found;
}

// The same at first order, from the cell's averages.
KERNEL_FUNCTION MhdSide average_side(GasVector cell, CellFaces faces, int axis, int side) {
    const Triple field = centre_field(faces);
    MhdSide found;
    found.gas = cell;
    found.normal = faces.along[axis][side];
    UNROLL
    for (int t = 0; t < 2; t++) {
        found.field[t] = field.value[across(axis, t)];
        found.centre_flux[t] = induction_flux(cell, field.value, axis, across(axis, t));
    }
    return found;
}
