// The passive scalars (species) in the gas's sweep. In each turn of the march, once the mass fluxes
// are known, a block takes the species one after another, so its registers and shared memory do not
// grow with their number. Each costs a barrier, except the first, which shares one with the gas.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "physics/gas/passive_scalars.h"
}

static __device__ __forceinline__ int first_member(uint32_t members) {
    return __ffs(static_cast<int>(members)) - 1;
}

// What the host works out once.
struct Scalars {
    const double *old; // the first species
    double *next;      // the same, a plane lower
    int64_t size;
    int64_t reach[3];
};

static inline Scalars scalars_of(const GasStep *step) {
    const int64_t first = species_offset(&step->old, 0);
    return {step->old.values + first,
            step->next + first - reach_along(step, 2),
            step->old.layout.size,
            {reach_along(step, 0), reach_along(step, 1), reach_along(step, 2)}};
}

template <int THREADS> struct ScalarShared {
    // Fractions on the lower and upper y faces, for even and odd species in turn.
    double y_faces[2][2][THREADS];
    double floored[THREADS]; // private to a thread: the mass that a floor gave the cell below
};

// What a column keeps from turn to turn, in local memory.
struct ScalarMemory {
    double upper_z[MAX_SPECIES];
    double partial[MAX_SPECIES]; // from before_last_face()
    Triple cuts;                 // slope_cuts() of the mixture `last_cut`, within a turn
    uint32_t last_cut;
};

static __device__ __forceinline__ void scalar_clear(ScalarMemory &memory, int species) {
    memory.last_cut = 0;
#pragma unroll 1
    for (int which = 0; which < species; which++) {
        memory.upper_z[which] = 0;
        memory.partial[which] = 0;
    }
}

// One thread's cell in one turn.
struct ScalarTurn {
    int cell[3];
    int thread;
    int64_t index;  // in the field
    bool tallies_x; // the lower x face is this thread's to count
    bool tallies_y;
    bool own_column;
    bool own_plane;
    bool has_lower_z; // the lower z face belongs to the march
    bool finishes;    // so does the cell below
    double mass[3];   // the fluxes through the lower faces
};

// Loaded well before it is used, to hide the wait.
struct ScalarLoad {
    Star density;
    double upper_z;
    double partial;
};

// A cell that waits for its y faces.
struct ScalarCell {
    double old;
    double x_change;
    double lower_z;
    double lower_y; // these two are fractions
    double upper_y;
};

// A thread that overhangs the field reads up to a row past its end, for which there is room.
static __device__ __forceinline__ ScalarLoad scalar_load(const Scalars &scalars,
                                                         const ScalarTurn &turn,
                                                         const ScalarMemory &memory, int which) {
    return {star_at(scalars.old + which * scalars.size + turn.index, scalars.reach),
            memory.upper_z[which], memory.partial[which]};
}

// As mixture_cuts_at(), but inline: a call from here would spill most of the sweep's registers.
static __device__ __forceinline__ Triple mixture_cuts(const Scalars &scalars,
                                                      const ScalarTurn &turn, uint32_t members,
                                                      const Star &volume, const double travel[3]) {
    MixtureSums sums = {};
#pragma unroll 1
    for (; members; members &= members - 1) {
        const double *density = scalars.old + first_member(members) * scalars.size + turn.index;
        sums = add_member(sums, star_at(density, scalars.reach), volume, travel);
    }
    return slope_cuts(sums, volume);
}

// Predicts the cell, takes its x and z faces, finishes the cell below and posts the y faces.
template <bool SOURCES, bool OPEN, bool WALLED, bool MIXED, int THREADS>
static __device__ __forceinline__ ScalarCell
scalar_begin(const GasStep &step, const Scalars &scalars, const ScalarTurn &turn,
             ScalarShared<THREADS> &shared, ScalarMemory &memory, int which, const ScalarLoad &load,
             const Star &volume, const double travel[3]) {
    FractionPlm profile = limit_fraction(load.density, volume, WALLED);
    const uint32_t members = MIXED ? step.mixtures[which] : 0;
    if (members) {
        if (members != memory.last_cut || which == first_member(members)) {
            memory.cuts = mixture_cuts(scalars, turn, members, volume, travel);
            memory.last_cut = members;
        }
        profile = cut_member(profile, travel, memory.cuts);
    }
    const Fractions faces = predict_fractions(profile, travel);
    shared.y_faces[which & 1][0][turn.thread] = faces.lower[1];
    shared.y_faces[which & 1][1][turn.thread] = faces.upper[1];
    memory.upper_z[which] = faces.upper[2];
    const double lower_x =
        advected_flux(turn.mass[0], __shfl_up_sync(WHOLE_WARP, faces.upper[0], 1), faces.lower[0]);
    const double lower_z = advected_flux(turn.mass[2], load.upper_z, faces.lower[2]);
    if (OPEN) {
        tally_advected(&step, which, lower_x, 0, turn.cell[0], turn.tallies_x);
        tally_advected(&step, which, lower_z, 2, turn.cell[2], turn.own_column && turn.has_lower_z);
    }
    if (turn.own_column && turn.finishes) {
        double density = after_last_face(step.courant, load.partial, lower_z);
        if (SOURCES && step.limits.density > 0 && shared.floored[turn.thread] > 0) {
            density += floored_species(&step, turn.index - scalars.reach[2], which,
                                       shared.floored[turn.thread], 1);
        }
        scalars.next[which * scalars.size + turn.index] = density;
        if (density < 0) {
            note_negative(&step, which);
        }
    }
    return {load.density.centre, __shfl_down_sync(WHOLE_WARP, lower_x, 1) - lower_x, lower_z,
            faces.lower[1], faces.upper[1]};
}

// After a barrier. `upper_mass` is the mass flux through the upper y face.
template <bool OPEN, int THREADS>
static __device__ __forceinline__ void
scalar_end(const GasStep &step, const ScalarTurn &turn, const ScalarShared<THREADS> &shared,
           ScalarMemory &memory, int which, const ScalarCell &cell, double upper_mass) {
    if (OPEN ? !turn.tallies_y : !(turn.own_column && turn.own_plane)) {
        return;
    }
    const auto &faces = shared.y_faces[which & 1];
    const double lower = advected_flux(turn.mass[1], faces[1][turn.thread - WARP], cell.lower_y);
    if (OPEN) {
        tally_advected(&step, which, lower, 1, turn.cell[1], 1);
    }
    if (turn.own_column) {
        const double upper = advected_flux(upper_mass, cell.upper_y, faces[0][turn.thread + WARP]);
        memory.partial[which] =
            before_last_face(step.courant, cell.old, cell.x_change, upper - lower, cell.lower_z);
    }
}
