#include "poisson/face_kernels.h"

#include "core/ghosts.h"
#include "core/kernel.h"

// A cell's centre, in intervals from the lower face.
KERNEL_FUNCTION double place_of(const FaceArgs *args, int axis, int cell) {
    return (cell + 0.5) * (args->lattice.intervals[axis] / (double)args->level.grid.cells[axis]);
}

// The first cell, up to `end`, that lies in a later interval than `cell`.
KERNEL_FUNCTION int interval_end(const FaceArgs *args, int axis, int cell, int end) {
    const int interval = (int)place_of(args, axis, cell);
    while (cell < end && (int)place_of(args, axis, cell) == interval) {
        cell++;
    }
    return cell;
}

KERNEL_FUNCTION int64_t node_index(const Lattice *lattice, int axis, int node) {
    const int count = lattice->nodes.box.upper[axis];
    return (node + count) % count * lattice->nodes.stride[axis];
}

// Linear shares keep the total and the centre of mass. The box lies between eight nodes.
KERNEL_FUNCTION void share_box(const FaceArgs *args, Box box) {
    int first[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = (int)place_of(args, axis, box.lower[axis]);
    }
    double shares[8] = {0};
    int cell[3];
    for (cell[2] = box.lower[2]; cell[2] < box.upper[2]; cell[2]++) {
        for (cell[1] = box.lower[1]; cell[1] < box.upper[1]; cell[1]++) {
            double row[2] = {0, 0};
            for (cell[0] = box.lower[0]; cell[0] < box.upper[0]; cell[0]++) {
                const double source = args->level.source[layout_index(&args->level.layout, cell)];
                const double x = place_of(args, 0, cell[0]) - first[0];
                row[0] += source * (1 - x);
                row[1] += source * x;
            }
            const double y = place_of(args, 1, cell[1]) - first[1];
            const double z = place_of(args, 2, cell[2]) - first[2];
            UNROLL
            for (int corner = 0; corner < 8; corner++) {
                shares[corner] +=
                    row[corner & 1] * (corner & 2 ? y : 1 - y) * (corner & 4 ? z : 1 - z);
            }
        }
    }
    UNROLL
    for (int corner = 0; corner < 8; corner++) {
        int64_t index = 0;
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            index += node_index(&args->lattice, axis, first[axis] + (corner >> axis & 1));
        }
        atomic_add(&args->shares[index], llrint(shares[corner] * args->scale));
    }
}

KERNEL_FUNCTION void share_tile(const FaceArgs *args, const int tile[3]) {
    const Box all = grid_tile_cells(&args->level.grid, tile);
    Box box;
    for (box.lower[2] = all.lower[2]; box.lower[2] < all.upper[2]; box.lower[2] = box.upper[2]) {
        box.upper[2] = interval_end(args, 2, box.lower[2], all.upper[2]);
        for (box.lower[1] = all.lower[1]; box.lower[1] < all.upper[1];
             box.lower[1] = box.upper[1]) {
            box.upper[1] = interval_end(args, 1, box.lower[1], all.upper[1]);
            for (box.lower[0] = all.lower[0]; box.lower[0] < all.upper[0];
                 box.lower[0] = box.upper[0]) {
                box.upper[0] = interval_end(args, 0, box.lower[0], all.upper[0]);
                share_box(args, box);
            }
        }
    }
}
CELL_KERNEL(faces_share, FaceArgs, share_tile)

KERNEL_FUNCTION void weigh_node(const FaceArgs *args, const int node[3]) {
    const int64_t index = layout_index(&args->lattice.nodes, node);
    args->strengths[index] =
        (double)args->shares[index] / args->scale * grid_cell_volume(&args->level.grid);
}
CELL_KERNEL(faces_weigh, FaceArgs, weigh_node)

KERNEL_FUNCTION int distance_between(int a, int b) {
    return a < b ? b - a : a - b;
}

// A node on an edge is summed once for each of its faces, to the same value.
KERNEL_FUNCTION void sum_at_node(const FaceArgs *args, int64_t item) {
    const Layout *nodes = &args->lattice.nodes;
    int target[3] = {0, 0, 0};
    UNROLL
    for (int face = 0; face < 6; face++) {
        if (item >= 0 && item < nodes_on_face(args, face / 2)) {
            box_cell(box_layers(nodes->box, face / 2, face % 2, 1), item, target);
        }
        item -= nodes_on_face(args, face / 2);
    }
    const double *strength = args->strengths;
    double sum = 0;
    for (int k = 0; k < nodes->box.upper[2]; k++) {
        for (int j = 0; j < nodes->box.upper[1]; j++) {
            const double *green = args->green + distance_between(k, target[2]) * nodes->stride[2] +
                                  distance_between(j, target[1]) * nodes->stride[1];
            double row = 0;
            for (int i = 0; i < nodes->box.upper[0]; i++) {
                row = multiply_add(green[distance_between(i, target[0])], *strength++, row);
            }
            sum += row;
        }
    }
    args->potential[layout_index(nodes, target)] = sum;
}
ITEM_KERNEL(faces_sum, FaceArgs, sum_at_node)

// Lagrange's cubic through the nearest nodes, or as many as there are.
typedef struct {
    int64_t index[4];
    double weight[4];
} Cubic;

KERNEL_FUNCTION Cubic cubic_along(const FaceArgs *args, int axis, int cell) {
    const int nodes = args->lattice.nodes.box.upper[axis];
    const double place = place_of(args, axis, cell);
    int first = (int)place - 1;
    int count = 4;
    if (!grid_is_periodic(&args->level.grid, axis)) {
        count = (int)lesser_integer(count, nodes);
        first = (int)greater_integer(0, lesser_integer(first, nodes - count));
    }
    Cubic cubic;
    UNROLL
    for (int i = 0; i < 4; i++) {
        cubic.index[i] = node_index(&args->lattice, axis, first + i);
        cubic.weight[i] = i < count;
        UNROLL
        for (int other = 0; other < 4; other++) {
            cubic.weight[i] *=
                other != i && other < count ? (place - first - other) / (i - other) : 1;
        }
    }
    return cubic;
}

KERNEL_FUNCTION void fold_cell(const FaceArgs *args, const int cell[3]) {
    const int axis = args->axis;
    const Cubic one = cubic_along(args, (axis + 1) % 3, cell[(axis + 1) % 3]);
    const Cubic other = cubic_along(args, (axis + 2) % 3, cell[(axis + 2) % 3]);
    const double *face = args->potential + node_index(&args->lattice, axis,
                                                      args->side * args->lattice.intervals[axis]);
    double potential = 0;
    UNROLL
    for (int term = 0; term < 16; term++) {
        potential += one.weight[term % 4] * other.weight[term / 4] *
                     face[one.index[term % 4] + other.index[term / 4]];
    }
    args->level.source[layout_index(&args->level.layout, cell)] -=
        2 * args->level.weight[axis] * potential;
}
CELL_KERNEL(faces_fold, FaceArgs, fold_cell)
