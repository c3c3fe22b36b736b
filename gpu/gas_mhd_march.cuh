// The GPU's driver of the magnetised step: one pass, in which a block marches a patch of columns up
// z. As in the gas's (gas_march.cuh), the outermost threads work only for their neighbours. A turn,
// for plane k, has three stages with a barrier between them:
//
// 1. Each thread predicts its cell, and solves its lower z and x faces and the edge between them.
// 2. It solves its lower y face and that face's two edges, and hands them to the row below.
// 3. The cell in plane k - 1 now has all its faces and edges, and is finished. The one in plane k
//    adds up what it knows so far.
//
// The sums are taken in the order of sweep_border(), which gives the same bits.
#pragma once

#include "gpu/gas_gravity.cuh"
#include "gpu/gas_mhd_planes.cuh"
#include "gpu/gas_patches.cuh"

struct MhdSweep {
    MhdStep step;
    Box box;
    int across; // patches in x and y
    int along;
    int planes; // that a block takes
};

__device__ __forceinline__ double from_lane_below(double value) {
    return __shfl_up_sync(WHOLE_WARP, value, 1);
}

__device__ __forceinline__ double from_lane_above(double value) {
    return __shfl_down_sync(WHOLE_WARP, value, 1);
}

__device__ __forceinline__ EdgePart part_from_lane_below(EdgePart part) {
    return {from_lane_below(part.flux), from_lane_below(part.extrapolated),
            from_lane_below(part.lean)};
}

__device__ __forceinline__ MhdSide side_from_lane_below(MhdSide side) {
    double words[SIDE_WORDS];
    side_store(words, 1, 0, side);
    UNROLL
    for (double &word : words) {
        word = from_lane_below(word);
    }
    return side_load(words, 1, 0);
}

// What a thread remembers of its lower x or y face in the plane beneath.
struct FaceBeneath {
    EdgePart part; // for the edges along z
    double field;  // the mean z component
    double edge;   // the lower of those edges
    double normal; // the field, once the edges in the plane have changed it
};

// All that it remembers of that plane.
struct PlaneBeneath {
    FaceBeneath faces[2];
    GasVector lower_z;
    HeatFlux heat_loss;
    double lower_z_field; // the new one
    Triple old_field;
    double mass[2][2];
};

// A FaceBeneath, once its upper edge is known.
struct FinishedFace {
    double later; // see EnergyFlux
    double normal;
};

// What a thread finds in one turn, on its lower faces and edges.
struct Turn {
    int k;
    const double *plane; // in the ring, at the thread's slot
    double old_lower_z;  // that face's field
    bool cold;
    HeatFlux heat_y;
    unsigned z_kind; // face_kind()
    double extra_impulse[3];
    MhdSide lower_y;
    MhdFace x;
    MhdFace y;
    MhdFace z;
    double xy;
    double xz;
    double yz;
    FinishedFace beneath[2];
    int64_t index_beneath; // of the cell that the turn finishes
    GasVector old_beneath; // as the step found it
};

// What a copy of the kernel knows of the box. A bare one is periodic, and holds no species.
enum BoxKind { BARE_BOX, BOX_IN_3D, ANY_BOX };

template <int ROWS, BoxKind BOX, GravityKind GRAVITY> struct MhdColumn {
    using Gravity = SweepGravity<GRAVITY>;
    static constexpr int FIRST_AXIS = Gravity::FIRST_AXIS;
    static constexpr bool ACCELERATED = GRAVITY != NO_GRAVITY;
    static constexpr bool GENERAL = BOX != BARE_BOX;
    static constexpr int THREADS = MhdShared<ROWS>::THREADS;
    // Bits of `surroundings`, above the face_kind() of the lower x and y faces.
    enum { BY_OPEN_SIDE = 1 << 2 * FACE_KIND_BITS, STORES_MORE = 2 * BY_OPEN_SIDE };

    const MhdStep &step;
    MhdShared<ROWS> &shared;
    int thread;
    int i;
    int j;
    int first; // plane
    int end;
    bool owns;
    MhdFeed own;

    PlaneBeneath &kept;
    Gravity pull = Gravity(step.gas, i, j);
    unsigned surroundings = GENERAL ? find_surroundings() : 0;
    int tile_end = first + step.gas.grid.tile[2];
    bool was_cold = false;
    double fastest = 0;

    __device__ __forceinline__ unsigned find_surroundings() const {
        const GasStep &gas = step.gas;
        const bool open = is_open_face(&gas, 0, i) || is_open_face(&gas, 0, i + 1) ||
                          is_open_face(&gas, 1, j) || is_open_face(&gas, 1, j + 1);
        const int *upper = gas.grid.brick.upper;
        const bool more = i + 1 == upper[0] || j + 1 == upper[1] || step.mass_fluxes;
        return face_kind(&step, 0, i) | face_kind(&step, 1, j) << FACE_KIND_BITS |
               (open && owns ? BY_OPEN_SIDE : 0) | (more ? STORES_MORE : 0);
    }

    __device__ __forceinline__ unsigned kind_along(const Turn &turn, int axis) const {
        return axis == 2 ? turn.z_kind
                         : surroundings >> axis * FACE_KIND_BITS & ((1 << FACE_KIND_BITS) - 1);
    }

    // The old field on a face of the turn's cell.
    static __device__ __forceinline__ double old_face(const Turn &turn, int axis, int side) {
        const PlaneStack<ROWS> stack = {{nullptr, turn.plane, nullptr}};
        return axis == 2 && side == 0 ? turn.old_lower_z : stack.face(axis, side, 0, 0);
    }

    static __device__ __forceinline__ void put_part(double *words, int at, EdgePart part) {
        words[at] = part.flux;
        words[THREADS + at] = part.extrapolated;
        words[2 * THREADS + at] = part.lean;
    }

    static __device__ __forceinline__ EdgePart part_at(const double *words, int at) {
        return {words[at], words[THREADS + at], words[2 * THREADS + at]};
    }

    __device__ __forceinline__ double edge_of(const Turn &turn, int low, int high, EdgePart low_0,
                                              EdgePart low_1, EdgePart high_0,
                                              EdgePart high_1) const {
        const Grid *grid = &step.gas.grid;
        const double flux =
            edge_flux(low_0, low_1, high_0, high_1, BOX != ANY_BOX || grid_uses_axis(grid, low),
                      BOX != ANY_BOX || grid_uses_axis(grid, high));
        return (kind_along(turn, low) | kind_along(turn, high)) & ON_WALL ? 0 : flux;
    }

    // Finishes the x or y face beneath, and remembers `face` in its place.
    __device__ __forceinline__ FinishedFace pass_edge(int axis, const MhdFace &face, double edge) {
        FaceBeneath &last = kept.faces[axis];
        const FinishedFace finished = {
            energy_correction(last.field, last.part.flux, last.edge, edge),
            transported(last.normal, 1, step.gas.courant[2], last.edge, edge)};
        last.part = face.edge[1];
        last.field = face.field[1];
        last.edge = edge;
        return finished;
    }

    __device__ __forceinline__ MhdProfile predict_cell(const PlaneStack<ROWS> &stack,
                                                       Turn &turn) const {
        const GasStep &gas = step.gas;
        const int cell[3] = {i, j, turn.k};
        const CellGravity gravity = pull.at(gas, i, j, turn.k, false);
        MhdStencil stencil = stack.stencil();
        turn.cold =
            owns && turn.k >= first && turn.k < end &&
            mhd_needs_dual_energy(&stencil, Gravity::fall_squared(gas, gravity), gas.cold_bar,
                                  &gas.old, plane_offset(gas.old.layout, turn.k) + own.gas);
        stack.reload_beside(stencil);
        MhdSupport support[3] = {};
        UNROLL
        for (int axis = FIRST_AXIS; axis < 3; axis++) {
            if (GRAVITY != ANY_GRAVITY || gas.gravity.acts[axis]) {
                support[axis] =
                    find_mhd_support(stencil.around.below[axis], stencil.cell,
                                     stencil.around.above[axis], field_across(&stencil, axis), axis,
                                     gravity.along[axis], gas.gravity.half_spacing[axis],
                                     Gravity::meshed(gas), open_ends(&gas, axis, cell[axis]));
            }
            turn.extra_impulse[axis] = gas.dt * support[axis].gas.extra_force;
        }
        turn.old_lower_z = stencil.own.along[2][0];
        return mhd_predict(&stencil, support, FIRST_AXIS, gas.courant, 0.5 * gas.dt, &gas.old.eos);
    }

    __device__ __forceinline__ void solve_z_and_x(const PlaneStack<ROWS> &stack, Turn &turn) {
        const MhdProfile profile = predict_cell(stack, turn);
        side_store(shared.y_face, THREADS, thread, profile_side(&profile, 1, 1));
        turn.lower_y = profile_side(&profile, 1, 0);
        const MhdSide below = side_load(shared.upper_z, THREADS, thread);
        side_store(shared.upper_z, THREADS, thread, profile_side(&profile, 2, 1));
        turn.z =
            solve_face(&step, below, profile_side(&profile, 2, 0), 2, kind_along(turn, 2), false);
        if (turn.cold || was_cold) {
            kept.heat_loss = heat_take_z(shared.heat, thread, step.gas.courant, turn.z.heat);
        }
        put_part(shared.z_part, thread, turn.z.edge[1]);
        turn.x = solve_face(&step, side_from_lane_below(profile_side(&profile, 0, 1)),
                            profile_side(&profile, 0, 0), 0, kind_along(turn, 0), false);
        if (__any_sync(WHOLE_WARP, turn.cold)) {
            heat_take_x(shared.heat, thread, turn.x.heat);
        }
        put_part(shared.x_part, thread, turn.x.edge[0]);
        turn.xz = edge_of(turn, 0, 2, kept.faces[0].part, turn.x.edge[1],
                          part_from_lane_below(turn.z.edge[0]), turn.z.edge[0]);
        turn.beneath[0] = pass_edge(0, turn.x, turn.xz);
    }

    // The first row has none below it, and takes itself for that.
    __device__ __forceinline__ int thread_below() const {
        return thread < PATCH_WIDTH ? thread : thread - PATCH_WIDTH;
    }

    __device__ __forceinline__ void solve_y(Turn &turn, const MhdSide &side_below, bool any_cold) {
        const bool lowest = thread < PATCH_WIDTH;
        const int below = thread_below();
        turn.y = solve_face(&step, side_below, turn.lower_y, 1, kind_along(turn, 1), false);
        if (any_cold && !lowest) {
            turn.heat_y = turn.y.heat;
            heat_store(shared.heat.in_plane, THREADS, below, turn.heat_y);
        }
        turn.xy = edge_of(turn, 0, 1, part_at(shared.x_part, below), part_at(shared.x_part, thread),
                          part_from_lane_below(turn.y.edge[0]), turn.y.edge[0]);
        turn.yz = edge_of(turn, 1, 2, kept.faces[1].part, turn.y.edge[1],
                          part_at(shared.z_part, below), part_at(shared.z_part, thread));
        turn.beneath[1] = pass_edge(1, turn.y, turn.yz);
        const double next_xy = from_lane_above(turn.xy);
        kept.faces[1].normal =
            transported(old_face(turn, 1, 0), -1, step.gas.courant[0], turn.xy, next_xy);
        turn.y.gas.q[ENERGY] +=
            energy_correction(turn.y.field[0], turn.y.edge[0].flux, -turn.xy, -next_xy);

        __syncwarp(); // the first row has read its own side
        if (lowest) {
            return;
        }
        double *handed = shared.y_face + below;
        gas_store(handed, THREADS, 0, turn.y.gas);
        handed[HANDED_LATER * THREADS] = turn.beneath[1].later;
        handed[HANDED_FIELD * THREADS] = turn.beneath[1].normal;
        handed[HANDED_XY * THREADS] = turn.xy;
        handed[HANDED_YZ * THREADS] = turn.yz;
    }

    __device__ __forceinline__ double handed_down(int word) const {
        return shared.y_face[word * THREADS + thread];
    }

    static constexpr __device__ int tally_at(int place) {
        return place == 0 ? TALLY_DUAL_ENERGY : TALLY_GRAVITY_WORK + place - 1;
    }

    // Gravity and dual energy, the tallies and the store.
    __device__ __forceinline__ void settle(const SweptCell &swept, GasVector old, const int cell[3],
                                           int64_t index) {
        const GasStep &gas = step.gas;
        const bool meshed = Gravity::meshed(gas);
        Outcome outcome = outcome_of(swept.state);
        if (ACCELERATED) {
            const CellGravity gravity = pull.at(gas, i, j, cell[2], true);
            const GravityStep falling = gravity_step(&gas);
            const AfterGravity fallen = apply_gravity(old, swept.state, &gravity, &swept.mass,
                                                      &falling, was_cold, FIRST_AXIS, meshed);
            outcome = outcome_of_gravity(swept.state, fallen);
            if (meshed) {
                gas.gravity.mesh.owed[index] = owed_work(&fallen);
            }
        }
        if (was_cold) {
            outcome = with_dual_energy(&gas, old, outcome, swept.heat_loss);
        }
        gas_store(gas.next, gas.old.layout.size, index, outcome.state);
        store_lower_faces(&step, plane_offset(step.old.layout, cell[2]) + own.faces, &swept.faces);
        if (GENERAL && ((surroundings & STORES_MORE) || cell[2] + 1 == gas.grid.brick.upper[2])) {
            store_other_faces(&step, cell, index, &swept);
        }
        if (!outcome_is_physical(outcome)) {
            mark_cell(&gas, index, 1);
            return;
        }
        if (meshed) {
            outcome.tally[TALLY_LEFT_POTENTIAL] = potential_leaving(&gas, cell, &swept.mass, 0);
        }
        UNROLL
        for (int place = 0; place < SWEEP_TALLIES; place++) {
            if (place == 0                                ? was_cold
                : tally_at(place) == TALLY_LEFT_POTENTIAL ? meshed
                                                          : ACCELERATED) {
                shared.tallies[place * THREADS + thread] += outcome.tally[tally_at(place)];
            }
        }
        if (!cools_or_limits(&gas)) {
            fastest = max_real(mhd_signal_rate(outcome.state, centre_field(swept.faces), &gas.old),
                               fastest);
        }
    }

    __device__ __forceinline__ void flush_tallies() {
#pragma unroll 1
        for (int place = 0; place < SWEEP_TALLIES; place++) {
            double &tally = shared.tallies[place * THREADS + thread];
            if (tally != 0) {
                exact_sum_add(&step.gas.tallies[tally_at(place)], tally);
                tally = 0;
            }
        }
    }

    // The cell in the plane beneath. `next_x` is its upper x face, and `upper_z` the new field on
    // its upper z face.
    __device__ __forceinline__ void finish_cell(const Turn &turn, FinishedFace next_x,
                                                double upper_z) {
        const GasStep &gas = step.gas;
        const int cell[3] = {i, j, turn.k - 1};
        const int64_t index = turn.index_beneath;
        const GasVector old = turn.old_beneath;
        const double later[2][2] = {{turn.beneath[0].later, next_x.later},
                                    {turn.beneath[1].later, handed_down(HANDED_LATER)}};
        if (surroundings & BY_OPEN_SIDE) {
            UNROLL
            for (int face = 0; face < 4; face++) {
                tally_open_face(&gas, face / 2, cell[face / 2] + face % 2, 0,
                                later[face / 2][face % 2], 1);
            }
        }
        SweptCell swept = {{},
                           {{{turn.beneath[0].normal, next_x.normal},
                             {turn.beneath[1].normal, handed_down(HANDED_FIELD)},
                             {kept.lower_z_field, upper_z}}},
                           {{{kept.mass[0][0], kept.mass[0][1]},
                             {kept.mass[1][0], kept.mass[1][1]},
                             {kept.lower_z.q[DENSITY], turn.z.gas.q[DENSITY]}}}};
        GasVector in_plane = gas_load(shared.in_plane, THREADS, thread);
        in_plane.q[ENERGY] +=
            loss_in_plane(gas.courant, later[0][1] - later[0][0], later[1][1] - later[1][0]);
        UNROLL
        for (int v = 0; v < GAS_VARIABLES; v++) {
            swept.state.q[v] = after_fluxes(gas.courant, old.q[v], in_plane.q[v],
                                            turn.z.gas.q[v] - kept.lower_z.q[v]);
        }
        swept.state.q[ENERGY] -= magnetic_gain(kept.old_field, centre_field(swept.faces));
        swept.heat_loss = kept.heat_loss;
        settle(swept, old, cell, index);
        if (turn.k == tile_end || turn.k == end) {
            flush_tallies();
            tile_end += gas.grid.tile[2];
        }
    }

    __device__ __forceinline__ void close_plane_beneath(Turn &turn) {
        const GasStep &gas = step.gas;
        const double next_xz = from_lane_above(turn.xz);
        const double next_yz = handed_down(HANDED_YZ);
        const FinishedFace next_x = {from_lane_above(turn.beneath[0].later),
                                     from_lane_above(turn.beneath[0].normal)};
        MhdFace &z = turn.z;
        z.gas.q[ENERGY] += energy_correction(z.field[0], z.edge[0].flux, -turn.xz, -next_xz) +
                           energy_correction(z.field[1], z.edge[1].flux, -turn.yz, -next_yz);
        const double z_field =
            old_face(turn, 2, 0) - loss_in_plane(gas.courant, next_xz - turn.xz, next_yz - turn.yz);
        if (GENERAL && owns && turn.k >= first) {
            tally_open_face(&gas, 2, turn.k, z.gas.q[DENSITY], z.gas.q[ENERGY], 1);
        }
        if (owns && turn.k > first) {
            finish_cell(turn, next_x, z_field);
        }
        kept.lower_z = z.gas;
        kept.lower_z_field = z_field;
    }

    __device__ __forceinline__ void open_plane(Turn &turn) {
        const GasStep &gas = step.gas;
        const double next_xy = handed_down(HANDED_XY);
        MhdFace &x = turn.x;
        x.gas.q[ENERGY] += energy_correction(x.field[0], x.edge[0].flux, turn.xy, next_xy);
        kept.faces[0].normal =
            transported(old_face(turn, 0, 0), 1, gas.courant[1], turn.xy, next_xy);
        GasVector faces[2][2] = {{x.gas, {}},
                                 {turn.y.gas, gas_load(shared.y_face, THREADS, thread)}};
        UNROLL
        for (int v = 0; v < GAS_VARIABLES; v++) {
            faces[0][1].q[v] = from_lane_above(x.gas.q[v]);
            double loss = loss_in_plane(gas.courant, faces[0][1].q[v] - faces[0][0].q[v],
                                        faces[1][1].q[v] - faces[1][0].q[v]);
            if (v - MOMENTUM >= FIRST_AXIS && v != ENERGY) {
                loss -= turn.extra_impulse[v - MOMENTUM];
            }
            shared.in_plane[v * THREADS + thread] = loss;
        }
        if (turn.cold) {
            heat_take_y(shared.heat, thread, gas.courant, turn.heat_y);
        }
        UNROLL
        for (int face = 0; face < 4 && GENERAL; face++) {
            kept.mass[face / 2][face % 2] = faces[face / 2][face % 2].q[DENSITY];
        }
        if ((surroundings & BY_OPEN_SIDE) && turn.k >= first && turn.k < end) {
            UNROLL
            for (int face = 0; face < 4; face++) {
                const GasVector flux = faces[face / 2][face % 2];
                tally_open_face(&gas, face / 2, (face < 2 ? i : j) + face % 2, flux.q[DENSITY],
                                flux.q[ENERGY], 1);
            }
        }
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const double old[2] = {old_face(turn, axis, 0), old_face(turn, axis, 1)};
            kept.old_field.value[axis] = mean_of_faces(old);
        }
        was_cold = turn.cold;
    }
};

template <int ROWS, BoxKind BOX, GravityKind GRAVITY>
static __global__ void __launch_bounds__(PATCH_WIDTH *ROWS, 1)
    mhd_march(const __grid_constant__ MhdSweep sweep) {
    using Memory = MhdShared<ROWS>;
    constexpr int PLANE = Memory::PLANE;
    const MhdStep &step = sweep.step;
    const Box &box = sweep.box;
    auto &shared = *reinterpret_cast<Memory *>(block_memory);
    const int thread = static_cast<int>(threadIdx.x);
    const int x = thread % PATCH_WIDTH;
    const int y = thread / PATCH_WIDTH;
    const int line = static_cast<int>(blockIdx.x) / sweep.across;
    const int corner[2] = {box.lower[0] +
                               static_cast<int>(blockIdx.x) % sweep.across * (PATCH_WIDTH - 2) - 1,
                           box.lower[1] + line % sweep.along * (ROWS - 2) - 1};
    const int i = corner[0] + x;
    const int j = corner[1] + y;
    const int first = box.lower[2] + line / sweep.along * sweep.planes;
    const int end = min(first + sweep.planes, box.upper[2]);
    const bool owns = x > 0 && x < PATCH_WIDTH - 1 && y > 0 && y < ROWS - 1 && i < box.upper[0] &&
                      j < box.upper[1];
    const MhdFeed own = mhd_feed(step, corner, x, y);
    const MhdFeed rim = mhd_rim_feed<ROWS>(step, corner, thread);
    PlaneBeneath kept = {};
    MhdColumn<ROWS, BOX, GRAVITY> column = {step,  shared, thread, i,   j,
                                            first, end,    owns,   own, kept};
    for (int tally = 0; tally < SWEEP_TALLIES; tally++) {
        shared.tallies[tally * Memory::THREADS + thread] = 0;
    }
    // Any sound state, since the first flux is not used.
    side_store(shared.upper_z, Memory::THREADS, thread, MhdSide{{{1, 0, 0, 0, 1}}});

    FetchedCell fetched[2] = {};
    const auto fetch_plane = [&](int k) {
        const MhdPlane from = mhd_plane(step, k);
        fetched[0] = fetch_magnetised(step, from, own);
        fetched[1] = thread < Memory::RIM ? fetch_magnetised(step, from, rim) : FetchedCell{};
    };
    const auto place_plane = [&](double *plane) {
        place_in_plane<PLANE>(plane, own.slot, fetched[0], &step.gas.old.eos);
        if (thread < Memory::RIM) {
            place_in_plane<PLANE>(plane, rim.slot, fetched[1], &step.gas.old.eos);
        }
    };
    for (int level = 0; level < 3; level++) {
        fetch_plane(first - 2 + level);
        place_plane(shared.planes[level]);
    }
    __syncthreads();

    double *low = shared.planes[0];
    double *middle = shared.planes[1];
    double *top = shared.planes[2];
#pragma unroll 1
    for (int k = first - 1; k <= end; k++) {
        Turn turn = {k, middle + own.slot};
        turn.z_kind = BOX == BARE_BOX ? 0 : face_kind(&step, 2, k);
        column.solve_z_and_x(PlaneStack<ROWS>{{low + own.slot, turn.plane, top + own.slot}}, turn);
        const bool any_cold = __syncthreads_or(turn.cold) != 0;
        const MhdSide side_below = side_load(shared.y_face, Memory::THREADS, column.thread_below());
        fetch_plane(k + 2);
        column.solve_y(turn, side_below, any_cold);
        place_plane(low);
        const GasField &gas = step.gas.old;
        turn.index_beneath = plane_offset(gas.layout, k - 1) + own.gas;
        turn.old_beneath = gas_load(gas.values, gas.layout.size, turn.index_beneath);
        __syncthreads();
        column.close_plane_beneath(turn);
        column.open_plane(turn);
        double *const newest = low;
        low = middle;
        middle = top;
        top = newest;
    }
    if (!cools_or_limits(&step.gas)) {
        atomic_raise_magnitude(step.gas.old.fastest, column.fastest);
    }
}
