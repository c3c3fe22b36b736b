// Turbulent driving on the cells: the sum of the Fourier modes, each of which follows an
// Ornstein-Uhlenbeck process. A mode is a product of one factor for each axis, so the modes are
// summed along z for each plane, then along y for each row, and a cell is left with the few waves
// along x.
#pragma once

#include "core/exact_sum.h"
#include "mesh/runs.h"
#include "physics/gas/cell.h"

// A GPU reads it in one piece.
typedef struct __attribute__((aligned(16))) {
    double real;
    double imaginary;
} Complex;

// to[outer][cell][inner] is the sum over n of from[outer][n][inner] times factors[n][cell].
typedef struct {
    const Complex *from;
    const Complex *factors;
    Complex *to;
    int waves;
    int cells;
    int inner;
} WaveSum;

// An item is one number of `to`.
void driving_sum_waves(int64_t count, const WaveSum *args);

// Sums over the cells, of the density and the momentum with the unscaled acceleration a.
enum {
    STIR_MASS,
    STIR_MOMENTUM,
    STIR_FORCE = STIR_MOMENTUM + 3, // density a
    STIR_WORK = STIR_FORCE + 3,     // momentum . a
    STIR_SQUARE,                    // density a . a
    STIR_SUMS
};

typedef struct {
    GasField gas;
    Grid grid;
    const Complex *rows;    // [z][y][waves][3], over the brick
    const Complex *factors; // [waves][x]
    int waves;              // along x
    ExactSum *sums;
    double mean[3]; // of a, by mass
    double scale;   // the change of velocity is scale (a - mean)
    Runs runs;      // over the brick
} Stirring;

// Over grid_columns().
void driving_measure(Box box, const Stirring *args);

// An item is a run.
void driving_kick(int64_t count, const Stirring *args);
