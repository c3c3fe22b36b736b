#include "solvers/multigrid/lattice_kernels.h"

#include "core/kernel.h"

// The first cell, up to `end`, whose nodes differ from those of `cell`.
KERNEL_FUNCTION int interval_end(const Spline *splines, int cell, int end) {
    const int node = splines[cell].node[0];
    while (cell < end && splines[cell].node[0] == node) {
        cell++;
    }
    return cell;
}

// Deposits one plane of a box on 4 x 4 nodes. Each row is first reduced to four moments, since a
// GPU's threads would otherwise each read different weights along x.
KERNEL_FUNCTION void share_plane(const LatticeArgs *args, Box box, int z, double plane[4][4]) {
    const double first_place = args->splines[0][box.lower[0]].place;
    for (int y = box.lower[1]; y < box.upper[1]; y++) {
        const int first[3] = {box.lower[0], y, z};
        const double *source = args->source + layout_index(&args->layout, first);
        double moments[4] = {0, 0, 0, 0};
        double place = first_place;
        for (int i = 0; i < box_extent(box, 0); i++) {
            double term = source[i];
            UNROLL
            for (int power = 0; power < 4; power++) {
                moments[power] += term;
                term *= place;
            }
            place += args->x_step;
        }
        double row[4];
        spline_shares(moments, row);
        UNROLL
        for (int j = 0; j < 4; j++) {
            UNROLL
            for (int i = 0; i < 4; i++) {
                plane[j][i] = multiply_add(args->splines[1][y].weight[j], row[i], plane[j][i]);
            }
        }
    }
}

// All the cells of the box have the same 4 x 4 x 4 nodes.
KERNEL_FUNCTION void share_box(const LatticeArgs *args, Box box) {
    double shares[4][4][4] = {{{0}}};
    for (int z = box.lower[2]; z < box.upper[2]; z++) {
        double plane[4][4] = {{0}};
        share_plane(args, box, z, plane);
        UNROLL
        for (int k = 0; k < 4; k++) {
            UNROLL
            for (int ji = 0; ji < 16; ji++) {
                double *share = &shares[k][ji / 4][ji % 4];
                *share = multiply_add(args->splines[2][z].weight[k], plane[ji / 4][ji % 4], *share);
            }
        }
    }
    UNROLL
    for (int kji = 0; kji < 64; kji++) {
        const int node[3] = {args->splines[0][box.lower[0]].node[kji % 4],
                             args->splines[1][box.lower[1]].node[kji / 4 % 4],
                             args->splines[2][box.lower[2]].node[kji / 16]};
        const int64_t share = (int64_t)(shares[kji / 16][kji / 4 % 4][kji % 4] * args->scale);
        if (share != 0) {
            atomic_add(&args->shares[layout_index(&args->nodes, node)], share);
        }
    }
}

KERNEL_FUNCTION void share_tile(const LatticeArgs *args, const int tile[3]) {
    const Box all = grid_tile_cells(&args->grid, tile);
    Box box;
    for (box.lower[2] = all.lower[2]; box.lower[2] < all.upper[2]; box.lower[2] = box.upper[2]) {
        box.upper[2] = interval_end(args->splines[2], box.lower[2], all.upper[2]);
        for (box.lower[1] = all.lower[1]; box.lower[1] < all.upper[1];
             box.lower[1] = box.upper[1]) {
            box.upper[1] = interval_end(args->splines[1], box.lower[1], all.upper[1]);
            for (box.lower[0] = all.lower[0]; box.lower[0] < all.upper[0];
                 box.lower[0] = box.upper[0]) {
                box.upper[0] = interval_end(args->splines[0], box.lower[0], all.upper[0]);
                share_box(args, box);
            }
        }
    }
}
CELL_KERNEL(lattice_share, LatticeArgs, share_tile)

typedef struct {
    int face;
    FaceAxes axes;
    int u;
    int v;
} FaceNode;

KERNEL_FUNCTION FaceNode face_node(const LatticeArgs *args, int number) {
    int face = 0;
    while (number >= args->face_starts[face + 1]) {
        face++;
    }
    const FaceAxes axes = face_axes(&args->grid, face);
    const int within = number - args->face_starts[face];
    const int row = args->nodes.box.upper[axes.u];
    const FaceNode node = {face, axes, within % row, within / row};
    return node;
}

KERNEL_FUNCTION int64_t partial_index(const LatticeArgs *args, int term, int number) {
    return (int64_t)term * args->face_starts[FACES] + number;
}

KERNEL_FUNCTION void sum_normal(const LatticeArgs *args, const int item[3]) {
    const FaceNode node = face_node(args, item[0]);
    const int64_t *stride = args->nodes.stride;
    const int count = args->nodes.box.upper[node.axes.normal];
    const int64_t *shares =
        args->shares + node.u * stride[node.axes.u] + node.v * stride[node.axes.v];
    const double *weights = args->to_face[node.face] + (int64_t)item[1] * count;
    double sum = 0;
    for (int k = 0; k < count; k++) {
        sum = multiply_add(weights[k], (double)shares[k * stride[node.axes.normal]], sum);
    }
    args->partial[0][partial_index(args, item[1], item[0])] = sum / args->scale;
}
CELL_KERNEL(lattice_sum_normal, LatticeArgs, sum_normal)

// One term along an axis, onto the node `to`, whose own value is `own`.
KERNEL_FUNCTION double sum_line(const LatticeArgs *args, int axis, int term, int to,
                                const double *own, int64_t stride) {
    const int64_t count = args->nodes.box.upper[axis];
    const double *weights = args->between[axis] + term * count * count + to;
    double sum = 0;
    for (int from = 0; from < count; from++) {
        sum = multiply_add(weights[from * count], own[(from - to) * stride], sum);
    }
    return sum;
}

KERNEL_FUNCTION void sum_node_rows(const LatticeArgs *args, const int item[3]) {
    const FaceNode node = face_node(args, item[0]);
    const int64_t index = partial_index(args, item[1], item[0]);
    args->partial[1][index] =
        sum_line(args, node.axes.u, item[1], node.u, &args->partial[0][index], 1);
}
CELL_KERNEL(lattice_sum_rows, LatticeArgs, sum_node_rows)

KERNEL_FUNCTION void sum_node_columns(const LatticeArgs *args, const int item[3]) {
    const FaceNode node = face_node(args, item[0]);
    const int64_t index = partial_index(args, item[1], item[0]);
    args->partial[0][index] = sum_line(args, node.axes.v, item[1], node.v, &args->partial[1][index],
                                       args->nodes.box.upper[node.axes.u]);
}
CELL_KERNEL(lattice_sum_columns, LatticeArgs, sum_node_columns)

KERNEL_FUNCTION void sum_node_terms(const LatticeArgs *args, int64_t item) {
    double sum = 0;
    for (int term = 0; term < args->terms; term++) {
        sum += args->partial[0][partial_index(args, term, (int)item)];
    }
    args->coefficients[item] = sum;
}
ITEM_KERNEL(lattice_sum_terms, LatticeArgs, sum_node_terms)
