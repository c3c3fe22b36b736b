#include "tree/tree.h"

#include "core/device.h"
#include "core/memory.h"
#include "tree/build_kernels.h"
#include "tree/walk.h"

#include <stdlib.h>

enum { SURVEY_BODIES_PER_ITEM = 16, SURVEY_MOST_ITEMS = 1 << 16 };

typedef enum {
    BUFFER_EXTREMES,
    BUFFER_UNSORTED_KEYS,
    BUFFER_UNSORTED_PLACES,
    BUFFER_KEYS,
    BUFFER_PLACES,
    BUFFER_POINTS,
    BUFFER_LAST_PULLS,
    BUFFER_LEAF_FIRST,
    BUFFER_GROUP_FIRST,
    BUFFER_ARRIVALS,
    BUFFER_MOMENTS,
    BUFFER_NODES,
    BUFFER_MULTIPOLES,
    BUFFER_GROUPS,
    BUFFER_TALLY,
    BUFFER_COUNT,
} BufferName;

struct Tree {
    GravityLaw law;
    TreeAccuracy accuracy;
    DeviceBuffer buffers[BUFFER_COUNT];
};

Tree *tree_create(GravityLaw law, TreeAccuracy accuracy) {
    Tree *tree = host_allocate(1, sizeof *tree);
    *tree = (Tree){.law = law, .accuracy = accuracy};
    return tree;
}

void tree_destroy(Tree *tree) {
    for (int i = 0; i < BUFFER_COUNT; i++) {
        device_buffer_release(&tree->buffers[i]);
    }
    free(tree);
}

static void *reserve(Tree *tree, BufferName name, int64_t count, size_t size) {
    return device_reserve(&tree->buffers[name], count, size);
}

static void *reserve_zeroed(Tree *tree, BufferName name, int64_t count, size_t size) {
    void *memory = reserve(tree, name, count, size);
    device_fill(memory, 0, count, size);
    return memory;
}

static Extremes find_extremes(Tree *tree, const Body *bodies, int64_t count) {
    Extremes extremes;
    const Survey survey = {
        bodies, count, lesser_integer(divide_up(count, SURVEY_BODIES_PER_ITEM), SURVEY_MOST_ITEMS),
        reserve_zeroed(tree, BUFFER_EXTREMES, 1, sizeof extremes)};
    tree_survey(survey.stride, &survey);
    device_download(&extremes, survey.extremes, 1, sizeof extremes);
    return extremes;
}

// The power of two that takes a size into [1/2, 1), or 1 for no size. Scaling by it rounds nothing.
static double normalising_scale(double size) {
    int exponent;
    frexp(size, &exponent);
    return ldexp(1, -exponent);
}

static void fit_cube(Build *build, GravityLaw law, const Extremes *extremes) {
    double side = 0;
    for (int axis = 0; axis < 3; axis++) {
        build->corner[axis] = -ordered_value(extremes->minus_lower[axis]);
        side = greater(side, ordered_value(extremes->upper[axis]) - build->corner[axis]);
    }
    build->keys_per_length = side > 0 ? (1 << KEY_BITS_PER_AXIS) / side : 0;
    build->length_scale = CUBE_LENGTH * normalising_scale(greater(side, law.softening));
    build->mass_scale = normalising_scale(bits_to_double(extremes->mass));
    const double softening = law.softening * build->length_scale;
    build->tree.softening_squared = softening * softening;
    build->tree.potential_unit = law.constant / build->mass_scale * build->length_scale;
    build->tree.acceleration_unit = build->tree.potential_unit * build->length_scale;
}

static void sort_bodies(Tree *tree, Build *build) {
    const int64_t count = build->count;
    build->unsorted_keys = reserve(tree, BUFFER_UNSORTED_KEYS, count + 1, sizeof(uint64_t));
    build->unsorted_places = reserve(tree, BUFFER_UNSORTED_PLACES, count, sizeof(uint32_t));
    build->keys = reserve(tree, BUFFER_KEYS, count, sizeof(uint64_t));
    build->places = reserve(tree, BUFFER_PLACES, count, sizeof(uint32_t));
    build->last_pulls = reserve(tree, BUFFER_LAST_PULLS, count, sizeof(float));
    build->tree.points = reserve(tree, BUFFER_POINTS, count, sizeof(PointMass));
    tree_make_keys(count, build);
    device_sort(build->keys, build->places, build->unsorted_keys, build->unsorted_places, count,
                KEY_BITS);
    // The sort's inputs are spent, and their memory serves again.
    build->tree.origin = build->unsorted_places;
    build->starts = (int64_t *)build->unsorted_keys;
    tree_gather(count, build);
}

// Returns the number of groups.
static int64_t grow_nodes(Tree *tree, Build *build) {
    const int64_t places = build->count + 1;
    tree_mark_starts(places, build);
    device_scan(build->starts, build->starts, places);
    const int64_t totals = device_read_integer(build->starts + build->count);
    const int64_t leaves = totals % ONE_GROUP;
    const int64_t groups = totals / ONE_GROUP;
    const int64_t nodes = 2 * leaves - 1;
    build->leaf_first = reserve(tree, BUFFER_LEAF_FIRST, leaves + 1, sizeof(int32_t));
    build->group_first = reserve(tree, BUFFER_GROUP_FIRST, groups + 1, sizeof(int32_t));
    build->arrivals = reserve_zeroed(tree, BUFFER_ARRIVALS, leaves, sizeof(int32_t));
    build->moments = reserve(tree, BUFFER_MOMENTS, nodes, sizeof(Moments));
    build->tree.nodes = reserve(tree, BUFFER_NODES, nodes, sizeof(Node));
    build->tree.multipoles = reserve(tree, BUFFER_MULTIPOLES, nodes, sizeof(Multipole));
    build->tree.root = (int32_t)(nodes - 1);
    tree_list_starts(places, build);
    tree_sum_nodes(leaves, build);
    return groups;
}

static TreeWork walk_groups(Tree *tree, const Grouping *grouping, int64_t groups, Pull *pulls) {
    WalkTally tally;
    const Walk walk = {grouping->tree, grouping->groups, pulls,
                       reserve_zeroed(tree, BUFFER_TALLY, 1, sizeof tally)};
    tree_make_groups(groups, grouping);
    if (device_is_gpu()) {
        tree_walk_gpu(groups, &walk);
    } else {
        tree_walk_cpu(groups, &walk);
    }
    device_download(&tally, walk.tally, 1, sizeof tally);
    if (tally.overflows > 0) {
        fail_alone("the gravity tree is deeper than the stack of its walk");
    }
    return tally.work;
}

// The error that one cell may add, for an rms error of at most `tolerance` in the sum. A tighter
// rule uses more cells, and so does a larger system until it is smooth. The powers and the factor
// are fitted to the worst of the systems in docs/gravity.md.
static double cell_error(double tolerance, int64_t count) {
    const double bodies = lesser(greater((double)count, 4e3), 1e6);
    return 2400 * pow(tolerance, 5.0 / 3) / cbrt(bodies);
}

TreeWork tree_accelerate(Tree *tree, const Body *bodies, int64_t count, Share share, Pull *pulls) {
    if (count == 0) {
        return (TreeWork){0, 0};
    }
    const Extremes extremes = find_extremes(tree, bodies, count);
    if (extremes.any_unsound) {
        device_fill(pulls, 0xff, count, sizeof *pulls);
        return (TreeWork){0, 0};
    }
    Build build = {.bodies = bodies, .count = (int)count};
    fit_cube(&build, tree->law, &extremes);
    sort_bodies(tree, &build);
    const int64_t groups = share_count(share, grow_nodes(tree, &build));

    Grouping grouping = {
        .tree = build.tree,
        .group_first = build.group_first,
        .last_pulls = build.last_pulls,
        .share = share,
        .opening_angle = tree->accuracy.opening_angle,
        .cell_error = cell_error(tree->accuracy.tolerance, count),
        .estimating = extremes.any_new,
        .estimates = pulls,
        .groups = reserve(tree, BUFFER_GROUPS, groups, sizeof(Group)),
    };
    if (grouping.estimating) {
        walk_groups(tree, &grouping, groups, pulls);
        grouping.estimating = false;
    }
    return walk_groups(tree, &grouping, groups, pulls);
}
