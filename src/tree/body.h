// What the tree and the direct sum take and give, and the pull of one body on another.
#pragma once

#include "core/portable.h"

// Lets a GPU move a struct 16 bytes at a time.
#define WIDE_LOADS __attribute__((aligned(16)))

// Places in arrays of bodies and of nodes are 32 bits wide, and a tree has up to two nodes a body.
enum { MOST_BODIES = 1 << 30 };

typedef struct WIDE_LOADS {
    double position[3];
    double mass;
} PointMass;

typedef struct {
    PointMass point;
    int64_t id;       // unique, and not negative
    double last_pull; // |acceleration| at the last evaluation, or 0 if there was none
} Body;

typedef struct WIDE_LOADS {
    double acceleration[3];
    double potential;
} Pull;

typedef struct {
    double constant;  // G
    double softening; // Plummer's length
} GravityLaw;

// A part of the work: every `stride`th piece of it, from `first`. The whole is {0, 1}.
typedef struct {
    int64_t first;
    int64_t stride;
} Share;

static inline int64_t share_count(Share share, int64_t pieces) {
    return divide_up(greater_integer(pieces - share.first, 0), share.stride);
}

KERNEL_FUNCTION bool point_is_sound(const PointMass *point) {
    return isfinite(point->position[0]) && isfinite(point->position[1]) &&
           isfinite(point->position[2]) && isfinite(point->mass) && point->mass >= 0;
}

KERNEL_FUNCTION double pull_magnitude(const Pull *pull) {
    return hypot(hypot(pull->acceleration[0], pull->acceleration[1]), pull->acceleration[2]);
}

// Adds the pull, for G = 1, of a mass that lies at (x, y, z) from the target. No mass adds nothing
// even at no distance, which is how a body is kept from pulling itself.
KERNEL_FUNCTION void pull_add_pair(Pull *pull, double x, double y, double z, double mass,
                                   double softening_squared) {
    const double squared =
        multiply_add(x, x, multiply_add(y, y, multiply_add(z, z, softening_squared)));
    const double inverse = inverse_root(mass != 0 ? squared : 1);
    const double depth = mass * inverse;
    const double strength = depth * inverse * inverse;
    pull->acceleration[0] = multiply_add(strength, x, pull->acceleration[0]);
    pull->acceleration[1] = multiply_add(strength, y, pull->acceleration[1]);
    pull->acceleration[2] = multiply_add(strength, z, pull->acceleration[2]);
    pull->potential -= depth;
}

// Adds the pulls on points[target] of the others from `first` up to `end`, in that order.
KERNEL_FUNCTION void pull_add_range(Pull *pull, const PointMass *points, int target, int first,
                                    int end, double softening_squared) {
    const PointMass here = points[target];
    for (int other = first; other < end; other++) {
        const PointMass there = points[other];
        pull_add_pair(pull, there.position[0] - here.position[0],
                      there.position[1] - here.position[1], there.position[2] - here.position[2],
                      other == target ? 0 : there.mass, softening_squared);
    }
}

KERNEL_FUNCTION Pull pull_scaled(Pull pull, double acceleration_unit, double potential_unit) {
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        pull.acceleration[axis] *= acceleration_unit;
    }
    pull.potential *= potential_unit;
    return pull;
}
