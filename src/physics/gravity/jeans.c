#include "physics/gravity/jeans.h"

#include "mpi/maxima.h"

#include <stdlib.h>

JeansWatch jeans_watch_create(const World *world, double constant) {
    const Grid *grid = &world->grid;
    double widest = 0;
    for (int axis = 0; axis < 3; axis++) {
        widest = max_real(widest, grid_uses_axis(grid, axis) ? grid->spacing[axis] : 0);
    }
    const double star_density = world->traits.star_density;
    return (JeansWatch){constant * pow(JEANS_CELLS * widest, 2) / M_PI, star_density,
                        .cure = star_density < INFINITY
                                    ? "a lower star_formation.density_threshold"
                                    : "let sinks or star_formation take such gas"};
}

void jeans_watch_check(JeansWatch *watch, const World *world) {
    const uint64_t word = maximum_bits(watch->worst);
    if (!word || watch->coefficient == 0) {
        return;
    }
    const uint64_t number = word & ((UINT64_C(1) << JEANS_CELL_BITS) - 1);
    // Not rounded up to the limit itself.
    const double length =
        min_real(JEANS_CELLS / sqrt(bits_to_double(word - number)), JEANS_CELLS - 0.01);
    char *cell = grid_describe_raised(&world->grid, ~number);
    inform("starsilt: warning: at step %ld the Jeans length is %.3g cells in %s; below %d cells, "
           "gas may break into clumps because of the grid; use more cells, or %s",
           world->clock.step, length, cell, JEANS_CELLS, watch->cure);
    free(cell);
    watch->coefficient = 0;
}
