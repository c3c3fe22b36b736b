// The potential on open faces: the source is shared among a lattice's nodes, summed onto the nodes
// of the faces, and interpolated to the cells there.
#pragma once

#include "poisson/lattice.h"
#include "poisson/level.h"

typedef struct {
    Level level;
    Lattice lattice;
    const double *green;
    int64_t *shares;   // by node, in fixed point
    double scale;      // its units in one cell's unit source
    double *strengths; // the same, as source times volume
    double *potential; // by node, on the faces alone
    int axis;          // of the face, for the last kernel
    int side;
} FaceArgs;

// Over tiles.
void faces_share(Box box, const FaceArgs *args);

// Over nodes.
void faces_weigh(Box box, const FaceArgs *args);

// An item is a node of an open face, face after face.
void faces_sum(int64_t count, const FaceArgs *args);

KERNEL_FUNCTION int64_t nodes_on_face(const FaceArgs *args, int axis) {
    const Layout *nodes = &args->lattice.nodes;
    return grid_is_periodic(&args->level.grid, axis) ? 0 : nodes->size / nodes->box.upper[axis];
}

// Over the cells beside one face. Takes the face's potential into their source, after which the
// solver may treat it as zero.
void faces_fold(Box box, const FaceArgs *args);
