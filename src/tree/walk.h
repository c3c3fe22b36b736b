// What the two walks share: the opening rule and the interactions. A group meets the rest of the
// tree in float, measured from its own centre. Its own bodies, and any that all but touch its box,
// are summed in double.
#pragma once

#include "tree/node.h"
#include "tree/tree.h"

// Starts at zero.
typedef struct {
    TreeWork work;
    int64_t overflows; // groups that ran out of stack, which the depth of a tree should rule out
} WalkTally;

typedef struct {
    TreeView tree;
    const Group *groups;
    Pull *pulls;
    WalkTally *tally;
} Walk;

void tree_walk_cpu(int64_t groups, const Walk *walk);
GPU_ONLY void tree_walk_gpu(int64_t groups, const Walk *walk);

typedef enum { NODE_SKIP, NODE_ACCEPT, NODE_OPEN, NODE_OPEN_LEAF } Verdict;

typedef struct {
    float x;
    float y;
    float z;
} Offset;

typedef struct WIDE_LOADS {
    Offset at;
    float mass;
} BodySource;

typedef struct WIDE_LOADS {
    Offset at;
    float three_half_traces;
    Multipole multipole;
} CellSource;

typedef struct {
    float x;
    float y;
    float z;
    float depth; // minus the potential
} FarPull;

KERNEL_FUNCTION Offset group_offset(const Group *group, const double position[3]) {
    const Offset offset = {(float)(position[0] - group->centre[0]),
                           (float)(position[1] - group->centre[1]),
                           (float)(position[2] - group->centre[2])};
    return offset;
}

KERNEL_FUNCTION float outside_squared(float along, float half_side) {
    const float outside = fabsf(along) - half_side;
    return outside > 0 ? outside * outside : 0;
}

// The softened distance from the group's box.
KERNEL_FUNCTION float group_distance_squared(const Group *group, Offset at,
                                             float softening_squared) {
    return outside_squared(at.x, group->half_side[0]) + outside_squared(at.y, group->half_side[1]) +
           outside_squared(at.z, group->half_side[2]) + softening_squared;
}

KERNEL_FUNCTION bool group_is_close(const Group *group, Offset at, float softening_squared) {
    return group_distance_squared(group, at, softening_squared) <= group->close_squared;
}

// A group is a node, so any other node that the walk meets holds all of it or none.
KERNEL_FUNCTION Verdict group_judge(const Group *group, const Node *node, float softening_squared) {
    if (node->first <= group->first && node->end >= group->end) {
        return node->end - node->first == group->end - group->first ? NODE_SKIP : NODE_OPEN;
    }
    const float squared =
        group_distance_squared(group, group_offset(group, node->centre), softening_squared);
    if (squared > group->reach_factor * node->reach_squared &&
        squared > group->radius_factor * node->radius_squared && squared > group->close_squared) {
        return NODE_ACCEPT;
    }
    return node->children == NO_CHILDREN ? NODE_OPEN_LEAF : NODE_OPEN;
}

KERNEL_FUNCTION BodySource body_source(const TreeView *tree, const Group *group, int body) {
    const PointMass point = tree->points[body];
    const BodySource source = {group_offset(group, point.position), (float)point.mass};
    return source;
}

KERNEL_FUNCTION CellSource cell_source(const TreeView *tree, const Group *group, int node) {
    const Multipole multipole = tree->multipoles[node];
    const CellSource source = {group_offset(group, tree->nodes[node].centre),
                               3 * multipole.half_trace, multipole};
    return source;
}

KERNEL_FUNCTION float dot_float(float a, float b, float c, Offset v) {
    return multiply_add_float(a, v.x, multiply_add_float(b, v.y, c * v.z));
}

KERNEL_FUNCTION float softened_inverse(Offset r, float softening_squared) {
    const float across =
        multiply_add_float(r.y, r.y, multiply_add_float(r.z, r.z, softening_squared));
    return inverse_root_float(multiply_add_float(r.x, r.x, across));
}

KERNEL_FUNCTION void far_add_along(FarPull *pull, float strength, Offset direction) {
    pull->x = multiply_add_float(strength, direction.x, pull->x);
    pull->y = multiply_add_float(strength, direction.y, pull->y);
    pull->z = multiply_add_float(strength, direction.z, pull->z);
}

KERNEL_FUNCTION void far_add_body(FarPull *pull, Offset target, const BodySource *source,
                                  float softening_squared) {
    const Offset r = {source->at.x - target.x, source->at.y - target.y, source->at.z - target.z};
    const float inverse = softened_inverse(r, softening_squared);
    const float depth = source->mass * inverse;
    far_add_along(pull, depth * (inverse * inverse), r);
    pull->depth += depth;
}

// Plummer's potential to second order. With R the softened distance, w = r / R^2, q = 3 Q w and
// t = tr Q / 2:
//   -potential   = (M + w.q / 2 - t / R^2) / R
//   acceleration = (M + 5 w.q / 2 - 3 t / R^2) w / R - q / R^3
KERNEL_FUNCTION void far_add_cell(FarPull *pull, Offset target, const CellSource *source,
                                  float softening_squared) {
    const Multipole *cell = &source->multipole;
    const Offset r = {source->at.x - target.x, source->at.y - target.y, source->at.z - target.z};
    const float inverse = softened_inverse(r, softening_squared);
    const float squared = inverse * inverse;
    const Offset w = {r.x * squared, r.y * squared, r.z * squared};
    const Offset q = {dot_float(cell->moment[0], cell->moment[3], cell->moment[4], w),
                      dot_float(cell->moment[3], cell->moment[1], cell->moment[5], w),
                      dot_float(cell->moment[4], cell->moment[5], cell->moment[2], w)};
    const float wq = dot_float(q.x, q.y, q.z, w);
    const float binding =
        multiply_add_float(0.5F, wq, multiply_add_float(-cell->half_trace, squared, cell->mass));
    const float pulling = multiply_add_float(
        2.5F, wq, multiply_add_float(-source->three_half_traces, squared, cell->mass));
    far_add_along(pull, pulling * inverse, w);
    far_add_along(pull, -squared * inverse, q);
    pull->depth = multiply_add_float(binding, inverse, pull->depth);
}

// The two parts of a body's pull as one, in the caller's units.
KERNEL_FUNCTION Pull walk_total(const TreeView *tree, Pull close, FarPull far) {
    close.acceleration[0] += far.x;
    close.acceleration[1] += far.y;
    close.acceleration[2] += far.z;
    close.potential -= far.depth;
    return pull_scaled(close, tree->acceleration_unit, tree->potential_unit);
}

KERNEL_FUNCTION void walk_tally(const Walk *walk, const Group *group, int64_t cells,
                                int64_t bodies) {
    const int64_t targets = group->end - group->first;
    atomic_add(&walk->tally->work.cells, targets * cells);
    atomic_add(&walk->tally->work.bodies, targets * (bodies + targets - 1));
}
