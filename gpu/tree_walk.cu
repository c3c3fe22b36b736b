// The tuned tree walk. A block is one warp and takes one group. Its lanes judge 32 nodes at a time
// and queue the sources; each full batch of those is staged in shared memory and applied to every
// body of the group. No sum depends on another warp, so scheduling cannot change a bit.
#include "gpu/launch.cuh"

extern "C" {
#include "tree/walk.h"
}

namespace {

// The lanes form rows. Every row holds all the targets, a few in each lane, and takes its own part
// of a batch: a source is read once for several targets, and a small group leaves few lanes idle.
constexpr int MOST_HELD = 4;
constexpr int COLUMNS = GROUP_BODIES / MOST_HELD;
constexpr int ROWS = WARP / COLUMNS;

constexpr int RESIDENT_WARPS = 24; // on a multiprocessor, which leaves a thread 80 registers

// The stack holds pairs of children. Taking 16 pairs can add 16; taking one adds at most one for
// each level below it. So a stack that is nearly full goes one at a time, and cannot overflow.
constexpr int STACK_PAIRS = 320;
constexpr int CROWDED_STACK = STACK_PAIRS - WARP / 2 - MOST_LEVELS;

// A queue has less than a batch left when a round of 32 nodes adds to it.
struct Workspace {
    union {
        CellSource cells[WARP];
        BodySource bodies[WARP];
    } batch;
    int stack[STACK_PAIRS];
    int cell_queue[2 * WARP];
    int body_queue[WARP + WARP * LEAF_BODIES];
};

struct Walker {
    const Walk &walk;
    const Group &group;
    Workspace &shared;
    float softening_squared;
    int held;
    Offset targets[MOST_HELD];
    FarPull pulls[MOST_HELD];
};

__device__ __forceinline__ int lane() {
    return static_cast<int>(threadIdx.x);
}

// Appends the values of the lanes that have one, in lane order. Returns how many there were.
__device__ __forceinline__ int append(int *list, bool has_value, int value) {
    const unsigned voters = __ballot_sync(WHOLE_WARP, has_value);
    if (has_value) {
        list[__popc(voters & ((1U << lane()) - 1))] = value;
    }
    return __popc(voters);
}

// The same for a run of `count` numbers from each lane.
__device__ __forceinline__ int append_runs(int *list, int first, int count) {
    int through = count;
    UNROLL
    for (int step = 1; step < WARP; step *= 2) {
        const int before = __shfl_up_sync(WHOLE_WARP, through, step);
        through += lane() >= step ? before : 0;
    }
    UNROLL
    for (int i = 0; i < LEAF_BODIES; i++) {
        if (i < count) {
            list[through - count + i] = first + i;
        }
    }
    return __shfl_sync(WHOLE_WARP, through, WARP - 1);
}

__device__ __forceinline__ void add_source(FarPull *pull, Offset target, const CellSource *source,
                                           float softening_squared) {
    far_add_cell(pull, target, source, softening_squared);
}

__device__ __forceinline__ void add_source(FarPull *pull, Offset target, const BodySource *source,
                                           float softening_squared) {
    far_add_body(pull, target, source, softening_squared);
}

// The number of targets in a lane is a constant in each copy of the loop.
template <int HELD, typename Source>
__device__ __forceinline__ void apply_batch(Walker &walker, const Source *batch, int count) {
    constexpr int AT_ONCE = sizeof(Source) > sizeof(BodySource) ? 2 : 4;
    const Source *mine = batch + lane() / COLUMNS;
#pragma unroll 1
    for (int first = 0; first < count; first += AT_ONCE * ROWS) {
        UNROLL
        for (int turn = 0; turn < AT_ONCE; turn++) {
            const Source source = mine[first + turn * ROWS];
            UNROLL
            for (int i = 0; i < HELD; i++) {
                add_source(&walker.pulls[i], walker.targets[i], &source, walker.softening_squared);
            }
        }
    }
}

// Pads a batch: it has no mass, and lies outside the cube.
template <typename Source> __device__ __forceinline__ Source no_source() {
    Source source = {};
    source.at.x = 4 * CUBE_LENGTH;
    return source;
}

template <typename Source>
__device__ __forceinline__ void stage_and_apply(Walker &walker, Source *batch, const Source &source,
                                                int count) {
    batch[lane()] = source;
    __syncwarp();
    if (walker.held == 1) {
        apply_batch<1>(walker, batch, count);
    } else if (walker.held == 2) {
        apply_batch<2>(walker, batch, count);
    } else if (walker.held == 3) {
        apply_batch<3>(walker, batch, count);
    } else {
        apply_batch<MOST_HELD>(walker, batch, count);
    }
    __syncwarp();
}

// The sums in double wait in the targets' places in the result, each tended by one lane.
__device__ __forceinline__ void apply_close(const Walker &walker, int first, int end, bool begun) {
    const TreeView &tree = walker.walk.tree;
    for (int target = walker.group.first + lane(); target < walker.group.end; target += WARP) {
        Pull *result = &walker.walk.pulls[tree.origin[target]];
        Pull pull = begun ? *result : Pull{};
        pull_add_range(&pull, tree.points, target, first, end, tree.softening_squared);
        *result = pull;
    }
}

__device__ __forceinline__ void apply_cells(Walker &walker, const int *nodes, int count) {
    const CellSource source = lane() < count
                                  ? cell_source(&walker.walk.tree, &walker.group, nodes[lane()])
                                  : no_source<CellSource>();
    stage_and_apply(walker, walker.shared.batch.cells, source, count);
}

__device__ __forceinline__ void apply_bodies(Walker &walker, const int *bodies, int count) {
    const BodySource source = lane() < count
                                  ? body_source(&walker.walk.tree, &walker.group, bodies[lane()])
                                  : no_source<BodySource>();
    const bool close = group_is_close(&walker.group, source.at, walker.softening_squared);
    for (unsigned left = __ballot_sync(WHOLE_WARP, close); left; left &= left - 1) {
        const int body = bodies[__ffs(static_cast<int>(left)) - 1];
        apply_close(walker, body, body + 1, true);
    }
    stage_and_apply(walker, walker.shared.batch.bodies, close ? no_source<BodySource>() : source,
                    count);
}

__device__ __forceinline__ void apply_tree(Walker &walker) {
    const TreeView &tree = walker.walk.tree;
    Workspace &shared = walker.shared;
    const Node root = tree.nodes[tree.root];
    const bool opens = group_judge(&walker.group, &root, walker.softening_squared) == NODE_OPEN;
    int height = append(shared.stack, opens && lane() == 0, root.children);
    int cells = 0;
    int bodies = 0;
    int cells_applied = 0;
    int bodies_applied = 0;
    __syncwarp();
    while (height > 0) {
        const int taken = height > CROWDED_STACK ? 1 : min(height, WARP / 2);
        height -= taken;
        if (height + 2 * taken > STACK_PAIRS) {
            atomic_add(&walker.walk.tally->overflows, lane() == 0);
            return;
        }
        const bool judges = lane() < 2 * taken;
        const int index = judges ? 2 * shared.stack[height + lane() / 2] + lane() % 2 : tree.root;
        const Node node = tree.nodes[index];
        const Verdict verdict =
            judges ? group_judge(&walker.group, &node, walker.softening_squared) : NODE_SKIP;
        __syncwarp();
        height += append(shared.stack + height, verdict == NODE_OPEN, node.children);
        cells += append(shared.cell_queue + cells, verdict == NODE_ACCEPT, index);
        if (__any_sync(WHOLE_WARP, verdict == NODE_OPEN_LEAF)) {
            bodies += append_runs(shared.body_queue + bodies, node.first,
                                  verdict == NODE_OPEN_LEAF ? node.end - node.first : 0);
        }
        __syncwarp();

        const int least = height > 0 ? WARP : 1;
        while (cells >= least) {
            const int count = min(cells, WARP);
            cells -= count;
            cells_applied += count;
            apply_cells(walker, shared.cell_queue + cells, count);
        }
        while (bodies >= least) {
            const int count = min(bodies, WARP);
            bodies -= count;
            bodies_applied += count;
            apply_bodies(walker, shared.body_queue + bodies, count);
        }
    }
    if (lane() == 0) {
        walk_tally(&walker.walk, &walker.group, cells_applied, bodies_applied);
    }
}

// Adds up the rows. A target's total is stored by the lane that tends its close part.
__device__ __forceinline__ void store_pulls(const Walker &walker) {
    const TreeView &tree = walker.walk.tree;
    UNROLL
    for (int i = 0; i < MOST_HELD; i++) {
        FarPull far = walker.pulls[i];
        UNROLL
        for (int step = COLUMNS; step < WARP; step *= 2) {
            far.x += __shfl_xor_sync(WHOLE_WARP, far.x, step);
            far.y += __shfl_xor_sync(WHOLE_WARP, far.y, step);
            far.z += __shfl_xor_sync(WHOLE_WARP, far.z, step);
            far.depth += __shfl_xor_sync(WHOLE_WARP, far.depth, step);
        }
        const int target = walker.group.first + i * COLUMNS + lane() % COLUMNS;
        if (lane() / COLUMNS == i % ROWS && target < walker.group.end) {
            Pull *result = &walker.walk.pulls[tree.origin[target]];
            *result = walk_total(&tree, *result, far);
        }
    }
}

__global__ void __launch_bounds__(WARP, RESIDENT_WARPS)
    walk_kernel(const __grid_constant__ Walk walk) {
    const Group group = walk.groups[blockIdx.x];
    if (group.end == group.first) {
        return;
    }
    Walker walker = {walk, group, *reinterpret_cast<Workspace *>(block_memory),
                     static_cast<float>(walk.tree.softening_squared),
                     (group.end - group.first + COLUMNS - 1) / COLUMNS};
    apply_close(walker, group.first, group.end, false);
    UNROLL
    for (int i = 0; i < MOST_HELD; i++) {
        const int target = min(group.first + i * COLUMNS + lane() % COLUMNS, group.end - 1);
        walker.targets[i] = group_offset(&group, walk.tree.points[target].position);
    }
    apply_tree(walker);
    store_pulls(walker);
}

} // namespace

void tree_walk_gpu(int64_t groups, const Walk *walk) {
    launch("tree_walk", walk_kernel, groups, WARP, *walk, sizeof(Workspace));
}
