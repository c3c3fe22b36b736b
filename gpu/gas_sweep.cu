// The gas step in one pass: the state is read once and written once, and each slope and flux is
// worked out once. A block marches a patch of columns up z, a thread to a column. Neighbours in z
// stay in registers, x faces pass by warp shuffles, and y faces through shared memory. The patch's
// outermost threads only predict, for their neighbours' sake.
#include "gpu/launch.cuh"

#include <cuda_pipeline.h>

extern "C" {
#include "gas/step.h"
}

namespace {

static_assert(SWEEP_COLUMNS == WARP - 2, "a warp is a row, with a ghost at each end");
constexpr int PITCH = WARP + 2;

struct Sweep {
    GasStep step;
    Box box;
    int patches[2];
    int planes; // for each block; whole tiles
};

template <int ROWS> struct Shared {
    static_assert(2 * ROWS <= WARP, "one warp brings both sides");
    static constexpr int THREADS = WARP * ROWS;
    static constexpr int PLANE = PITCH * (ROWS + 2);
    // A ring of planes, which arrive as conserved variables and are turned primitive in place.
    double planes[3][GAS_VARIABLES * PLANE];
    // A thread's upper y state, which the thread above replaces by the flux between them.
    double y_face[GAS_VARIABLES * THREADS];
    // These two are private to a thread, and only spare its registers.
    double in_plane[GAS_VARIABLES * THREADS];
    double tallies[CELL_TALLIES * THREADS];
};

// A column of cells that a thread brings into the planes.
struct Feed {
    int slot;      // in a plane; negative for none
    int64_t index; // in the field, within a plane of it
};

__device__ __forceinline__ int clamp_to_layout(const Layout &layout, int axis, int index) {
    const int lowest = layout.box.lower[axis];
    const int highest = layout.box.upper[axis] - 1;
    return index < lowest ? lowest : index > highest ? highest : index;
}

// Clamping keeps a patch that overhangs inside the field, and makes a cell its own neighbour on an
// unused axis.
__device__ __forceinline__ Feed feed_at(const Layout &layout, const int corner[2], int lane,
                                        int row) {
    const int cell[3] = {clamp_to_layout(layout, 0, corner[0] + lane),
                         clamp_to_layout(layout, 1, corner[1] + row), layout.box.lower[2]};
    return {(row + 1) * PITCH + lane + 1, layout_index(&layout, cell)};
}

// The rows below and above the patch are brought by its two ghost rows, which have time to spare,
// and both its sides by the second row.
template <int ROWS>
__device__ __forceinline__ Feed rim_feed(const Layout &layout, const int corner[2], int lane,
                                         int row) {
    if (row == 0 || row == ROWS - 1) {
        return feed_at(layout, corner, lane, row == 0 ? -1 : ROWS);
    }
    if (row == 1 && lane < 2 * ROWS) {
        return feed_at(layout, corner, lane % 2 ? WARP : -1, lane / 2);
    }
    return {-1, 0};
}

__device__ __forceinline__ int64_t plane_offset(const Layout &layout, int k) {
    return (clamp_to_layout(layout, 2, k) - layout.box.lower[2]) * layout.stride[2];
}

template <int PLANE>
__device__ __forceinline__ void fetch(double *plane, const GasField &field, Feed feed, int k) {
    if (feed.slot >= 0) {
        const double *from = field.values + plane_offset(field.layout, k) + feed.index;
        UNROLL
        for (int v = 0; v < GAS_VARIABLES; v++) {
            __pipeline_memcpy_async(&plane[v * PLANE + feed.slot], from + v * field.layout.size,
                                    sizeof(double));
        }
    }
}

template <int PLANE>
__device__ __forceinline__ GasVector convert(double *plane, int slot, const GasLaw *law) {
    const GasVector primitive = primitive_of(gas_load(plane, PLANE, slot), law);
    gas_store(plane, PLANE, slot, primitive);
    return primitive;
}

// Takes a cell from its fluxes to memory, and returns its signal rate.
template <bool SOURCES, int THREADS>
__device__ __forceinline__ double finish(const GasStep &step, const int cell[3], int64_t index,
                                         GasVector old, GasVector state, double *tallies) {
    Outcome outcome = SOURCES && step.pulled
                          ? outcome_with_pull(old, state, pull_at(&step.pull, cell), step.dt)
                          : outcome_of(state);
    if (!outcome_is_physical(outcome)) {
        mark_cell(&step, index, 1);
        return 0;
    }
    if (SOURCES) {
        outcome = settle(&step, outcome);
        UNROLL
        for (int tally = 0; tally < CELL_TALLIES; tally++) {
            if (tally < TALLY_FLOORED_MASS || step.limits.any) {
                tallies[tally * THREADS] += outcome.tally[tally];
            }
        }
    }
    gas_store(step.next, step.old.layout.size, index, outcome.state);
    return signal_rate(outcome.state, outcome.thermal, &step.old.law);
}

template <int THREADS>
__device__ __forceinline__ void flush_tallies(const GasStep &step, double *tallies) {
#pragma unroll 1
    for (int tally = 0; tally < CELL_TALLIES; tally++) {
        exact_sum_add(&step.tallies[tally], tallies[tally * THREADS]);
        tallies[tally * THREADS] = 0;
    }
}

// FULL is false for gas with no sources and no open face, whose kernel is the leaner for it.
template <int ROWS, bool FULL>
__global__ void __launch_bounds__(WARP *ROWS, 1) gas_sweep(const __grid_constant__ Sweep sweep) {
    constexpr int THREADS = Shared<ROWS>::THREADS;
    constexpr int PLANE = Shared<ROWS>::PLANE;
    Shared<ROWS> &shared = *reinterpret_cast<Shared<ROWS> *>(block_memory);
    const GasStep &step = sweep.step;
    const GasLaw *law = &step.old.law;
    const Layout &layout = step.old.layout;
    const Box &box = sweep.box;

    const int thread = static_cast<int>(threadIdx.x);
    const int lane = thread % WARP;
    const int row = thread / WARP;
    const int line = static_cast<int>(blockIdx.x) / sweep.patches[0];
    const int corner[2] = {box.lower[0] +
                               static_cast<int>(blockIdx.x) % sweep.patches[0] * SWEEP_COLUMNS - 1,
                           box.lower[1] + line % sweep.patches[1] * (ROWS - 2) - 1};
    const int first = box.lower[2] + line / sweep.patches[1] * sweep.planes;
    const int end = first + sweep.planes < box.upper[2] ? first + sweep.planes : box.upper[2];
    const int i = corner[0] + lane;
    const int j = corner[1] + row;
    const bool predicts = j <= box.upper[1];
    const bool own_row = row > 0 && row < ROWS - 1 && j < box.upper[1];
    const bool own_lane = lane > 0 && lane < WARP - 1 && i < box.upper[0];
    const bool own_column = own_row && own_lane;

    const Feed own = feed_at(layout, corner, lane, row);
    const Feed rim = rim_feed<ROWS>(layout, corner, lane, row);
    double *below = shared.planes[0];
    double *here = shared.planes[1];
    double *above = shared.planes[2];
    fetch<PLANE>(below, step.old, own, first - 2);
    fetch<PLANE>(here, step.old, own, first - 1);
    fetch<PLANE>(here, step.old, rim, first - 1);
    fetch<PLANE>(above, step.old, own, first);
    fetch<PLANE>(above, step.old, rim, first);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    convert<PLANE>(below, own.slot, law);
    convert<PLANE>(here, own.slot, law);
    if (rim.slot >= 0) {
        convert<PLANE>(here, rim.slot, law);
    }
    for (int tally = 0; FULL && tally < CELL_TALLIES; tally++) {
        shared.tallies[tally * THREADS + thread] = 0;
    }
    __syncthreads();

    GasVector upper_z = {};
    GasVector flux_z = {};
    double fastest = 0;
    int tile_end = first + step.grid.tile[2];
    for (int k = first - 1; k <= end; k++) {
        const bool own_plane = k >= first && k < end;
        __pipeline_wait_prior(0);
        if (rim.slot >= 0) {
            convert<PLANE>(above, rim.slot, law);
        }
        Neighbours around;
        around.above[2] = convert<PLANE>(above, own.slot, law);
        around.below[2] = gas_load(below, PLANE, own.slot);
        // Other threads last read the lowest plane before the barriers of the turn before.
        if (k < end) {
            fetch<PLANE>(below, step.old, own, k + 2);
            fetch<PLANE>(below, step.old, rim, k + 2);
            __pipeline_commit();
        }

        GasVector lower_y = {};
        GasVector change_x = {};
        if (predicts) {
            around.below[0] = gas_load(here, PLANE, own.slot - 1);
            around.above[0] = gas_load(here, PLANE, own.slot + 1);
            around.below[1] = gas_load(here, PLANE, own.slot - PITCH);
            around.above[1] = gas_load(here, PLANE, own.slot + PITCH);
            Profile profile = predict(gas_load(here, PLANE, own.slot), around, step.courant, law);
            if (FULL && step.pulled) {
                const int cell[3] = {clamp_to_layout(layout, 0, i), clamp_to_layout(layout, 1, j),
                                     clamp_to_layout(layout, 2, k)};
                profile = accelerate(profile, pull_at(&step.pull, cell), 0.5 * step.dt);
            }
            gas_store(shared.y_face, THREADS, thread, face_state(profile, 1, 1));
            lower_y = face_state(profile, 1, -1);

            if (own_row && own_plane) {
                GasVector neighbour = face_state(profile, 0, 1);
                UNROLL
                for (double &value : neighbour.q) {
                    value = __shfl_up_sync(WHOLE_WARP, value, 1);
                }
                GasVector flux = face_flux(neighbour, face_state(profile, 0, -1), 0, law);
                flux = FULL ? cross(&step, flux, 0, i, lane > 0 && i <= box.upper[0]) : flux;
                UNROLL
                for (int v = 0; v < GAS_VARIABLES; v++) {
                    change_x.q[v] = __shfl_down_sync(WHOLE_WARP, flux.q[v], 1) - flux.q[v];
                }
            }

            if (own_row) {
                const GasVector lower_z = face_state(profile, 2, -1);
                const GasVector beneath = k < first ? lower_z : upper_z;
                upper_z = face_state(profile, 2, 1);
                const int64_t index = plane_offset(layout, k - 1) + own.index;
                const GasVector old = gas_load(step.old.values, layout.size, index);
                GasVector flux = face_flux(beneath, lower_z, 2, law);
                flux = FULL ? cross(&step, flux, 2, k, own_column && k >= first) : flux;
                if (own_column && k > first) {
                    GasVector state = gas_load(shared.in_plane, THREADS, thread);
                    UNROLL
                    for (int v = 0; v < GAS_VARIABLES; v++) {
                        state.q[v] = after_fluxes(step.courant, old.q[v], state.q[v],
                                                  flux.q[v] - flux_z.q[v]);
                    }
                    const int cell[3] = {i, j, k - 1};
                    double *tallies = &shared.tallies[thread];
                    fastest = greater(
                        fastest, finish<FULL, THREADS>(step, cell, index, old, state, tallies));
                    if (FULL && (k == tile_end || k == end)) {
                        flush_tallies<THREADS>(step, tallies);
                        tile_end += step.grid.tile[2];
                    }
                }
                flux_z = flux;
            }
        }

        __syncthreads();
        GasVector flux_y = {};
        if (predicts && own_plane && row > 0) {
            flux_y = face_flux(gas_load(shared.y_face, THREADS, thread - WARP), lower_y, 1, law);
            flux_y = FULL ? cross(&step, flux_y, 1, j, own_lane) : flux_y;
            gas_store(shared.y_face, THREADS, thread - WARP, flux_y);
        }
        __syncthreads();
        if (own_row && own_plane) {
            GasVector loss = gas_load(shared.y_face, THREADS, thread);
            UNROLL
            for (int v = 0; v < GAS_VARIABLES; v++) {
                loss.q[v] = loss_in_plane(step.courant, change_x.q[v], loss.q[v] - flux_y.q[v]);
            }
            gas_store(shared.in_plane, THREADS, thread, loss);
        }
        double *const spent = below;
        below = here;
        here = above;
        above = spent;
    }
    atomic_raise_magnitude(step.old.fastest, fastest);
}

// Long marches waste least on their two ghost planes, and short ones fill the last wave of blocks.
int choose_planes(int64_t patches, int depth, int tile, int resident) {
    int best = tile;
    int64_t least = INT64_MAX;
    for (int planes = tile; planes < depth + tile; planes += tile) {
        const int64_t waves = divide_up(patches * divide_up(depth, planes), resident);
        // Half a wave more stands for blocks that finish unevenly.
        const int64_t cost = (2 * waves + 1) * (planes + 3);
        if (cost < least) {
            least = cost;
            best = planes;
        }
    }
    return best;
}

template <int ROWS> void launch_sweep(const GasStep *step, Box box) {
    bool full = has_sources(step);
    for (const auto &faces : step->open_face) {
        full = full || faces[0] != INT32_MIN || faces[1] != INT32_MIN;
    }
    const auto kernel = full ? gas_sweep<ROWS, true> : gas_sweep<ROWS, false>;
    Sweep sweep = {*step,
                   box,
                   {static_cast<int>(divide_up(box_extent(box, 0), SWEEP_COLUMNS)),
                    static_cast<int>(divide_up(box_extent(box, 1), ROWS - 2))}};
    const int64_t patches = static_cast<int64_t>(sweep.patches[0]) * sweep.patches[1];
    sweep.planes = choose_planes(patches, box_extent(box, 2), step->grid.tile[2],
                                 resident_blocks(kernel, WARP * ROWS, sizeof(Shared<ROWS>)));
    launch("gas_sweep", kernel, patches * divide_up(box_extent(box, 2), sweep.planes), WARP * ROWS,
           sweep, sizeof(Shared<ROWS>));
}

} // namespace

// GPUs with less shared memory than the data-centre ones take a narrower patch.
void gas_sweep_gpu(const GasStep *step, Box box) {
    if (sizeof(Shared<SWEEP_ROWS + 2>) <= gpu_properties().sharedMemPerBlockOptin) {
        launch_sweep<SWEEP_ROWS + 2>(step, box);
    } else {
        launch_sweep<6>(step, box);
    }
}
