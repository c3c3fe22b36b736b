// The tree as it lies in memory. It is a binary radix tree over the bodies' Morton keys, so three
// of its levels make one of an octree. Lengths and masses are in the tree's own units.
#pragma once

#include "tree/body.h"

enum {
    LEAF_BODIES = 16,  // at most
    GROUP_BODIES = 64, // at most; a group is the largest node that has no more
    KEY_BITS_PER_AXIS = 21,
    KEY_BITS = 3 * KEY_BITS_PER_AXIS,
    MOST_LEVELS = KEY_BITS + 32, // bodies with one key are split by the bits of their places
    NO_CHILDREN = -1,
    // The tree's units are the powers of two that make its cube, or the softening if that is
    // longer, a little under this long and its heaviest body a little under 1. A float then holds
    // the inverse cube of any distance that a walk meets.
    CUBE_LENGTH = 1024,
};

// What a walk needs to accept or open a node.
typedef struct WIDE_LOADS {
    double centre[3]; // of mass
    float radius_squared;
    float reach_squared; // of the distance at which its error in the acceleration is about 1
    int32_t first;       // its bodies
    int32_t end;
    int32_t children; // they are nodes 2 * children and the next
} Node;

// With Q the sum of m d d over the bodies, at d from the centre. Softening keeps its trace from
// cancelling.
typedef struct WIDE_LOADS {
    float mass;
    float half_trace;
    float moment[6]; // 3 Q: xx, yy, zz, xy, xz, yz
} Multipole;

// Neighbouring bodies that walk the tree together, and how they judge a node.
typedef struct WIDE_LOADS {
    double centre[3]; // of their box
    float half_side[3];
    float close_squared; // a float cannot measure a shorter distance from the box well
    float radius_factor; // squared, of a node's radius and of its reach: how far off it must be
    float reach_factor;
    int32_t first;
    int32_t end;
} Group;

typedef struct {
    PointMass *points; // in order of key, then id
    uint32_t *origin;  // the place of each in the caller's arrays
    Node *nodes;
    Multipole *multipoles;
    int32_t root; // the last node
    double softening_squared;
    double acceleration_unit; // the caller's units in one of the tree's, with G
    double potential_unit;
} TreeView;
