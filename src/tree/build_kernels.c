// Leaves and groups are cut from the sorted keys, each boundary by itself. The nodes then grow from
// the leaves in one pass, with no locks and no waiting.
#include "tree/build_kernels.h"

#include "core/kernel.h"

#include <float.h>

KERNEL_FUNCTION void survey_bodies(const Survey *survey, int64_t item) {
    double lower[3] = {INFINITY, INFINITY, INFINITY};
    double upper[3] = {-INFINITY, -INFINITY, -INFINITY};
    double mass = 0;
    bool any_unsound = false;
    bool any_new = false;
    for (int64_t i = item; i < survey->count; i += survey->stride) {
        const Body body = survey->bodies[i];
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            lower[axis] = lesser(lower[axis], body.point.position[axis]);
            upper[axis] = greater(upper[axis], body.point.position[axis]);
        }
        mass = greater(mass, body.point.mass);
        any_unsound |= !point_is_sound(&body.point);
        any_new |= body.last_pull == 0;
    }
    Extremes *extremes = survey->extremes;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        atomic_raise(&extremes->upper[axis], ordered_bits(upper[axis]));
        atomic_raise(&extremes->minus_lower[axis], ordered_bits(-lower[axis]));
    }
    atomic_raise_magnitude(&extremes->mass, mass);
    atomic_raise(&extremes->any_unsound, any_unsound);
    atomic_raise(&extremes->any_new, any_new);
}
ITEM_KERNEL(tree_survey, Survey, survey_bodies)

// Moves bit k of 21 to bit 3 k.
KERNEL_FUNCTION uint64_t spread_bits(uint64_t bits) {
    bits = (bits | bits << 32) & 0x001f00000000ffffULL;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffULL;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fULL;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3ULL;
    return (bits | bits << 2) & 0x1249249249249249ULL;
}

KERNEL_FUNCTION void make_key(const Build *build, int64_t body) {
    const PointMass point = build->bodies[body].point;
    uint64_t key = 0;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double along = (point.position[axis] - build->corner[axis]) * build->keys_per_length;
        key = key << 1 | spread_bits((uint32_t)lesser(along, (1 << KEY_BITS_PER_AXIS) - 1));
    }
    build->unsorted_keys[body] = key;
    build->unsorted_places[body] = (uint32_t)body;
}
ITEM_KERNEL(tree_make_keys, Build, make_key)

// The sort leaves bodies with one key in the order they came in. This is the place by id.
KERNEL_FUNCTION int place_among_ties(const Build *build, int sorted, int64_t id) {
    const uint64_t key = build->keys[sorted];
    int place = sorted;
    for (int other = sorted - 1; other >= 0 && build->keys[other] == key; other--) {
        place -= build->bodies[build->places[other]].id > id;
    }
    for (int other = sorted + 1; other < build->count && build->keys[other] == key; other++) {
        place += build->bodies[build->places[other]].id < id;
    }
    return place;
}

KERNEL_FUNCTION void gather_body(const Build *build, int64_t sorted) {
    const uint32_t origin = build->places[sorted];
    Body body = build->bodies[origin];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        body.point.position[axis] *= build->length_scale;
    }
    body.point.mass *= build->mass_scale;
    const int place = place_among_ties(build, (int)sorted, body.id);
    const double last_pull = body.last_pull / build->tree.acceleration_unit;
    build->tree.points[place] = body.point;
    build->tree.origin[place] = origin;
    build->last_pulls[place] = body.last_pull == 0 ? 0 : (float)greater(last_pull, FLT_MIN);
}
ITEM_KERNEL(tree_gather, Build, gather_body)

// How high in the tree a body parts from the one before it. A node is a run of bodies whose inner
// gaps are all lower than those at its ends, and it splits at the highest.
KERNEL_FUNCTION uint64_t gap_before(const Build *build, int place) {
    if (place == 0 || place == build->count) {
        return UINT64_MAX;
    }
    const uint64_t difference = build->keys[place - 1] ^ build->keys[place];
    return difference ? difference + (1ULL << 32) : (uint64_t)((place - 1) ^ place);
}

KERNEL_FUNCTION void mark_start(const Build *build, int64_t place) {
    const uint64_t gap = gap_before(build, (int)place);
    if (gap == UINT64_MAX) {
        build->starts[place] = 1 + ONE_GROUP;
        return;
    }
    // The node that splits here, as far as its size matters.
    int first = (int)place - 1;
    int end = (int)place + 1;
    while (end - first <= GROUP_BODIES && gap_before(build, first) < gap) {
        first--;
    }
    while (end - first <= GROUP_BODIES && gap_before(build, end) < gap) {
        end++;
    }
    build->starts[place] = (end - first > LEAF_BODIES) + (end - first > GROUP_BODIES) * ONE_GROUP;
}
ITEM_KERNEL(tree_mark_starts, Build, mark_start)

KERNEL_FUNCTION void list_start(const Build *build, int64_t place) {
    const int64_t before = build->starts[place];
    const int64_t here = place < build->count ? build->starts[place + 1] - before : 1 + ONE_GROUP;
    if (here > 0) {
        build->leaf_first[before % ONE_GROUP] = (int32_t)place;
    }
    if (here > ONE_GROUP) {
        build->group_first[before / ONE_GROUP] = (int32_t)place;
    }
}
ITEM_KERNEL(tree_list_starts, Build, list_start)

// Climbs from a leaf. Of two children, the one that is finished last goes on to sum their parent.
// The pair that parts before leaf k is pair k - 1.
KERNEL_FUNCTION void sum_nodes(const Build *build, int64_t leaf) {
    const TreeView *tree = &build->tree;
    int first = build->leaf_first[leaf];
    int end = build->leaf_first[leaf + 1];
    int children = NO_CHILDREN;
    Moments moments = moments_of_leaf(tree->points + first, end - first);
    for (;;) {
        const bool is_root = end - first == build->count;
        const bool is_right = gap_before(build, first) < gap_before(build, end);
        const int pair = (int)(build->starts[is_right ? first : end] % ONE_GROUP) - 1;
        const int index = is_root ? tree->root : 2 * pair + is_right;
        tree->nodes[index] = moments_node(&moments, first, end, children);
        tree->multipoles[index] = moments_multipole(&moments);
        build->moments[index] = moments;
        if (is_root || atomic_arrive(&build->arrivals[pair]) == 0) {
            return;
        }
        moments = moments_of_pair(&build->moments[2 * pair], &build->moments[2 * pair + 1]);
        first = tree->nodes[2 * pair].first;
        end = tree->nodes[2 * pair + 1].end;
        children = pair;
    }
}
ITEM_KERNEL(tree_sum_nodes, Build, sum_nodes)

// Where pulls cancel, as at the centre of a lattice, a relative error would open every node. No
// pull counts as weaker than a hundredth of the whole system's at its edge.
KERNEL_FUNCTION double least_pull(const TreeView *tree) {
    const double radius_squared = tree->nodes[tree->root].radius_squared;
    const double softened = greater(radius_squared + tree->softening_squared, FLT_MIN);
    const double at_edge = tree->multipoles[tree->root].mass * sqrt(radius_squared / softened);
    return greater(0.01 * at_edge / softened, FLT_MIN);
}

KERNEL_FUNCTION double weakest_pull(const Grouping *grouping, int first, int end) {
    const TreeView *tree = &grouping->tree;
    double weakest = INFINITY;
    for (int body = first; body < end; body++) {
        double pull = grouping->last_pulls[body];
        if (pull == 0 && !grouping->estimating) {
            pull =
                pull_magnitude(&grouping->estimates[tree->origin[body]]) / tree->acceleration_unit;
        }
        weakest = lesser(pull, weakest);
    }
    return weakest;
}

KERNEL_FUNCTION void fit_box(Group *group, const PointMass *points) {
    double lower[3] = {INFINITY, INFINITY, INFINITY};
    double upper[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int body = group->first; body < group->end; body++) {
        const PointMass point = points[body];
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            lower[axis] = lesser(lower[axis], point.position[axis]);
            upper[axis] = greater(upper[axis], point.position[axis]);
        }
    }
    double longest = 0;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        group->centre[axis] = 0.5 * (lower[axis] + upper[axis]);
        group->half_side[axis] = (float)(0.5 * (upper[axis] - lower[axis]));
        longest = greater(longest, upper[axis] - lower[axis]);
    }
    // Beyond this a float keeps 17 bits of a distance, and its inverse cube does not overflow.
    const double close = greater(0x1p-9 * longest, 0x1p-36);
    group->close_squared = (float)(close * close);
}

KERNEL_FUNCTION void make_group(const Grouping *grouping, int64_t item) {
    const int64_t number = grouping->share.first + item * grouping->share.stride;
    Group group;
    group.first = grouping->group_first[number];
    group.end = grouping->group_first[number + 1];
    fit_box(&group, grouping->tree.points);
    group.radius_factor = (float)(4 / (grouping->opening_angle * grouping->opening_angle));
    const double weakest = weakest_pull(grouping, group.first, group.end);
    if (grouping->estimating) {
        group.reach_factor = 0;
        group.end = weakest == 0 ? group.end : group.first;
    } else {
        const double allowed = grouping->cell_error * greater(weakest, least_pull(&grouping->tree));
        group.reach_factor = (float)reach_squared(1 / allowed);
    }
    grouping->groups[item] = group;
}
ITEM_KERNEL(tree_make_groups, Grouping, make_group)
