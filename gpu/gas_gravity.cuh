// Gravity's part of the gas's sweep.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "physics/gas/ppm.h"
#include "physics/gas/step.h"
}

// What a copy of the kernel knows of gravity. An external field along z that depends on z alone, as
// in a disc or an atmosphere, needs a third of the arithmetic and hardly any indexing. MESH_GRAVITY
// is the mesh in three dimensions, with such a field or none.
enum GravityKind { NO_GRAVITY, VERTICAL_GRAVITY, MESH_GRAVITY, ANY_GRAVITY };

static inline GravityKind gravity_kind(const GasStep *step) {
    const GasGravity &gravity = step->gravity;
    const GasAcceleration &acceleration = gravity.external;
    const int64_t *stride = acceleration.layout[2].stride;
    const bool vertical = !acceleration.values[0] && !acceleration.values[1] &&
                          grid_uses_axis(&step->grid, 2) &&
                          (!acceleration.values[2] || (stride[0] == 0 && stride[1] == 0));
    if (gravity.mesh.values) {
        return vertical && grid_dimensions(&step->grid) == 3 ? MESH_GRAVITY : ANY_GRAVITY;
    }
    return !gravity.any ? NO_GRAVITY : vertical ? VERTICAL_GRAVITY : ANY_GRAVITY;
}

// Reads gravity in a thread's column.
template <GravityKind KIND> struct SweepGravity {
    static constexpr int FIRST_AXIS = KIND == NO_GRAVITY ? 3 : KIND == VERTICAL_GRAVITY ? 2 : 0;

    uint32_t mesh_column; // its place in a plane of the potential

    // A thread that overhangs the brick and its first ghost cells reads the nearest of those.
    static __device__ __forceinline__ int in_reach(const Grid &grid, int axis, int index) {
        const int rim = grid_uses_axis(&grid, axis);
        return max(min(index, grid.brick.upper[axis] - 1 + rim), grid.brick.lower[axis] - rim);
    }

    __device__ __forceinline__ SweepGravity(const GasStep &step, int i, int j) {
        const Grid &grid = step.grid;
        const Layout &layout = step.gravity.mesh.layout;
        const int edge[3] = {edge_within(&grid, 0, in_reach(grid, 0, i)),
                             edge_within(&grid, 1, in_reach(grid, 1, j)), layout.box.lower[2]};
        mesh_column = static_cast<uint32_t>(layout_index(&layout, edge));
    }

    static __device__ __forceinline__ bool any(const GasStep &step) {
        return KIND == ANY_GRAVITY ? step.gravity.any : KIND != NO_GRAVITY;
    }

    static __device__ __forceinline__ bool meshed(const GasStep &step) {
        return KIND == ANY_GRAVITY ? step.gravity.mesh.values != nullptr : KIND == MESH_GRAVITY;
    }

    // With `inside`, the cell is known to lie in the box.
    __device__ __forceinline__ CellGravity at(const GasStep &step, int i, int j, int k,
                                              bool inside) const {
        const GasGravity &gravity = step.gravity;
        const Grid &grid = step.grid;
        CellGravity found = {};
        if (KIND == VERTICAL_GRAVITY || (KIND == MESH_GRAVITY && gravity.external.values[2])) {
            const double *here =
                gravity.external.values[2] + (k - gravity.external.layout[2].box.lower[2]);
            found.along[2] = {here[-1], here[0], here[1], 0, 0};
        }
        if (KIND == MESH_GRAVITY) {
            const Layout &layout = gravity.mesh.layout;
            const int plane = (inside ? k : edge_within(&grid, 2, k)) - layout.box.lower[2];
            const double *here = gravity.mesh.values + plane * layout.stride[2] + mesh_column;
            if (!inside && k + 2 < layout.box.upper[2]) {
                prefetch(here + 2 * layout.stride[2]);
            }
            const int cell[3] = {i, j, k};
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                read_mesh_gravity(&gravity, &grid, here, inside ? 0 : cell[axis], axis,
                                  &found.along[axis]);
            }
        }
        if (KIND == ANY_GRAVITY && gravity.any) {
            const int cell[3] = {in_reach(grid, 0, i), in_reach(grid, 1, j), in_reach(grid, 2, k)};
            found = gravity_at(&gravity, &grid, cell);
        }
        return found;
    }

    static __device__ __forceinline__ double fall_squared(const GasStep &step,
                                                          const CellGravity &gravity) {
        return KIND == NO_GRAVITY
                   ? -0.0
                   : fall_speed_squared(&gravity, step.gravity.half_spacing, FIRST_AXIS);
    }

    // With no gravity along the axis its zeros are negative, and so change no bit of a sum.
    template <bool WALLED>
    static __device__ __forceinline__ Support support(const GasStep &step,
                                                      const CellGravity &gravity, int axis,
                                                      GasVector below, GasVector cell,
                                                      GasVector above) {
        if (axis < FIRST_AXIS || (KIND == ANY_GRAVITY && !step.gravity.acts[axis])) {
            return {0, {0, 0}, -0.0, -0.0, 0, -0.0, -0.0};
        }
        return find_support(below, cell, above, gravity.along[axis],
                            step.gravity.half_spacing[axis], meshed(step), WALLED);
    }
};

// The mass fluxes through each thread's lower x and y faces, in the plane below the march.
template <int THREADS> struct MassShared {
    double x[THREADS];
    double y[THREADS];
};
