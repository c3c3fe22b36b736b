// What the kernels of drag share: sums on the grid, in fixed point so that their order is free.
//
// A grain is split among the cells around it by its cloud-in-cell weights. Each cell solves its gas
// and its parts of grains together, and the parts then merge again.
#pragma once

#include "gas/state.h"

typedef union {
    int64_t whole;
    double real;
} CellWord;

// The planes of words. Grains first add up these integers, with m a grain's part of the mass...
enum {
    PLANE_PUSH = 0,  // m a (v - u), along three axes
    PLANE_SHARE = 3, // m a^2
    PLANE_COUPLED,   // m a; at least 1 in any cell that a grain touches
    PLANES
};

// ...and solving a cell puts these in their place.
enum {
    PLANE_TARGET = 0,     // u*, as three doubles
    PLANE_GRAIN_HEAT = 3, // an integer, which the grains add to
    PLANE_GAS_HEAT        // a double, per volume
};

// How many integer units make one code unit of each sum. They are powers of two.
typedef struct {
    double push;
    double share;
    double coupled;
    double heat;
} FixedScales;

typedef struct {
    Grid grid;
    GasField gas;
    CellWord *words;
    Layout layout; // of a plane: the brick and one ghost cell
    FixedScales scales;
} Coupling;

KERNEL_FUNCTION CellWord *coupling_word(const Coupling *coupling, int plane, int64_t index) {
    return &coupling->words[plane * coupling->layout.size + index];
}
