// The approximate Riemann solvers of magnetised gas.
//
// - HLLD (Miyoshi and Kusano 2005) is the usual one. It resolves the contact and both Alfven waves.
// - HLL replaces it along a strong shock, as for the gas, and where its waves are out of order.
// - Rusanov's serves the first-order flux correction.
//
// The normal field is the same on both sides and carries no energy, so the total pressures and the
// energies here leave it out. Mirrored states give exactly mirrored fluxes.
#pragma once

#include "physics/gas/mhd/predict.h"

// A state in the axes of a face.
typedef struct {
    double density;
    double speed; // along the normal; the pairs are across it
    double velocity[2];
    double field[2];
    double pressure; // total
    double energy;   // total
} FacingState;

// The fluxes through a face, in its axes.
typedef struct {
    double mass;
    double normal_momentum;
    double momentum[2];
    double energy;
    double field[2];
} FacingFlux;

// A Riemann problem, with its outermost waves and its contact. Pairs are left and right.
typedef struct {
    FacingState side[2];
    double normal;
    double wave[2];
    double swept[2]; // the mass flux through each of those
    double contact;
} Fan;

KERNEL_FUNCTION FacingState facing_state(MhdSide side, int axis, const Eos *eos) {
    const double *q = side.gas.q;
    const double density = fabs(q[DENSITY]);
    const double speed = q[VELOCITY + axis];
    const double velocity[2] = {q[VELOCITY + across(axis, 0)], q[VELOCITY + across(axis, 1)]};
    const double field_squared = dot_across(axis, side.field, side.field);
    const double speed_squared = multiply_add(speed, speed, dot_across(axis, velocity, velocity));
    const FacingState state = {
        density,
        speed,
        {velocity[0], velocity[1]},
        {side.field[0], side.field[1]},
        multiply_add(0.5, field_squared, q[PRESSURE]),
        multiply_add(eos->energy_per_pressure, q[PRESSURE],
                     0.5 * multiply_add(density, speed_squared, field_squared))};
    return state;
}

// A bound on one side's fast wave, as fast_speed(), and the share of its square that is the normal
// Alfven wave's, over the square of the normal field.
typedef struct {
    double speed;
    double alfvenic;
} FastWave;

KERNEL_FUNCTION FastWave side_fast_wave(MhdSide side, double normal, int axis, const Eos *eos) {
    // This keeps it clear of the Alfven wave, however cold the gas.
    const double margin = 1.001;
    const double density = fabs(side.gas.q[DENSITY]);
    const double stiffness =
        multiply_add(eos->gamma, side.gas.q[PRESSURE],
                     multiply_add(normal, normal, dot_across(axis, side.field, side.field)));
    const double per_impedance = inverse_root(stiffness * density);
    const FastWave wave = {margin * stiffness * per_impedance,
                           per_impedance * per_impedance * density};
    return wave;
}

// The outermost waves are Davis's, as for the gas. Wider ones let a hot, thin cell beside a jet
// heat itself without end. But a compression carries the Alfven waves along with the contact, so
// where they are nearly the fastest, the outermost waves make way for them.
KERNEL_FUNCTION Fan open_fan(MhdSide below, MhdSide above, int axis, const Eos *eos) {
    Fan fan;
    fan.side[0] = facing_state(below, axis, eos);
    fan.side[1] = facing_state(above, axis, eos);
    fan.normal = 0.5 * (below.normal + above.normal);
    const FacingState left = fan.side[0];
    const FacingState right = fan.side[1];
    const FastWave fast[2] = {side_fast_wave(below, fan.normal, axis, eos),
                              side_fast_wave(above, fan.normal, axis, eos)};
    const double closing = max_real(left.speed - right.speed, 0) * (fan.normal * fan.normal);
    fan.wave[0] = min_real(left.speed - multiply_add(fast[0].alfvenic, closing, fast[0].speed),
                           right.speed - fast[1].speed);
    fan.wave[1] = max_real(right.speed + multiply_add(fast[1].alfvenic, closing, fast[1].speed),
                           left.speed + fast[0].speed);
    fan.swept[0] = left.density * (fan.wave[0] - left.speed);
    fan.swept[1] = right.density * (fan.wave[1] - right.speed);
    fan.contact = ((fan.swept[1] * right.speed - fan.swept[0] * left.speed) +
                   (left.pressure - right.pressure)) *
                  reciprocal(fan.swept[1] - fan.swept[0]);
    return fan;
}

KERNEL_FUNCTION FacingFlux flux_of_state(FacingState state, double normal, int axis) {
    FacingFlux flux;
    flux.mass = state.density * state.speed;
    flux.normal_momentum =
        multiply_add(flux.mass, state.speed, multiply_add(-0.5 * normal, normal, state.pressure));
    UNROLL
    for (int t = 0; t < 2; t++) {
        flux.momentum[t] = multiply_add(flux.mass, state.velocity[t], -normal * state.field[t]);
        flux.field[t] = multiply_add(state.speed, state.field[t], -normal * state.velocity[t]);
    }
    flux.energy = multiply_add(state.energy + state.pressure, state.speed,
                               -normal * dot_across(axis, state.velocity, state.field));
    return flux;
}

// One variable's flux with a single mean state between two waves. `weight` is the opposite wave's
// speed over the width of the fan.
KERNEL_FUNCTION double between_waves(const double wave[2], const double weight[2], double left_flux,
                                     double left, double right_flux, double right) {
    return weight[0] * multiply_add(-wave[0], left, left_flux) -
           weight[1] * multiply_add(-wave[1], right, right_flux);
}

// HLL's flux, or Rusanov's.
KERNEL_FUNCTION FacingFlux mhd_two_wave_flux(const Fan *fan, int axis, bool rusanov) {
    const double fastest = max_real(-fan->wave[0], fan->wave[1]);
    const double wave[2] = {rusanov ? -fastest : min_real(fan->wave[0], 0),
                            rusanov ? fastest : max_real(fan->wave[1], 0)};
    const double per_width = reciprocal(wave[1] - wave[0]);
    const double weight[2] = {wave[1] * per_width, wave[0] * per_width};
    const FacingState l = fan->side[0];
    const FacingState r = fan->side[1];
    const FacingFlux left = flux_of_state(l, fan->normal, axis);
    const FacingFlux right = flux_of_state(r, fan->normal, axis);
    FacingFlux flux;
    flux.mass = between_waves(wave, weight, left.mass, l.density, right.mass, r.density);
    flux.normal_momentum = between_waves(wave, weight, left.normal_momentum, left.mass,
                                         right.normal_momentum, right.mass);
    flux.energy = between_waves(wave, weight, left.energy, l.energy, right.energy, r.energy);
    UNROLL
    for (int t = 0; t < 2; t++) {
        flux.momentum[t] = between_waves(wave, weight, left.momentum[t], l.density * l.velocity[t],
                                         right.momentum[t], r.density * r.velocity[t]);
        flux.field[t] =
            between_waves(wave, weight, left.field[t], l.field[t], right.field[t], r.field[t]);
    }
    return flux;
}

// The density behind an outermost wave, times the square of that wave's speed through it. The wave
// outruns the Alfven wave if this is above the square of the normal field.
KERNEL_FUNCTION double fan_inertia(const Fan *fan, int side) {
    return fan->swept[side] * (fan->wave[side] - fan->contact);
}

KERNEL_FUNCTION bool fan_is_in_order(const Fan *fan) {
    const double least = 1.0001 * (fan->normal * fan->normal);
    const double inertia[2] = {fan_inertia(fan, 0), fan_inertia(fan, 1)};
    return (inertia[0] > least) & (inertia[1] > least);
}

// Between an outermost wave and its Alfven wave.
typedef struct {
    double velocity[2];
    double field[2];
    double root_density;
    double pressure;
} StarState;

KERNEL_FUNCTION StarState star_state(const Fan *fan, int side, double contact) {
    const FacingState outer = fan->side[side];
    const double swept = fan->swept[side];
    const double inertia = fan_inertia(fan, side);
    const double push = contact - outer.speed;
    const double give = push * reciprocal(multiply_add(-fan->normal, fan->normal, inertia));
    StarState star;
    UNROLL
    for (int t = 0; t < 2; t++) {
        star.velocity[t] = multiply_add(-fan->normal * give, outer.field[t], outer.velocity[t]);
        star.field[t] = multiply_add(swept, give, 1) * outer.field[t];
    }
    star.root_density = fabs(swept) * inverse_root(inertia);
    star.pressure = multiply_add(swept, push, outer.pressure);
    return star;
}

KERNEL_FUNCTION FacingState either_state(bool first, FacingState a, FacingState b) {
    const FacingState state = {
        first ? a.density : b.density,
        first ? a.speed : b.speed,
        {first ? a.velocity[0] : b.velocity[0], first ? a.velocity[1] : b.velocity[1]},
        {first ? a.field[0] : b.field[0], first ? a.field[1] : b.field[1]},
        first ? a.pressure : b.pressure,
        first ? a.energy : b.energy};
    return state;
}

// Every wave of the fan keeps the jump conditions. So this finds the state on the face, and takes
// that state's flux, once. It has no cut-off for a weak normal field, where the Alfven waves merely
// close in on the contact.
KERNEL_FUNCTION FacingFlux hlld_flux(const Fan *fan, int axis) {
    const double normal = fan->normal;
    const bool from_left = fan->contact >= 0;
    const FacingState outer = either_state(from_left, fan->side[0], fan->side[1]);
    // With the contact at the gas's own speed the star state is the gas's own, which is what a
    // supersonic face sees.
    const bool supersonic = (fan->wave[0] >= 0) | (fan->wave[1] <= 0);
    const double contact = supersonic ? outer.speed : fan->contact;
    const StarState left = star_state(fan, 0, contact);
    const StarState right = star_state(fan, 1, contact);
    const double wave = from_left ? fan->wave[0] : fan->wave[1];
    const double root_density = from_left ? left.root_density : right.root_density;
    const double per_gap = reciprocal(wave - contact);

    FacingState inner;
    inner.density = (from_left ? fan->swept[0] : fan->swept[1]) * per_gap;
    inner.speed = contact;
    inner.pressure = supersonic ? outer.pressure : 0.5 * (left.pressure + right.pressure);
    UNROLL
    for (int t = 0; t < 2; t++) {
        inner.velocity[t] = from_left ? left.velocity[t] : right.velocity[t];
        inner.field[t] = from_left ? left.field[t] : right.field[t];
    }
    const double star_work = dot_across(axis, inner.velocity, inner.field);
    const double compressed =
        multiply_add(inner.pressure, inner.speed,
                     multiply_add(wave - outer.speed, outer.energy, -outer.pressure * outer.speed));
    inner.energy = multiply_add(normal, dot_across(axis, outer.velocity, outer.field) - star_work,
                                compressed) *
                   per_gap;

    const bool between_alfven_waves = !supersonic & (fabs(contact) * root_density < fabs(normal));
    if (worth_doing(between_alfven_waves)) {
        const double per_sum = reciprocal(left.root_density + right.root_density);
        const double sign = copysign(1.0, normal);
        const double both = sign * (left.root_density * right.root_density);
        FacingState middle = inner;
        UNROLL
        for (int t = 0; t < 2; t++) {
            middle.velocity[t] = multiply_add(sign, right.field[t] - left.field[t],
                                              left.root_density * left.velocity[t] +
                                                  right.root_density * right.velocity[t]) *
                                 per_sum;
            middle.field[t] = multiply_add(both, right.velocity[t] - left.velocity[t],
                                           left.root_density * right.field[t] +
                                               right.root_density * left.field[t]) *
                              per_sum;
        }
        middle.energy =
            multiply_add((from_left ? -sign : sign) * root_density,
                         star_work - dot_across(axis, middle.velocity, middle.field), inner.energy);
        inner = either_state(between_alfven_waves, middle, inner);
    }
    return flux_of_state(inner, normal, axis);
}
