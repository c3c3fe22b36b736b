// The shared memory of the magnetised sweep, and how planes of cells are brought into it.
#pragma once

#include "gpu/gas_heat.cuh"
#include "gpu/gas_planes.cuh"

extern "C" {
#include "physics/gas/mhd/step.h"
}

// A row of a patch is half a warp. Registers allow only 256 threads, and a square patch then has
// the fewest that work only for their neighbours.
enum { PATCH_WIDTH = WARP / 2 };

// A plane holds the gas, each cell's lower x and y faces, and its *upper* z face. Three planes then
// have all that the middle one's prediction reads.
enum { PLANE_FACES = GAS_VARIABLES, PLANE_WORDS = PLANE_FACES + 3 };

// What a thread hands to the row below, about the y face between them. After the gas's fluxes:
enum {
    HANDED_LATER = GAS_VARIABLES, // EnergyFlux.later, of the plane beneath
    HANDED_FIELD,                 // the new field on that face
    HANDED_XY,                    // the face's lower edges
    HANDED_YZ,
    HANDED_WORDS
};

enum { PART_WORDS = 3, SWEEP_TALLIES = 4 };

template <int ROWS> struct MhdShared {
    static constexpr int THREADS = PATCH_WIDTH * ROWS;
    static constexpr int PITCH = PATCH_WIDTH + 2;
    static constexpr int PLANE = PITCH * (ROWS + 2);
    static constexpr int RIM = PLANE - THREADS;
    static_assert(RIM <= THREADS, "a thread brings at most one cell of the rim");
    static_assert(int{HANDED_WORDS} <= int{SIDE_WORDS}, "they share their room");
    // A ring, in which the gas is primitive.
    double planes[3][PLANE_WORDS * PLANE];
    // A thread's upper y side, which the thread above replaces by what it hands down.
    double y_face[SIDE_WORDS * THREADS];
    // What its x and z faces give to the edges that they share with y faces.
    double x_part[PART_WORDS * THREADS];
    double z_part[PART_WORDS * THREADS];
    HeatShared<THREADS> heat;
    // The rest is private to a thread, and only spares its registers.
    double upper_z[SIDE_WORDS * THREADS];
    double in_plane[GAS_VARIABLES * THREADS];
    double tallies[SWEEP_TALLIES * THREADS];
};

// A column of cells that a thread brings into the planes. The gas and the field are laid out
// differently.
struct MhdFeed {
    int slot;     // in a plane
    uint32_t gas; // within a plane of its arrays
    uint32_t faces;
};

// `x` and `y` count from the patch's corner.
__device__ __forceinline__ MhdFeed mhd_feed(const MhdStep &step, const int corner[2], int x,
                                            int y) {
    return {(y + 1) * (PATCH_WIDTH + 2) + x + 1,
            feed_at<1>(step.gas.old.layout, corner, x, y).index,
            feed_at<1>(step.old.layout, corner, x, y).index};
}

// The rim is dealt out in order: two whole rows, then the sides. Its corners hold faces of the
// cells beside them.
template <int ROWS>
__device__ __forceinline__ MhdFeed mhd_rim_feed(const MhdStep &step, const int corner[2],
                                                int thread) {
    constexpr int PITCH = MhdShared<ROWS>::PITCH;
    const int side = thread - 2 * PITCH;
    return side < 0 ? mhd_feed(step, corner, thread % PITCH - 1, thread < PITCH ? -1 : ROWS)
                    : mhd_feed(step, corner, side % 2 ? PATCH_WIDTH : -1, side / 2);
}

// Where one plane begins in the arrays.
struct MhdPlane {
    const double *gas;
    const double *faces; // along x and y
    const double *upper_z;
};

__device__ __forceinline__ MhdPlane mhd_plane(const MhdStep &step, int k) {
    const FaceField &field = step.old;
    return {step.gas.old.values + plane_offset(step.gas.old.layout, k),
            field.values + plane_offset(field.layout, k),
            field.values + 2 * field.layout.size + plane_offset(field.layout, k + 1)};
}

// A cell on its way to the planes. It waits in registers: asynchronous copies of single words would
// hold up every read of shared memory behind them.
struct FetchedCell {
    GasVector gas;
    double faces[3];
};

__device__ __forceinline__ FetchedCell fetch_magnetised(const MhdStep &step, const MhdPlane &from,
                                                        MhdFeed feed) {
    const double *faces = from.faces + feed.faces;
    return {gas_load(from.gas, step.gas.old.layout.size, feed.gas),
            {faces[0], faces[step.old.layout.size], from.upper_z[feed.faces]}};
}

template <int PLANE>
__device__ __forceinline__ void place_in_plane(double *plane, int slot, const FetchedCell &cell,
                                               const Eos *eos) {
    gas_store(plane, PLANE, slot, primitive_of(cell.gas, eos));
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        plane[(PLANE_FACES + axis) * PLANE + slot] = cell.faces[axis];
    }
}

// Three planes of the ring, each at a thread's own slot.
template <int ROWS> struct PlaneStack {
    static constexpr int PITCH = MhdShared<ROWS>::PITCH;
    static constexpr int PLANE = MhdShared<ROWS>::PLANE;
    const double *level[3];

    // The field on a face of the cell that lies `steps` along `axis`.
    __device__ __forceinline__ double face(int normal, int side, int axis, int steps) const {
        int offset[3] = {0, 0, 0};
        offset[axis] += steps;
        offset[normal] += side - (normal == 2);
        return level[1 + offset[2]][(PLANE_FACES + normal) * PLANE + offset[0] + offset[1] * PITCH];
    }

    __device__ __forceinline__ MhdStencil stencil() const {
        MhdStencil found;
        found.cell = gas_load(level[1], PLANE, 0);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const int stride = axis == 0 ? 1 : axis == 1 ? PITCH : 0;
            found.around.below[axis] = gas_load(level[axis == 2 ? 0 : 1], PLANE, -stride);
            found.around.above[axis] = gas_load(level[axis == 2 ? 2 : 1], PLANE, stride);
            found.own.along[axis][0] = face(axis, 0, 0, 0);
            found.own.along[axis][1] = face(axis, 1, 0, 0);
            UNROLL
            for (int place = 0; place < 8; place++) {
                const int above = place / 4;
                const int t = place / 2 % 2;
                found.beside[axis][above][t][place % 2] =
                    face(across(axis, t), place % 2, axis, 2 * above - 1);
            }
        }
        return found;
    }

    // The neighbours' faces are a third of a stencil. The fence keeps the compiler from loading
    // them sooner, and so from holding them in registers until now.
    __device__ __forceinline__ void reload_beside(MhdStencil &held) const {
        asm volatile("" ::: "memory");
        const MhdStencil fresh = stencil();
        UNROLL
        for (int n = 0; n < 24; n++) {
            held.beside[n / 8][n / 4 % 2][n / 2 % 2][n % 2] =
                fresh.beside[n / 8][n / 4 % 2][n / 2 % 2][n % 2];
        }
    }
};
