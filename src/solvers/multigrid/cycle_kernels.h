// The parts of a V-cycle. An item is a run of cells.
#pragma once

#include "core/exact_sum.h"
#include "mesh/runs.h"
#include "solvers/multigrid/level.h"

// poisson_survey sums the source and its square; poisson_restrict, the potential and the squared
// residual.
enum { SUM_PLAIN, SUM_SQUARE, POISSON_SUMS };

typedef struct {
    Level level;
    double shift;
    ExactSum *sums;
} LevelSumArgs;

// Over grid_columns() of the first level: subtracts `shift` from the source, and sums the result
// and its square.
void poisson_survey(Box box, const LevelSumArgs *args);

typedef struct {
    Runs runs;
    Level level;
    int colour; // the parity of the sum of a cell's indices
} RelaxArgs;

void poisson_relax(int64_t count, const RelaxArgs *args);

typedef struct {
    Runs runs;
    Level fine;
    Level coarse;
    ExactSum *sums;    // may be NULL, and then so is `largest`
    uint64_t *largest; // magnitude of the potential
} TransferArgs;

// Over coarse cells: the source becomes the mean residual of the cells below. Sums the fine
// potential, and the squared residual.
void poisson_restrict(int64_t count, const TransferArgs *args);

// Over fine cells: adds the coarse potential, interpolated linearly.
void poisson_prolong(int64_t count, const TransferArgs *args);

// The same on the CPU, in vectors, for a fine level that is halved along x to more than one cell.
void poisson_sweep_cpu(const Level *level); // red, one cell into the ghosts, and then black
void poisson_restrict_cpu(int64_t count, const TransferArgs *args);
void poisson_prolong_cpu(int64_t count, const TransferArgs *args);
