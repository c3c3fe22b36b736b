// The stages that build a tree and make its groups, on the device.
#pragma once

#include "tree/moments.h"

// Maxima over the bodies, which start at zero.
typedef struct {
    uint64_t upper[3]; // as ordered_bits() gives them
    uint64_t minus_lower[3];
    uint64_t mass;
    uint64_t any_unsound;
    uint64_t any_new; // it has no last pull
} Extremes;

// Bits that order as the numbers do, whatever their sign.
KERNEL_FUNCTION uint64_t ordered_bits(double value) {
    const uint64_t bits = double_to_bits(value);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

KERNEL_FUNCTION double ordered_value(uint64_t bits) {
    return bits_to_double(bits >> 63 ? bits ^ 1ULL << 63 : ~bits);
}

typedef struct {
    const Body *bodies;
    int64_t count;
    int64_t stride;
    Extremes *extremes;
} Survey;

// There are `stride` items, and each takes every `stride`th body.
void tree_survey(int64_t count, const Survey *args);

// One word counts leaves in its low half and groups in its high half, so one scan numbers both.
#define ONE_GROUP (1LL << 32)

typedef struct {
    const Body *bodies;
    int count;
    double corner[3]; // of the cube, in the caller's units
    double keys_per_length;
    double length_scale; // the tree's units in one of the caller's
    double mass_scale;
    uint64_t *unsorted_keys;
    uint32_t *unsorted_places;
    uint64_t *keys;
    uint32_t *places;
    float *last_pulls;
    int64_t *starts; // of leaves and groups at each body; then, scanned, before it
    int32_t *leaf_first;
    int32_t *group_first;
    int32_t *arrivals; // at each pair of children
    Moments *moments;
    TreeView tree;
} Build;

// An item is a body; for the last two, also the end of the bodies.
void tree_make_keys(int64_t count, const Build *args);
void tree_gather(int64_t count, const Build *args);
void tree_mark_starts(int64_t count, const Build *args);
void tree_list_starts(int64_t count, const Build *args);

// An item is a leaf.
void tree_sum_nodes(int64_t count, const Build *args);

typedef struct {
    TreeView tree;
    const int32_t *group_first;
    const float *last_pulls;
    Share share;
    double opening_angle;
    double cell_error; // what one cell may add, relative to the weakest pull in the group
    // Only the groups with a new body walk, and by the angle alone. The others are left empty.
    bool estimating;
    const Pull *estimates; // otherwise, what that walk found
    Group *groups;
} Grouping;

// An item is a group of the share.
void tree_make_groups(int64_t count, const Grouping *args);
