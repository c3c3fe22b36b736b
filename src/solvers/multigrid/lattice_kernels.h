// The kernels that sum the wide terms of the Green's function on a coarse lattice.
#pragma once

#include "solvers/multigrid/face.h"

// A cell's weights on four nodes along one axis.
typedef struct {
    double weight[4];
    int node[4];
    double place; // of its centre in the interval between the middle two, from 0 to 1
} Spline;

// The deposits on four nodes from a source in their middle interval, given the sums of the source
// times 1, x, x^2 and x^3, where x is the position in that interval.
KERNEL_FUNCTION void spline_shares(const double moments[4], double shares[4]) {
    const double sixth = 1.0 / 6;
    shares[0] = sixth * (moments[0] - 3 * (moments[1] - moments[2]) - moments[3]);
    shares[1] = sixth * (4 * moments[0] - 6 * moments[2] + 3 * moments[3]);
    shares[2] = sixth * (moments[0] + 3 * (moments[1] + moments[2] - moments[3]));
    shares[3] = sixth * moments[3];
}

typedef struct {
    Grid grid;
    Layout nodes;
    int terms;
    const Spline *splines[3];     // by cell
    double x_step;                // the change in `place` from cell to cell along x
    const double *between[3];     // [term][from node][to node], along an axis
    const double *to_face[FACES]; // [term][from node], times the term's weight
    // Where each face's nodes begin; only this rank's open faces have any.
    int face_starts[FACES + 1];
    const double *source; // by cell
    Layout layout;        // of the source
    double scale;         // units of fixed point in a unit source
    int64_t *shares;      // by node, in fixed point
    double *partial[2];   // [term][face node], in turn after each axis
    double *coefficients; // of the potential's splines, by face node
} LatticeArgs;

// Over tiles: deposits the source on the nodes.
void lattice_share(Box box, const LatticeArgs *args);

// Over face nodes along x and terms along y: the sums along the normal, along u and along v.
void lattice_sum_normal(Box box, const LatticeArgs *args);
void lattice_sum_rows(Box box, const LatticeArgs *args);
void lattice_sum_columns(Box box, const LatticeArgs *args);

// An item is a face node: the sum over the terms.
void lattice_sum_terms(int64_t count, const LatticeArgs *args);

// After those, the wide terms' potential on an open face, beside a cell of its patch.
KERNEL_FUNCTION double lattice_potential(const LatticeArgs *args, int face, const int cell[3]) {
    const FaceAxes axes = face_axes(&args->grid, face);
    const Spline u = args->splines[axes.u][grid_wrap(&args->grid, axes.u, cell[axes.u])];
    const Spline v = args->splines[axes.v][grid_wrap(&args->grid, axes.v, cell[axes.v])];
    const double *coefficients = args->coefficients + args->face_starts[face];
    double potential = 0;
    UNROLL
    for (int j = 0; j < 4; j++) {
        const double *row = coefficients + (int64_t)v.node[j] * args->nodes.box.upper[axes.u];
        UNROLL
        for (int i = 0; i < 4; i++) {
            potential = multiply_add(u.weight[i] * v.weight[j], row[u.node[i]], potential);
        }
    }
    return potential;
}
