// Barnes-Hut gravity on an array of bodies. The tree, its groups and the order of every sum follow
// from the bodies alone, so neither their order in the array nor the share changes a bit.
#pragma once

#include "tree/body.h"

typedef struct Tree Tree;

// A cell stands in for its bodies only where both rules allow it.
typedef struct {
    double tolerance;     // the rms error of the forces to stay below, relative to their size
    double opening_angle; // the most that a cell's diameter over its distance may be; at most 2
} TreeAccuracy;

// Interactions of a body with a cell and with another body, summed over the share.
typedef struct {
    int64_t cells;
    int64_t bodies;
} TreeWork;

enum { TREE_BYTES_PER_BODY = 120 }; // with the sort's own, for leaves of the usual size

Tree *tree_create(GravityLaw law, TreeAccuracy accuracy);
void tree_destroy(Tree *tree);

// Sets pulls[i] for each bodies[i] in the share, whose pieces are the tree's groups. Both arrays
// are on the device. A body that sits on another with no softening gets a pull that is not finite;
// all do if a position or a mass is not finite, or a mass is negative.
TreeWork tree_accelerate(Tree *tree, const Body *bodies, int64_t count, Share share, Pull *pulls);
