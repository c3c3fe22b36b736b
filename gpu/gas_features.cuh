// The copies of the gas's sweep, and the shared memory that each takes.
#pragma once

#include "gpu/gas_gravity.cuh"
#include "gpu/gas_heat.cuh"
#include "gpu/gas_patches.cuh"
#include "gpu/gas_scalars.cuh"

// The rows of threads in a block. Fewer leave each thread more registers.
enum { WIDE_ROWS = SWEEP_ROWS + 2, ROOMY_ROWS = 12 };

// What a copy of the kernel can do. Each is the leaner for what it leaves out.
enum Feature {
    WITH_SOURCES = 1, // and open faces
    WITH_SPECIES = 2,
    WITH_WALLS = 4,
    ONE_SPECIES = 8, // which then stays in registers
    WITH_MIXTURES = 16,
    PARABOLIC = 32,
    WITH_VERTICAL_GRAVITY = 64,
    WITH_MESH_GRAVITY = 128,
    WITH_GRAVITY = 256,
    WITH_OPEN_FACES = 512, // without the sources
    ISOTHERMAL = 1024,     // with one speed of sound, so that no heat is carried
    WITH_ALL = WITH_SOURCES | WITH_SPECIES | WITH_WALLS | WITH_MIXTURES | WITH_GRAVITY,
};

template <int FEATURES>
using GravityOf = SweepGravity<FEATURES & WITH_GRAVITY            ? ANY_GRAVITY
                               : FEATURES & WITH_MESH_GRAVITY     ? MESH_GRAVITY
                               : FEATURES & WITH_VERTICAL_GRAVITY ? VERTICAL_GRAVITY
                                                                  : NO_GRAVITY>;

// How a thread brings its own cell of the next plane. Asynchronous copies hold up the reads of
// shared memory behind them, but a load takes ten registers until the next turn. Each copy of the
// kernel has the way that was fastest on an H200.
enum Arrives { BY_ASYNC_COPY, LOADED_BEFORE_BARRIER, LOADED_AFTER_BARRIER };

constexpr Arrives own_cell_arrives(int features) {
    if (features & (PARABOLIC | WITH_WALLS)) {
        return BY_ASYNC_COPY;
    }
    if (!(features & WITH_SPECIES)) {
        return LOADED_BEFORE_BARRIER;
    }
    return features & (WITH_SOURCES | WITH_OPEN_FACES) ? LOADED_AFTER_BARRIER : BY_ASYNC_COPY;
}

template <int FEATURES> constexpr Arrives OWN_CELL = own_cell_arrives(FEATURES);

// With no sources, a cell has only the last tally.
template <int FEATURES> constexpr int FIRST_TALLY = FEATURES &WITH_SOURCES ? 0 : TALLY_DUAL_ENERGY;

template <int ROWS, int FEATURES> struct Shared {
    static constexpr bool SCALARS = FEATURES & WITH_SPECIES;
    static constexpr int DEPTH = FEATURES & PARABOLIC ? 2 : 1; // how far a prediction looks
    static constexpr int RING = 2 * DEPTH + 1;
    static constexpr int PITCH = WARP + 2 * DEPTH;
    static_assert(2 * ROWS <= WARP, "one warp brings both sides");
    static constexpr int THREADS = WARP * ROWS;
    static constexpr int PLANE = PITCH * (ROWS + 2 * DEPTH);
    // A ring of planes, which arrive as conserved variables and are turned primitive in place.
    double planes[RING][(GAS_VARIABLES + SCALARS) * PLANE];
    // A thread's upper y state, which the thread above replaces by the flux between them.
    double y_face[GAS_VARIABLES * THREADS];
    // These two are private to a thread, and only spare its registers. Until a plane's loss is
    // known, the first holds the impulse of Support.extra_force.
    double in_plane[GAS_VARIABLES * THREADS];
    double tallies[(CELL_TALLIES - FIRST_TALLY<FEATURES>)*THREADS];
    ScalarShared<SCALARS ? THREADS : 1> scalars;
    HeatShared<THREADS> heat;
    // Sources in a full block, or PPM, leave a thread short of registers. Keeping more than this
    // here is slower than a few spills, since shared memory is taken from the L1 cache.
    static constexpr bool CROWDED =
        (ROWS == WIDE_ROWS && (FEATURES & WITH_SOURCES) && !SCALARS) || FEATURES == PARABOLIC;
    double change_x[CROWDED ? GAS_VARIABLES * THREADS : 1];
    MassShared<GravityOf<FEATURES>::FIRST_AXIS == 0 ? THREADS : 1> mass;
};
