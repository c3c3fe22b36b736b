#include "poisson/lattice.h"

#include "core/memory.h"

#include <stdlib.h>

// A node for every 4^3 cells, within limits that keep the error near 0.1% and the cost below a
// V-cycle's.
enum {
    CELLS_A_NODE = 64,
    FEWEST_NODES = 16 * 16 * 16,
    MOST_NODES = 32 * 32 * 32,
    MOST_ALONG = 256
};

static double count_intervals(const Grid *grid, double spacing, int intervals[3]) {
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        // Not from the box's corners, whose difference rounds otherwise as a window slides.
        const double wanted = ceil(grid->spacing[axis] / spacing * grid->cells[axis]);
        intervals[axis] = (int)lesser(wanted, lesser(grid->cells[axis], MOST_ALONG));
        count *= intervals[axis];
    }
    return count;
}

Lattice lattice_over(const Grid *grid) {
    const double wanted = lesser(
        greater((double)box_volume(grid_box(grid)) / CELLS_A_NODE, FEWEST_NODES), MOST_NODES);
    Lattice lattice;
    double spacing = lesser(lesser(grid->spacing[0], grid->spacing[1]), grid->spacing[2]);
    while (count_intervals(grid, spacing, lattice.intervals) > wanted) {
        spacing *= 1.01;
    }
    Box nodes = {0};
    for (int axis = 0; axis < 3; axis++) {
        nodes.upper[axis] = lattice.intervals[axis] + !grid_is_periodic(grid, axis);
        lattice.spacing[axis] = grid->spacing[axis] * grid->cells[axis] / lattice.intervals[axis];
    }
    lattice.nodes = box_layout(nodes);
    return lattice;
}

// K0(x), as the integral of exp(-x cosh t), for which the trapezoidal rule is exact to 1e-12.
static double modified_bessel(double x) {
    const double step = 0.2;
    double sum = 0.5 * exp(-x);
    for (int i = 1; x * cosh(i * step) < 40; i++) {
        sum += exp(-x * cosh(i * step));
    }
    return sum * step;
}

// The potential of one wave along the periodic axes, at a distance across the `open` others. A node
// is taken to lie at the distance from itself that makes the lattice's sum most like the integral.
static double potential_of_wave(int open, double wave_number, double distance, double spacing) {
    if (open == 1) {
        return wave_number > 0 ? -exp(-wave_number * distance) / (2 * wave_number) : distance / 2;
    }
    if (open == 2) {
        distance = distance > 0 ? distance : 0.2697 * spacing;
        return (wave_number > 0 ? -modified_bessel(wave_number * distance) : log(distance)) /
               (2 * M_PI);
    }
    return -1 / (4 * M_PI * (distance > 0 ? distance : 0.3525 * spacing));
}

// Where the spacings differ, a near node's mass is cut into pieces that are about cubes.
static double potential_of_node(const Lattice *lattice, const Grid *grid, const int node[3],
                                double wave_number) {
    enum { MOST_PIECES = 201, NEAR_SPACINGS = 3 };
    int open = 0;
    double finest = INFINITY;
    double widest = 0;
    double distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!grid_is_periodic(grid, axis)) {
            open++;
            finest = lesser(finest, lattice->spacing[axis]);
            widest = greater(widest, lattice->spacing[axis]);
            distance = hypot(distance, node[axis] * lattice->spacing[axis]);
        }
    }
    Box pieces = {{0, 0, 0}, {1, 1, 1}};
    double width[3] = {0, 0, 0};
    double volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!grid_is_periodic(grid, axis)) {
            const double ratio = lesser(lattice->spacing[axis] / finest, MOST_PIECES);
            const int half = distance < NEAR_SPACINGS * widest ? (int)(0.5 * ratio) : 0;
            pieces.lower[axis] = -half;
            pieces.upper[axis] = half + 1;
            width[axis] = lattice->spacing[axis] / (2 * half + 1);
            volume *= width[axis];
        }
    }
    const double spacing = pow(volume, 1.0 / open);
    double sum = 0;
    for (int64_t index = 0; index < box_volume(pieces); index++) {
        int piece[3];
        box_cell(pieces, index, piece);
        double square = 0;
        for (int axis = 0; axis < 3; axis++) {
            square += pow((node[axis] * box_extent(pieces, axis) + piece[axis]) * width[axis], 2);
        }
        sum += potential_of_wave(open, wave_number, sqrt(square), spacing);
    }
    return sum / (double)box_volume(pieces);
}

// The entry at which an index along a periodic axis is a wave's.
static double wave_entry(const Lattice *lattice, const Grid *grid, const int node[3]) {
    double wave_number = 0;
    double factor = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int count = lattice->intervals[axis];
        const double spacing = lattice->spacing[axis];
        if (grid_is_periodic(grid, axis)) {
            // Sharing mass between two nodes weakens a wave by the square of sin(x)/x.
            const double half_turn =
                M_PI * (double)lesser_integer(node[axis], count - node[axis]) / count;
            wave_number = hypot(wave_number, 2 * half_turn / spacing);
            factor *= (node[axis] ? pow(half_turn / sin(half_turn), 2) : 1) / (count * spacing);
        }
    }
    return factor * potential_of_node(lattice, grid, node, wave_number);
}

// Takes `waves`.
static double *sum_waves(const Layout *nodes, int axis, double *waves) {
    const int count = nodes->box.upper[axis];
    double *sums = host_allocate(nodes->size, sizeof *sums);
    for (int64_t index = 0; index < nodes->size; index++) {
        int node[3];
        box_cell(nodes->box, index, node);
        for (int wave = 0; wave < count; wave++) {
            sums[index] += waves[index + (wave - node[axis]) * nodes->stride[axis]] *
                           cos(2 * M_PI * (wave * node[axis] % count) / count);
        }
    }
    free(waves);
    return sums;
}

double *lattice_green(const Lattice *lattice, const Grid *grid) {
    double *green = host_allocate(lattice->nodes.size, sizeof *green);
    for (int64_t index = 0; index < lattice->nodes.size; index++) {
        int node[3];
        box_cell(lattice->nodes.box, index, node);
        green[index] = wave_entry(lattice, grid, node);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (grid_is_periodic(grid, axis)) {
            green = sum_waves(&lattice->nodes, axis, green);
        }
    }
    return green;
}
