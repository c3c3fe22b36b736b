// The drag laws: a grain's k = dt / t_s from the gas around it.
#pragma once

#include "drag/relaxation.h"
#include "gas/state.h"

// As input_choice() numbers them.
typedef enum { LAW_STOPPING_TIME = -1, LAW_EPSTEIN, LAW_SPHERE } LawKind;

typedef struct {
    LawKind kind;
    double stopping_time;
    double viscosity;     // kinematic
    double grain_density; // 0: each particle's mass over its volume
} DragLaw;

// The gas at a grain.
typedef struct {
    double density;
    double pressure;
    double slip[3]; // the grain's velocity through it, at the start of the step
} Surroundings;

// C_D Re / 24: the drag on a sphere over Stokes's.
KERNEL_FUNCTION double over_stokes(double reynolds) {
    if (reynolds <= 1) {
        return 1;
    }
    return reynolds <= 800 ? pow(reynolds, 0.4) : 0.44 / 24 * reynolds;
}

// A sphere's step. `kick` is what other forces add to its velocity.
typedef struct {
    double stokes_k;
    double reynolds_per_speed;
    const double *slip;
    const double *kick;
} SphereStep;

// With k = stokes_k exp(boost), by how much the boost that the resulting slip asks for is greater.
KERNEL_FUNCTION double boost_shortfall(const SphereStep *step, double boost) {
    const double k = step->stokes_k * exp(boost);
    const double closed = closed_share(k * (0.5 + lateness(k)));
    double slip[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slip[axis] = step->slip[axis] * (1 - closed) + step->kick[axis] * (closed / k);
    }
    return log(over_stokes(step->reynolds_per_speed * sqrt(dot_axes(slip, slip)))) - boost;
}

// The k that agrees with the slip it leads to, by false position with the Illinois rule. Taken from
// the slip at the start, a stiff grain would swing about its terminal speed for ever.
KERNEL_FUNCTION double sphere_k(const SphereStep *step) {
    enum { MOST_ROUNDS = 40 };
    const double fastest =
        sqrt(dot_axes(step->slip, step->slip)) + sqrt(dot_axes(step->kick, step->kick));
    double latest = log(over_stokes(step->reynolds_per_speed * fastest));
    if (latest == 0) {
        return step->stokes_k;
    }
    double latest_error = boost_shortfall(step, latest);
    double other = 0;
    double other_error = boost_shortfall(step, other);
    for (int round = 0; round < MOST_ROUNDS && fabs(latest_error) > 1e-10; round++) {
        const double next = latest - latest_error * (latest - other) / (latest_error - other_error);
        const double error = boost_shortfall(step, next);
        if ((error < 0) == (latest_error < 0)) {
            other_error *= 0.5;
        } else {
            other = latest;
            other_error = latest_error;
        }
        latest = next;
        latest_error = error;
    }
    return step->stokes_k * exp(latest);
}

// For the laws that depend on a grain's size.
KERNEL_FUNCTION double sized_k(const DragLaw *law, double mass, double radius,
                               const Surroundings *gas, const double kick[3], double dt) {
    const double column = // rho_s R
        law->grain_density > 0 ? law->grain_density * radius
                               : mass / (4 * PI / 3 * radius * radius);
    if (law->kind == LAW_EPSTEIN) {
        return dt * sqrt(8 / PI * gas->pressure * gas->density) / column;
    }
    const SphereStep step = {dt * 4.5 * law->viscosity * gas->density / (column * radius),
                             2 * radius / law->viscosity, gas->slip, kick};
    return sphere_k(&step);
}
