// How the gas's sweep brings planes of cells into shared memory, and makes them primitive.
#pragma once

#include "gpu/launch.cuh"

#include <cuda_pipeline.h>

extern "C" {
#include "physics/gas/state.h"
}

// With species, a plane holds the reciprocal of the density after the primitive variables.
constexpr int VOLUME = GAS_VARIABLES;

// A column of cells that a thread brings into the planes.
struct Feed {
    int slot;       // in a plane; negative for none
    uint32_t index; // in the field, within a plane of it
};

__device__ __forceinline__ int clamp_to_layout(const Layout &layout, int axis, int index) {
    const int lowest = layout.box.lower[axis];
    const int highest = layout.box.upper[axis] - 1;
    return index < lowest ? lowest : index > highest ? highest : index;
}

// Clamping keeps a patch that overhangs inside the field, and makes a cell its own neighbour on an
// unused axis.
template <int DEPTH>
__device__ __forceinline__ Feed feed_at(const Layout &layout, const int corner[2], int lane,
                                        int row) {
    // In 32 bits throughout, so that the index takes one register.
    const uint32_t x = clamp_to_layout(layout, 0, corner[0] + lane) - layout.box.lower[0];
    const uint32_t y = clamp_to_layout(layout, 1, corner[1] + row) - layout.box.lower[1];
    return {(row + DEPTH) * (WARP + 2 * DEPTH) + lane + DEPTH,
            x + y * static_cast<uint32_t>(layout.stride[1])};
}

// The rows below and above the patch are brought by its two ghost rows, which have time to spare,
// and both its sides by the fifth row, which shares a scheduler with the first.
template <int ROWS>
__device__ __forceinline__ Feed rim_feed(const Layout &layout, const int corner[2], int lane,
                                         int row) {
    if (row == 0 || row == ROWS - 1) {
        return feed_at<1>(layout, corner, lane, row == 0 ? -1 : ROWS);
    }
    if (row == (ROWS > 5 ? 4 : 1) && lane < 2 * ROWS) {
        return feed_at<1>(layout, corner, lane % 2 ? WARP : -1, lane / 2);
    }
    return {-1, 0};
}

// A rim two cells deep is dealt out in order: four whole rows, then the sides.
template <int ROWS>
__device__ __forceinline__ Feed deep_rim_feed(const Layout &layout, const int corner[2],
                                              int thread) {
    constexpr int PITCH = WARP + 4;
    static_assert(4 * (PITCH + ROWS) <= WARP * ROWS, "a thread brings one cell of the rim");
    if (thread < 4 * PITCH) {
        const int row = thread / PITCH;
        return feed_at<2>(layout, corner, thread % PITCH - 2, row < 2 ? row - 2 : ROWS + row - 2);
    }
    const int side = thread - 4 * PITCH;
    if (side < 4 * ROWS) {
        const int lane = side % 4;
        return feed_at<2>(layout, corner, lane < 2 ? lane - 2 : WARP + lane - 2, side / 4);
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

template <int PLANE, bool SCALARS>
__device__ __forceinline__ GasVector place_primitive(double *plane, int slot,
                                                     const GasVector &conserved, const Eos *eos) {
    const GasVector primitive = primitive_of(conserved, eos);
    gas_store(plane, PLANE, slot, primitive);
    if (SCALARS) {
        plane[VOLUME * PLANE + slot] = reciprocal(primitive.q[DENSITY]);
    }
    return primitive;
}

template <int PLANE, bool SCALARS>
__device__ __forceinline__ GasVector convert(double *plane, int slot, const Eos *eos) {
    return place_primitive<PLANE, SCALARS>(plane, slot, gas_load(plane, PLANE, slot), eos);
}
