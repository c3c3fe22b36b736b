// Watches for self-gravitating gas whose Jeans length, c sqrt(pi / (G rho)), is under four cells.
// Such gas fragments artificially (Truelove et al. 1997).
#pragma once

#include "mesh/module.h"

enum { JEANS_CELLS = 4 };

// `worst` has a cell's number in its low bits, under the leading bits of how short its length is.
enum { JEANS_CELL_BITS = 40 };

typedef struct {
    double coefficient;  // G (4 dx)^2 / pi, for the longest side dx of a cell; 0 after the warning
    double star_density; // denser gas is left to star formation
    uint64_t *worst;     // a word of mpi/maxima.h, which the owner provides
    const char *cure;    // for the warning
} JeansWatch;

JeansWatch jeans_watch_create(const World *world, double constant);

// After maxima_reduce(). Warns once.
void jeans_watch_check(JeansWatch *watch, const World *world);

// The worse of a cell and `worst`, as such a word. `stiffness` is rho c^2.
KERNEL_FUNCTION uint64_t jeans_worst(const JeansWatch *watch, uint64_t worst, const Grid *grid,
                                     const int cell[3], double density, double stiffness) {
    const double needed = watch->coefficient * density * density;
    if (!(stiffness < needed && stiffness > 0) || density > watch->star_density) {
        return worst;
    }
    const uint64_t shortness = double_to_bits(needed * reciprocal(stiffness));
    const uint64_t word =
        shortness >> JEANS_CELL_BITS << JEANS_CELL_BITS | (uint64_t)grid_cell_number(grid, cell);
    return word > worst ? word : worst;
}
