#include "solvers/multigrid/lattice.h"

#include "core/device.h"
#include "core/memory.h"
#include "mpi/parcels.h"
#include "solvers/multigrid/green.h"

#include <stdlib.h>

// The lattice has a cell for about every 8^3 of the grid's, within limits that balance its cost
// against the near field's. An *interval* is the distance between two of its nodes.
enum {
    CELLS_AN_INTERVAL = 8 * 8 * 8,
    FEWEST_INTERVALS = 8 * 8 * 8,
    MAX_INTERVALS = 32 * 32 * 32,
    MAX_ALONG = 128,
    SHORTEST_INTERVAL = 4, // in cells
};

// The nodes along one axis. Where an interval would span few cells, each cell is a node instead.
typedef struct {
    bool splined;
    int intervals;
    int count;
    double interval; // in cells
    double first;    // node's distance from the lower face, in cells
} Nodes;

// Intervals of a power of two of cells fall on the tiles' edges, if the side allows.
static Nodes nodes_along(const Grid *grid, int axis, double spacing) {
    const int cells = grid->cells[axis];
    const double wanted = exp2(floor(log2(1.001 * spacing / grid->spacing[axis])));
    if (wanted < SHORTEST_INTERVAL || !grid_uses_axis(grid, axis)) {
        return (Nodes){false, cells, cells, 1, 0.5};
    }
    const int intervals = (int)ceil(cells / wanted);
    const double interval = (double)cells / intervals;
    return (Nodes){true, intervals, intervals + (grid_is_periodic(grid, axis) ? 0 : 3), interval,
                   -interval};
}

static double lattice_spacing(const Grid *grid) {
    const int64_t most = min_int(
        max_int(box_volume(grid_box(grid)) / CELLS_AN_INTERVAL, FEWEST_INTERVALS), MAX_INTERVALS);
    for (double spacing = SHORTEST_INTERVAL * grid_finest_spacing(grid);; spacing *= 2) {
        int64_t intervals = 1;
        int64_t longest = 0;
        for (int axis = 0; axis < 3; axis++) {
            intervals *= nodes_along(grid, axis, spacing).intervals;
            longest = max_int(longest, nodes_along(grid, axis, spacing).intervals);
        }
        if (intervals <= most && longest <= MAX_ALONG) {
            return spacing;
        }
    }
}

// Cubic splines fit a Gaussian whose standard deviation is 1.5 intervals to about 1e-3 of its peak.
int lattice_first_term(const Grid *grid) {
    const double width = 1.5 * lattice_spacing(grid);
    int term = 0;
    while (2 * green_term(grid, term).time < width * width) {
        term++;
    }
    return term;
}

static Spline spline_of(Nodes nodes, int cell) {
    if (!nodes.splined) {
        return (Spline){{1, 0, 0, 0}, {cell, cell, cell, cell}};
    }
    const double place = (cell + 0.5) / nodes.interval;
    const int first = (int)place;
    const double x = place - first;
    Spline spline = {.place = x};
    spline_shares((double[]){1, x, x * x, x * x * x}, spline.weight);
    for (int i = 0; i < 4; i++) {
        spline.node[i] = (first + i) % nodes.count;
    }
    return spline;
}

static const Spline *tabulate_splines(Nodes nodes, int cells) {
    Spline *splines = host_allocate(cells, sizeof *splines);
    for (int cell = 0; cell < cells; cell++) {
        splines[cell] = spline_of(nodes, cell);
    }
    const Spline *table = device_allocate_copy(splines, cells, sizeof *splines);
    free(splines);
    return table;
}

// The lattice's last term is the Green's function's constant, which is 1 between any two nodes.
static const double *tabulate_between(const LatticeArgs *args, int axis, Nodes nodes) {
    const int first_term = lattice_first_term(&args->grid);
    const int64_t count = nodes.count;
    double *weights = host_allocate(args->terms * count * count, sizeof *weights);
    double *direct = host_allocate(count, sizeof *direct);       // by the difference of two nodes
    double *mirrored = host_allocate(2 * count, sizeof *direct); // by their sum
    for (int term = 0; term < args->terms; term++) {
        const bool constant = term == args->terms - 1;
        const HeatKernel kernel = {&args->grid, axis,
                                   green_term(&args->grid, first_term + term).time,
                                   .splines = 2 * nodes.splined, .interval = nodes.interval};
        for (int i = 0; i < count; i++) {
            direct[i] = constant ? 1 : heat_at(&kernel, i * nodes.interval);
        }
        for (int i = 0; i < 2 * count; i++) {
            mirrored[i] =
                constant ? 0 : heat_of_image(&kernel, 2 * nodes.first + i * nodes.interval);
        }
        for (int from = 0; from < count; from++) {
            for (int to = 0; to < count; to++) {
                weights[(term * count + from) * count + to] =
                    direct[abs(from - to)] + mirrored[from + to];
            }
        }
    }
    const double *table = device_allocate_copy(weights, args->terms * count * count, sizeof *table);
    free(weights);
    free(direct);
    free(mirrored);
    return table;
}

static const double *tabulate_to_face(const LatticeArgs *args, int face, Nodes nodes) {
    const Grid *grid = &args->grid;
    const int first_term = lattice_first_term(grid);
    const double constant = green_constant(grid);
    const double face_place = face % 2 ? grid->cells[face / 2] : 0;
    const int64_t count = nodes.count;
    double *weights = host_allocate(args->terms * count, sizeof *weights);
    for (int term = 0; term < args->terms; term++) {
        const GreenTerm at = green_term(grid, first_term + term);
        const HeatKernel kernel = {grid, face / 2, at.time, true, nodes.splined, nodes.interval};
        for (int node = 0; node < count; node++) {
            const double place = nodes.first + node * nodes.interval;
            weights[term * count + node] =
                term == args->terms - 1 ? constant
                                        : at.weight * (heat_at(&kernel, place - face_place) +
                                                       heat_of_image(&kernel, place + face_place));
        }
    }
    const double *table = device_allocate_copy(weights, args->terms * count, sizeof *table);
    free(weights);
    return table;
}

// Everything but the arrays.
static LatticeArgs lay_out(const Grid *grid) {
    LatticeArgs args = {*grid, .terms = green_term_count(grid) - lattice_first_term(grid) + 1};
    Box box = {0};
    for (int axis = 0; axis < 3; axis++) {
        box.upper[axis] = nodes_along(grid, axis, lattice_spacing(grid)).count;
    }
    args.nodes = box_layout(box);
    for (int face = 0; face < FACES; face++) {
        const bool here = face_is_open(grid, face / 2, face % 2) &&
                          box_volume(face_patch(grid, grid->brick, face)) > 0;
        args.face_starts[face + 1] =
            args.face_starts[face] + (here ? (int)args.nodes.size / box.upper[face / 2] : 0);
    }
    return args;
}

FaceLattice lattice_create(const Grid *grid, Layout source) {
    LatticeArgs args = lay_out(grid);
    args.layout = source;
    args.x_step = 1 / nodes_along(grid, 0, lattice_spacing(grid)).interval;
    for (int axis = 0; axis < 3; axis++) {
        const Nodes nodes = nodes_along(grid, axis, lattice_spacing(grid));
        args.splines[axis] = tabulate_splines(nodes, grid->cells[axis]);
        args.between[axis] = tabulate_between(&args, axis, nodes);
        for (int side = 0; side < 2; side++) {
            if (face_is_open(grid, axis, side)) {
                args.to_face[2 * axis + side] = tabulate_to_face(&args, 2 * axis + side, nodes);
            }
        }
    }
    const int64_t face_nodes = args.face_starts[FACES];
    args.shares = device_allocate(args.nodes.size, sizeof *args.shares);
    args.partial[0] = device_allocate(args.terms * face_nodes, sizeof(double));
    args.partial[1] = device_allocate(args.terms * face_nodes, sizeof(double));
    args.coefficients = device_allocate(face_nodes, sizeof(double));
    return (FaceLattice){args};
}

void lattice_release(FaceLattice *lattice) {
    const LatticeArgs *args = &lattice->args;
    for (int axis = 0; axis < 3; axis++) {
        device_release((Spline *)args->splines[axis]);
        device_release((double *)args->between[axis]);
    }
    for (int face = 0; face < FACES; face++) {
        device_release((double *)args->to_face[face]);
    }
    device_release(args->shares);
    device_release(args->partial[0]);
    device_release(args->partial[1]);
    device_release(args->coefficients);
}

int64_t lattice_memory_needed(const Grid *grid) {
    const LatticeArgs args = lay_out(grid);
    int64_t words = args.nodes.size + (2 * args.terms + 1) * (int64_t)args.face_starts[FACES];
    int64_t splines = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = args.nodes.box.upper[axis];
        words += args.terms * count * (count + 2);
        splines += grid->cells[axis];
    }
    return words * (int64_t)sizeof(double) + splines * (int64_t)sizeof(Spline);
}

void lattice_sum(FaceLattice *lattice, const double *source, double scale) {
    LatticeArgs *args = &lattice->args;
    args->source = source;
    args->scale = scale;
    device_fill(args->shares, 0, args->nodes.size, sizeof *args->shares);
    lattice_share(grid_tiles(&args->grid), args);
    ranks_sum_on_device(args->shares, args->nodes.size);
    const Box nodes_and_terms = {{0, 0, 0}, {args->face_starts[FACES], args->terms, 1}};
    if (args->face_starts[FACES] > 0) {
        lattice_sum_normal(nodes_and_terms, args);
        lattice_sum_rows(nodes_and_terms, args);
        lattice_sum_columns(nodes_and_terms, args);
        lattice_sum_terms(args->face_starts[FACES], args);
    }
}
