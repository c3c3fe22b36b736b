#include "drag/grain_kernels.h"

#include "core/kernel.h"
#include "particles/cloud.h"

KERNEL_FUNCTION Cloud clear_of_solids(const GasField *gas, Cloud cloud) {
    double open = 0;
    UNROLL
    for (int corner = 0; corner < CORNERS; corner++) {
        int cell[3];
        const double weight = corner_weight(&cloud, corner, cell);
        if (weight > 0 && gas_is_solid(gas->values[layout_index(&gas->layout, cell)])) {
            cloud.barred |= 1U << corner;
        } else {
            open += weight;
        }
    }
    if (cloud.barred) {
        cloud.scale = open > 0 ? 1 / open : 0;
    }
    return cloud;
}

KERNEL_FUNCTION Cloud cloud_in_gas(const GrainPass *pass, int64_t slot) {
    const Cloud cloud = cloud_of(&pass->view, &pass->coupling.grid, slot);
    return pass->coupling.gas.walled ? clear_of_solids(&pass->coupling.gas, cloud) : cloud;
}

// What the whole kick has already added to the velocity.
KERNEL_FUNCTION double kick_of(const GrainPass *pass, int64_t slot, int axis) {
    return pass->acceleration[axis] ? pass->acceleration[axis][slot] * pass->dt : 0;
}

typedef struct {
    double share; // a
    double lateness;
    double kick[3];
    // The velocity that the drag acts on. It holds only part of the kick, which makes the step
    // exact for a steady force, and so gives the terminal velocity g t_s at any dt.
    double velocity[3];
} Grain;

KERNEL_FUNCTION Grain grain_of(const GrainPass *pass, int64_t slot) {
    Grain grain;
    grain.share = closed_share(pass->k[slot]);
    grain.lateness = lateness(pass->k[slot]);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        grain.kick[axis] = kick_of(pass, slot, axis);
        grain.velocity[axis] =
            pass->view.velocity[axis][slot] - (0.5 - grain.lateness) * grain.kick[axis];
    }
    return grain;
}

KERNEL_FUNCTION GasVector gas_in(const GasField *gas, const int cell[3]) {
    return primitive_of(gas_load(gas->values, gas->layout.size, layout_index(&gas->layout, cell)),
                        &gas->law);
}

KERNEL_FUNCTION double k_of(const GrainPass *pass, int64_t slot, const Cloud *cloud) {
    if (cloud->scale == 0) {
        return 0;
    }
    if (pass->law.kind == LAW_STOPPING_TIME) {
        return pass->dt / pass->law.stopping_time;
    }
    double kick[3];
    Surroundings around = {0, 0, {0, 0, 0}};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        kick[axis] = kick_of(pass, slot, axis);
        around.slip[axis] = pass->view.velocity[axis][slot] - kick[axis];
    }
    UNROLL
    for (int corner = 0; corner < CORNERS; corner++) {
        int cell[3];
        const double weight = corner_weight(cloud, corner, cell);
        if (weight > 0) {
            const GasVector gas = gas_in(&pass->coupling.gas, cell);
            around.density += weight * gas.q[DENSITY];
            around.pressure += weight * greater(gas.q[PRESSURE], 0);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                around.slip[axis] -= weight * gas.q[VELOCITY + axis];
            }
        }
    }
    return sized_k(&pass->law, pass->view.mass[slot], pass->radius[slot], &around, kick, pass->dt);
}

KERNEL_FUNCTION void slip_through(const GrainPass *pass, const Grain *grain, const int cell[3],
                                  double slip[3]) {
    const GasVector gas = gas_in(&pass->coupling.gas, cell);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slip[axis] = grain->velocity[axis] - gas.q[VELOCITY + axis];
    }
}

KERNEL_FUNCTION void measure_grain(const GrainPass *pass, int64_t slot) {
    if (!particle_exists(&pass->view, slot)) {
        return;
    }
    const Cloud cloud = cloud_in_gas(pass, slot);
    pass->k[slot] = k_of(pass, slot, &cloud);
    const Grain grain = grain_of(pass, slot);
    double square = dot_axes(grain.kick, grain.kick);
    UNROLL
    for (int corner = 0; corner < CORNERS; corner++) {
        int cell[3];
        if (corner_weight(&cloud, corner, cell) > 0) {
            double slip[3];
            slip_through(pass, &grain, cell, slip);
            square = greater(square, dot_axes(slip, slip));
        }
    }
    const double coupled = pass->view.mass[slot] * grain.share;
    atomic_raise_magnitude(&pass->maxima[MOST_COUPLED], coupled);
    atomic_raise_magnitude(&pass->maxima[MOST_SHARE], coupled * grain.share);
    atomic_raise_magnitude(&pass->maxima[MOST_SPEED], sqrt(square));
}
ITEM_KERNEL(drag_measure_grains, GrainPass, measure_grain)

KERNEL_FUNCTION void measure_tile(const GrainPass *pass, int64_t tile) {
    atomic_raise(&pass->maxima[MOST_IN_TILE], (uint64_t)pass->view.tile_count[tile]);
}
ITEM_KERNEL(drag_measure_tiles, GrainPass, measure_tile)

KERNEL_FUNCTION void add_units(const Coupling *coupling, int plane, int64_t index, double units) {
    const int64_t whole = (int64_t)rint(units);
    if (whole != 0) {
        atomic_add(&coupling_word(coupling, plane, index)->whole, whole);
    }
}

KERNEL_FUNCTION void deposit_grain(const GrainPass *pass, int64_t slot) {
    if (!particle_exists(&pass->view, slot)) {
        return;
    }
    const Coupling *coupling = &pass->coupling;
    const FixedScales *scales = &coupling->scales;
    const Cloud cloud = cloud_in_gas(pass, slot);
    const Grain grain = grain_of(pass, slot);
    const double whole = pass->view.mass[slot] * grain.share;
    UNROLL
    for (int corner = 0; corner < CORNERS; corner++) {
        int cell[3];
        const double weight = corner_weight(&cloud, corner, cell);
        if (weight > 0) {
            const int64_t index = layout_index(&coupling->layout, cell);
            const double coupled = weight * whole;
            double slip[3];
            slip_through(pass, &grain, cell, slip);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                add_units(coupling, PLANE_PUSH + axis, index, coupled * slip[axis] * scales->push);
            }
            add_units(coupling, PLANE_SHARE, index, coupled * grain.share * scales->share);
            add_units(coupling, PLANE_COUPLED, index, greater(coupled * scales->coupled, 1));
        }
    }
}
ITEM_KERNEL(drag_deposit_grains, GrainPass, deposit_grain)

KERNEL_FUNCTION void gap_to_target(const Coupling *coupling, const Grain *grain, int64_t index,
                                   double gap[3]) {
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        gap[axis] =
            coupling_word(coupling, PLANE_TARGET + axis, index)->real - grain->velocity[axis];
    }
}

// Per unit mass of one part of a grain: the integral of slip^2 / t_s over the step, and the kinetic
// energy that is lost as the parts merge. As a sum of squares it is never negative.
KERNEL_FUNCTION double heat_of_part(const Grain *grain, const double gap[3],
                                    const double mean_gap[3]) {
    const double share = grain->share;
    double change[3];
    double spread[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        change[axis] = share * gap[axis] + grain->kick[axis];
        spread[axis] = share * (gap[axis] - mean_gap[axis]);
    }
    const double share_over_k = 1 - share * (0.5 + grain->lateness);
    return share * share_over_k * dot_axes(gap, gap) + grain->lateness * dot_axes(change, change) +
           0.5 * dot_axes(spread, spread);
}

KERNEL_FUNCTION void relax_grain(const GrainPass *pass, int64_t slot) {
    if (!particle_exists(&pass->view, slot)) {
        return;
    }
    const Coupling *coupling = &pass->coupling;
    const Cloud cloud = cloud_in_gas(pass, slot);
    const Grain grain = grain_of(pass, slot);
    double mean_gap[3] = {0, 0, 0};
    UNROLL
    for (int corner = 0; corner < CORNERS; corner++) {
        int cell[3];
        const double weight = corner_weight(&cloud, corner, cell);
        if (weight > 0) {
            double gap[3];
            gap_to_target(coupling, &grain, layout_index(&coupling->layout, cell), gap);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                mean_gap[axis] += weight * gap[axis];
            }
        }
    }
    const double mass = pass->view.mass[slot];
    UNROLL
    for (int corner = 0; corner < CORNERS; corner++) {
        int cell[3];
        const double weight = corner_weight(&cloud, corner, cell);
        if (weight > 0) {
            const int64_t index = layout_index(&coupling->layout, cell);
            double gap[3];
            gap_to_target(coupling, &grain, index, gap);
            const double heat = weight * mass * heat_of_part(&grain, gap, mean_gap);
            add_units(coupling, PLANE_GRAIN_HEAT, index, heat * coupling->scales.heat);
        }
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        pass->view.velocity[axis][slot] += grain.share * mean_gap[axis];
    }
}
ITEM_KERNEL(drag_relax_grains, GrainPass, relax_grain)

KERNEL_FUNCTION void find_zero(const ZeroSearch *search, int64_t slot) {
    if (particle_exists(&search->view, slot) && search->values[slot] == 0) {
        atomic_raise(search->found, ~(uint64_t)search->view.id[slot]);
    }
}
ITEM_KERNEL(drag_find_zero, ZeroSearch, find_zero)
