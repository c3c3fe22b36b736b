// Species ride on the gas. A face passes its mass flux times the fraction on its upwind side, from
// the same MUSCL-Hancock profile as the gas's. So a uniform fraction stays uniform, and the gas
// never feels the species.
#pragma once

#include "gas/step.h"

// One quantity in a cell and its six neighbours. On an unused axis both are the cell itself.
typedef struct {
    double centre;
    double below[3];
    double above[3];
} Star;

KERNEL_FUNCTION Star star_at(const double *centre, const int64_t reach[3]) {
    Star star;
    star.centre = *centre;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        star.below[axis] = centre[-reach[axis]];
        star.above[axis] = centre[reach[axis]];
    }
    return star;
}

// A cell is its own neighbour on an unused axis.
KERNEL_FUNCTION int64_t reach_along(const GasStep *step, int axis) {
    return grid_uses_axis(&step->grid, axis) ? step->old.layout.stride[axis] : 0;
}

// A species' fractions on the faces of a cell, at the half step.
typedef struct {
    double lower[3];
    double upper[3];
} Fractions;

// Smaller fractions stay where they are. Else the wake of a front would dwindle into subnormal
// numbers, which are slow and too coarse to stay positive.
#define LEAST_RIDING_FRACTION 1e-200

KERNEL_FUNCTION double riding_fraction(double fraction) {
    return fraction > LEAST_RIDING_FRACTION ? fraction : 0;
}

// `volume` is the reciprocal of the gas's density, which is not finite in a solid, and `travel` is
// its velocity times dt/dx. No face is negative, and for uniform gas no cell then gives away more
// than it has.
KERNEL_FUNCTION Fractions predict_fractions(Star density, Star volume, const double travel[3],
                                            bool walled) {
    const double fraction = density.centre * volume.centre;
    double slope[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double below = density.below[axis] * volume.below[axis];
        const double above = density.above[axis] * volume.above[axis];
        slope[axis] =
            half_slope(!walled || volume.below[axis] < INFINITY ? below : fraction, fraction,
                       !walled || volume.above[axis] < INFINITY ? above : fraction);
    }
    const double centre = riding_fraction(fraction - dot_axes(travel, slope));
    Fractions faces;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double kept =
            fabs(slope[axis]) < centre ? slope[axis] : copysign(centre, slope[axis]);
        faces.lower[axis] = centre - kept;
        faces.upper[axis] = centre + kept;
    }
    return faces;
}

KERNEL_FUNCTION double riding_flux(double mass_flux, double below, double above) {
    return mass_flux * (mass_flux > 0 ? below : above);
}

// A density is taken through all but the upper z face first, which a march reaches a turn later.
KERNEL_FUNCTION double before_last_face(const double courant[3], double old, double x_change,
                                        double y_change, double lower_z) {
    return after_fluxes(courant, old, loss_in_plane(courant, x_change, y_change), -lower_z);
}

KERNEL_FUNCTION double after_last_face(const double courant[3], double partial, double upper_z) {
    return multiply_add(-courant[2], upper_z, partial);
}

// As the tally in cross().
KERNEL_FUNCTION void tally_riding(const GasStep *step, int which, double flux, int axis, int face,
                                  int times) {
    if (times != 0 && is_open_face(step, axis, face)) {
        tally_one(species_tally(step->species_tallies, which, SPECIES_LEFT),
                  times * outward_courant(step, axis, face) * flux);
    }
}

// The mass that a floor adds has the cell's old fractions. Returns one species' part, and tallies
// it.
KERNEL_FUNCTION double floored_species(const GasStep *step, int64_t index, int which, double mass,
                                       int times) {
    const double *old = step->old.values + index;
    const double amount = mass * (old[species_offset(&step->old, which)] * reciprocal(*old));
    tally_one(species_tally(step->species_tallies, which, SPECIES_FLOORED), times * amount);
    return amount;
}

KERNEL_FUNCTION void note_negative(const GasStep *step, int which) {
    atomic_raise(&step->report->negative[which], 1);
}
