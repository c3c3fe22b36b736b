// Solves Poisson's equation on the grid by multigrid. An axis is periodic or open; beyond open
// faces there is empty space. In a wholly periodic box the source's mean is left out.
#pragma once

#include "mpi/halo.h"
#include "poisson/level.h"

typedef struct Poisson Poisson;

typedef struct {
    double tolerance; // for the rms residual, as a share of the rms source
    int most_cycles;
    bool fused; // on a GPU, a whole sweep is one pass
} PoissonSettings;

typedef struct {
    bool converged;
    int cycles;
    double residual; // rms, as a share of the rms source
    double offset;   // to take from the potential: its mean in a periodic box, else 0
} PoissonResult;

// The grid must have no ladder_flaw().
Poisson *poisson_create(const Grid *grid, const Decomposition *decomposition,
                        PoissonSettings settings);
void poisson_destroy(Poisson *poisson);

// Without the caller's potentials.
int64_t poisson_memory_needed(const Grid *grid, const Decomposition *decomposition);

// Sources and potentials lie over the brick and POISSON_GHOSTS ghost cells, and share this halo.
Layout poisson_layout(const Grid *grid, Box brick);
Halo *poisson_halo(const Poisson *poisson);

// For the caller to fill, in the brick, before each solve. No cell may be negative.
double *poisson_source(const Poisson *poisson);

// Improves the potential, which starts as zero or as an earlier one. Its ghost cells are current
// afterwards. Collective.
PoissonResult poisson_solve(Poisson *poisson, double *potential);
