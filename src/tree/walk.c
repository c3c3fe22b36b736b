// The plain walk: a thread takes a group through the tree depth first, and applies its sources in
// batches to the group's bodies, which lie side by side in vector lanes.
#include "tree/walk.h"

enum { LANES = 8, BATCH = 128, STACK_NODES = MOST_LEVELS + 2 };

// One vector of targets. Lanes past a group's last body repeat it.
typedef struct {
    float at[3][LANES];
    float far[4][LANES];
    double position[3][LANES];
    double close[4][LANES];
} Targets;

typedef struct {
    const TreeView *tree;
    const Group *group;
    float softening_squared;
    int vector_count;
    int cell_count;
    int body_count;
    Targets vectors[GROUP_BODIES / LANES];
    CellSource cells[BATCH];
    BodySource bodies[BATCH];
} Walker;

static Targets load_targets(const TreeView *tree, const Group *group, int first) {
    Targets targets = {0};
    for (int i = 0; i < LANES; i++) {
        const PointMass *point = &tree->points[lesser_integer(first + i, group->end - 1)];
        const Offset at = group_offset(group, point->position);
        targets.at[0][i] = at.x;
        targets.at[1][i] = at.y;
        targets.at[2][i] = at.z;
        for (int axis = 0; axis < 3; axis++) {
            targets.position[axis][i] = point->position[axis];
        }
    }
    return targets;
}

static inline Offset target_at(const Targets *targets, int i) {
    return (Offset){targets->at[0][i], targets->at[1][i], targets->at[2][i]};
}

static inline FarPull far_pull(const Targets *targets, int i) {
    return (FarPull){targets->far[0][i], targets->far[1][i], targets->far[2][i],
                     targets->far[3][i]};
}

static inline void set_far_pull(Targets *targets, int i, FarPull pull) {
    targets->far[0][i] = pull.x;
    targets->far[1][i] = pull.y;
    targets->far[2][i] = pull.z;
    targets->far[3][i] = pull.depth;
}

static inline Pull close_pull(const Targets *targets, int i) {
    return (Pull){{targets->close[0][i], targets->close[1][i], targets->close[2][i]},
                  targets->close[3][i]};
}

// The loops over lanes are kept rolled, or gcc unrolls them before it would vectorise them.
static void apply_batch(Targets *restrict targets, const Walker *walker) {
    for (int source = 0; source < walker->cell_count; source++) {
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            FarPull pull = far_pull(targets, i);
            far_add_cell(&pull, target_at(targets, i), &walker->cells[source],
                         walker->softening_squared);
            set_far_pull(targets, i, pull);
        }
    }
    for (int source = 0; source < walker->body_count; source++) {
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            FarPull pull = far_pull(targets, i);
            far_add_body(&pull, target_at(targets, i), &walker->bodies[source],
                         walker->softening_squared);
            set_far_pull(targets, i, pull);
        }
    }
}

static void apply_sources(Walker *walker) {
    for (int vector = 0; vector < walker->vector_count; vector++) {
        apply_batch(&walker->vectors[vector], walker);
    }
    walker->cell_count = 0;
    walker->body_count = 0;
}

static void apply_close_body(Walker *walker, int body) {
    const PointMass source = walker->tree->points[body];
    const double softening_squared = walker->tree->softening_squared;
    for (int vector = 0; vector < walker->vector_count; vector++) {
        Targets *targets = &walker->vectors[vector];
        const int self = body - walker->group->first - vector * LANES;
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            Pull pull = close_pull(targets, i);
            pull_add_pair(&pull, source.position[0] - targets->position[0][i],
                          source.position[1] - targets->position[1][i],
                          source.position[2] - targets->position[2][i], i == self ? 0 : source.mass,
                          softening_squared);
            targets->close[0][i] = pull.acceleration[0];
            targets->close[1][i] = pull.acceleration[1];
            targets->close[2][i] = pull.acceleration[2];
            targets->close[3][i] = pull.potential;
        }
    }
}

static void add_leaf(Walker *walker, const Node *leaf) {
    for (int body = leaf->first; body < leaf->end; body++) {
        const BodySource source = body_source(walker->tree, walker->group, body);
        if (group_is_close(walker->group, source.at, walker->softening_squared)) {
            apply_close_body(walker, body);
        } else {
            walker->bodies[walker->body_count++] = source;
        }
    }
}

static void apply_tree(Walker *walker, const Walk *walk) {
    const TreeView *tree = walker->tree;
    int stack[STACK_NODES] = {tree->root};
    int64_t cells = 0;
    int64_t bodies = 0;
    for (int height = 1; height > 0;) {
        const int index = stack[--height];
        const Node *node = &tree->nodes[index];
        const Verdict verdict = group_judge(walker->group, node, walker->softening_squared);
        if (verdict == NODE_ACCEPT) {
            walker->cells[walker->cell_count++] = cell_source(tree, walker->group, index);
            cells++;
        } else if (verdict == NODE_OPEN_LEAF) {
            add_leaf(walker, node);
            bodies += node->end - node->first;
        } else if (verdict == NODE_OPEN) {
            if (height + 2 > STACK_NODES) {
                atomic_add(&walk->tally->overflows, 1);
                return;
            }
            stack[height++] = 2 * node->children + 1;
            stack[height++] = 2 * node->children;
        }
        if (height == 0 || walker->cell_count == BATCH ||
            walker->body_count + LEAF_BODIES > BATCH) {
            apply_sources(walker);
        }
    }
    walk_tally(walk, walker->group, cells, bodies);
}

static void walk_group(const Walk *walk, const Group *group) {
    const TreeView *tree = &walk->tree;
    const int count = group->end - group->first;
    Walker walker = {tree, group, (float)tree->softening_squared, (int)divide_up(count, LANES)};
    for (int vector = 0; vector < walker.vector_count; vector++) {
        walker.vectors[vector] = load_targets(tree, group, group->first + vector * LANES);
    }
    for (int body = group->first; body < group->end; body++) {
        apply_close_body(&walker, body);
    }
    apply_tree(&walker, walk);
    for (int i = 0; i < count; i++) {
        const Targets *targets = &walker.vectors[i / LANES];
        walk->pulls[tree->origin[group->first + i]] =
            walk_total(tree, close_pull(targets, i % LANES), far_pull(targets, i % LANES));
    }
}

void tree_walk_cpu(int64_t groups, const Walk *walk) {
#pragma omp parallel for schedule(dynamic) if (groups > 1)
    for (int64_t i = 0; i < groups; i++) {
        if (walk->groups[i].end > walk->groups[i].first) {
            walk_group(walk, &walk->groups[i]);
        }
    }
}
