// Surveys the gas in the sinks' spheres, and takes some of it.
//
// A *patch* is the part of a sphere's bounding box in one z plane of one tile. One thread adds up
// its cells in a fixed order, and the host adds up the patches, so no sum depends on the bricks.
#pragma once

#include "physics/sinks/jeans.h"
#include "physics/sinks/ledger_kernels.h"

typedef struct {
    SinkPlace place;
    // Its *rivals* are the sinks whose spheres overlap it. A cell belongs to the nearest.
    int64_t first_rival;
    int64_t rivals;
    double rate; // the share of the gas at its centre that it takes in unit time
} SinkSphere;

typedef struct {
    Box cells;
    int64_t sink;
    int64_t first_transfer; // there is room for one for each cell
} SinkPatch;

// Gas is measured on a shell in the outer part of the sphere, where the mesh resolves the sink's
// gravity, and is taken mostly from the core within that. Both weights fall smoothly to zero at the
// radius R, so that nothing jumps as a sink moves over the cells. `square` is (r / R)^2.
KERNEL_FUNCTION double shell_weight(double square) {
    return square * square * square * square * (1 - square);
}

KERNEL_FUNCTION double core_weight(double square) {
    return (1 - square) * (1 - square);
}

// The integral of the second, over R^3.
#define CORE_VOLUME (32 * PI / 105)

// What a survey adds up, each with one of the weights.
enum {
    SHELL_WEIGHT,
    SHELL_RADIUS,
    SHELL_DENSITY,
    SHELL_PRESSURE,
    SHELL_STIFFNESS, // rho c^2
    SHELL_MAGNETIC,  // B^2 / 2
    SHELL_MOMENTUM,
    CORE_WEIGHT = SHELL_MOMENTUM + 3,
    CORE_DENSITY,
    PATCH_SUMS
};

// What taking adds up. The moment is the mass times its way from the sink.
enum {
    TAKEN_MASS,
    TAKEN_MOMENTUM,
    TAKEN_MOMENT = TAKEN_MOMENTUM + 3,
    TAKEN_ENERGY = TAKEN_MOMENT + 3
};

typedef struct {
    double of[PATCH_SUMS];
} PatchSums;

typedef struct {
    Grid grid;
    SinkGas medium;
    double radius;
    const SinkSphere *spheres;
    const int64_t *rivals;
    const SinkPatch *patches;
    PatchSums *sums;

    // For taking.
    double dt;
    GasAcceleration external;
    MassTransfer *transfers;
    ExactSum *species; // a tally for each
} SpherePass;

// An item is a patch.
void spheres_survey(int64_t count, const SpherePass *args);
void spheres_take(int64_t count, const SpherePass *args);
