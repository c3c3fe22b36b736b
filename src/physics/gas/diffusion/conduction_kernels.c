#include "physics/gas/diffusion/conduction_kernels.h"

#include "core/kernel.h"
#include "physics/gas/diffusion/cell_kernels.h"
#include "physics/gas/limiter.h"

// The saturated flux is this times rho (P/rho)^1.5: Cowie and McKee's 5 phi, with phi = 0.3.
#define SATURATED_FLUX 1.5

// A field whose B^2 is under this share of the pressure is rounding, and has no lines to follow.
#define NEGLIGIBLE_FIELD 1e-30

// The error that is tolerated in cold gas, as a share of its own temperature.
#define COLD_TOLERANCE 0.1

KERNEL_FUNCTION double heat_capacity(const DiffusionPass *pass, int64_t index) {
    return pass->conduction.specific_heat * gas_density(&pass->view.gas, index);
}

KERNEL_FUNCTION double true_temperature(const DiffusionPass *pass, double nominal) {
    return temperature_from_nominal(pass->view.scale.ionises, nominal);
}

// Of the gas at `index`, if it had this temperature and were in `cell`.
KERNEL_FUNCTION double conductivity_at(const DiffusionPass *pass, const int cell[3], int64_t index,
                                       double nominal) {
    if (pass->conduction.spitzer > 0) {
        const double temperature = true_temperature(pass, nominal);
        return pass->conduction.spitzer * temperature * temperature * sqrt(temperature);
    }
    GasVector state = gas_read(&pass->view.gas, index);
    state.q[ENERGY] = total_energy(kinetic_energy(state), heat_capacity(pass, index) * nominal);
    return coefficient_in(pass, cell, state);
}

KERNEL_FUNCTION void start_temperature(const DiffusionPass *pass, const int cell[3]) {
    const Grid *grid = &pass->view.grid;
    if (!box_contains(grid->brick, cell) && !is_inflow_ghost(grid, cell)) {
        return;
    }
    const int64_t index = layout_index(&pass->layout, cell);
    const GasVector state = gas_read(&pass->view.gas, index);
    double nominal = 0;
    double conductivity = 0;
    if (!gas_is_solid(state.q[DENSITY])) {
        nominal = thermal_energy(state) / heat_capacity(pass, index);
        note_extremes(pass, 0, nominal);
        // The formula need not hold outside the box, so a ghost cell has the place of the edge's.
        int inside[3];
        for (int axis = 0; axis < 3; axis++) {
            const int side = side_beyond(grid, axis, cell[axis]);
            inside[axis] = cell[axis] - (side < 0 ? 0 : outward_sign(side));
        }
        if (box_contains(grid->brick, inside)) {
            conductivity =
                checked_coefficient(pass, inside, conductivity_at(pass, inside, index, nominal));
        }
    }
    pass->start[index] = nominal;
    pass->start[pass->layout.size + index] = conductivity;
}
CELL_KERNEL(conduction_start, DiffusionPass, start_temperature)

// The mean of two cells', which lets a front of heat enter gas that does not conduct yet. But where
// the difference is one of density, the thin gas is the bottleneck, as in a harmonic mean.
KERNEL_FUNCTION double face_conductivity(const DiffusionPass *pass, const double *stage,
                                         int64_t one, int64_t other) {
    const double *kappa = stage + pass->layout.size;
    const bool thinner = gas_density(&pass->view.gas, one) < gas_density(&pass->view.gas, other);
    const int64_t thin = thinner ? one : other;
    const int64_t dense = thinner ? other : one;
    const double mean = 0.5 * (kappa[one] + kappa[other]);
    if (mean <= 2 * kappa[thin]) {
        return mean;
    }
    const double ratio = gas_density(&pass->view.gas, thin) / gas_density(&pass->view.gas, dense);
    return min_real(mean, 2 * max_real(kappa[thin], ratio * kappa[dense]));
}

KERNEL_FUNCTION void bound_conduction_rate(const DiffusionPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->layout, cell);
    const int32_t links = pass->links[index];
    if (links == NOT_GAS) {
        return;
    }
    double faces[6];
    UNROLL
    for (int face = 0; face < 6; face++) {
        const bool shared = link_has_values(link_at(links, face / 2, face % 2));
        const int64_t other =
            index + (shared ? outward_sign(face % 2) * pass->layout.stride[face / 2] : 0);
        faces[face] =
            face_conductivity(pass, pass->start, index, other) / pass->conduction.specific_heat;
    }
    bound_decay(pass, index, faces);
}
CELL_KERNEL(conduction_bound_rate, DiffusionPass, bound_conduction_rate)

// A stage may stray beyond the extremes, where the conductivity may have no meaning.
KERNEL_FUNCTION double within_extremes(const DiffusionPass *pass, double nominal) {
    return min_real(max_real(nominal, pass->lowest), pass->highest);
}

// The limited change of the temperature across a cell.
KERNEL_FUNCTION double temperature_slope(const DiffusionPass *pass, int64_t index, int axis) {
    const int32_t links = pass->links[index];
    if (!link_has_values(link_at(links, axis, 0)) || !link_has_values(link_at(links, axis, 1))) {
        return 0;
    }
    const double *own = pass->now + index;
    const int64_t stride = pass->layout.stride[axis];
    const double middle = true_temperature(pass, *own);
    const double below = true_temperature(pass, own[-stride]) - middle;
    const double above = true_temperature(pass, own[stride]) - middle;
    return 2 * half_slope(link_nearness(link_at(links, axis, 0)) * below, 0,
                          link_nearness(link_at(links, axis, 1)) * above);
}

// A cell's lower face, by the cells on its two sides.
typedef struct {
    FaceLink link;
    int64_t values[2]; // whose temperatures count
    int64_t gas[2];    // the same, but with the cell inside for a ghost cell
} HeatFace;

KERNEL_FUNCTION HeatFace heat_face(const DiffusionPass *pass, int64_t index, int axis) {
    const int64_t below = index - pass->layout.stride[axis];
    HeatFace face = {LINK_SOLID, {below, index}, {below, index}};
    if (pass->links[index] != NOT_GAS) {
        face.link = link_at(pass->links[index], axis, 0);
        face.gas[0] = face.link == LINK_GAS ? below : index;
    } else if (pass->links[below] != NOT_GAS) {
        face.link = link_at(pass->links[below], axis, 1);
        face.gas[1] = below;
    }
    if (face.link == LINK_OPEN) {
        face.values[0] = face.values[1] = face.gas[0];
    }
    return face;
}

KERNEL_FUNCTION bool is_brick_face(const DiffusionPass *pass, const int cell[3], int axis) {
    const int *upper = pass->view.grid.brick.upper;
    return grid_uses_axis(&pass->view.grid, axis) &&
           cell[across(axis, 0)] < upper[across(axis, 0)] &&
           cell[across(axis, 1)] < upper[across(axis, 1)];
}

KERNEL_FUNCTION Triple field_on_face(const DiffusionPass *pass, const int cell[3], int axis,
                                     const HeatFace *face) {
    const FaceField *field = &pass->view.field;
    const int64_t index = layout_index(&field->layout, cell);
    const int64_t above = layout_index(&pass->layout, cell);
    Triple found;
    found.value[axis] = field->values[axis * field->layout.size + index];
    UNROLL
    for (int t = 0; t < 2; t++) {
        const int i = across(axis, t);
        double sums[2];
        UNROLL
        for (int side = 0; side < 2; side++) {
            const double *lower = field->values + i * field->layout.size + index -
                                  (face->gas[side] == above ? 0 : field->reach[axis]);
            sums[side] = lower[0] + lower[field->reach[i]];
        }
        found.value[i] = 0.25 * sum_of_faces(sums);
    }
    return found;
}

// The gradient along a face is limited twice, in each cell and between the two, so that no heat
// flows from a cold cell into a hotter extreme (Sharma and Hammett 2007).
KERNEL_FUNCTION double conducted_flux(const DiffusionPass *pass, const int cell[3], int64_t index,
                                      int axis) {
    const HeatFace face = heat_face(pass, index, axis);
    if (face.link == LINK_MIRROR || face.link == LINK_SOLID) {
        return 0;
    }
    const GasField *gas = &pass->view.gas;
    const ConductionLaw *law = &pass->conduction;
    const double conductivity = face_conductivity(pass, pass->now, face.values[0], face.values[1]);
    double gradient[3];
    gradient[axis] = (true_temperature(pass, pass->now[face.values[1]]) -
                      true_temperature(pass, pass->now[face.values[0]])) *
                     (link_nearness(face.link) * gas->inverse_spacing[axis]);
    if (!law->follows_field && law->spitzer == 0) {
        return -conductivity * gradient[axis];
    }
    UNROLL
    for (int t = 0; t < 2; t++) {
        const int i = across(axis, t);
        gradient[i] = 2 * gas->inverse_spacing[i] *
                      half_slope(-temperature_slope(pass, face.gas[0], i), 0,
                                 temperature_slope(pass, face.gas[1], i));
    }
    double slope = gradient[axis];
    double squared = dot_axes(gradient, gradient);
    if (law->follows_field) {
        const Triple field = field_on_face(pass, cell, axis, &face);
        const double strength = dot_axes(field.value, field.value);
        const double thermal = heat_capacity(pass, face.gas[0]) * pass->start[face.gas[0]] +
                               heat_capacity(pass, face.gas[1]) * pass->start[face.gas[1]];
        if (strength > NEGLIGIBLE_FIELD * gas_pressure(gas, 0.5 * thermal)) {
            const double projected = dot_axes(field.value, gradient);
            const double along = projected / strength;
            slope = along * field.value[axis];
            squared = along * projected;
        }
    }
    if (law->spitzer == 0) {
        return -conductivity * slope;
    }
    const int64_t upwind = slope > 0 ? face.values[1] : face.values[0];
    const double speed_squared =
        gas_pressure(gas, law->specific_heat * within_extremes(pass, pass->now[upwind]));
    const double saturated =
        SATURATED_FLUX * gas_density(gas, upwind) * speed_squared * sqrt(speed_squared);
    return -conductivity * slope * (saturated / (saturated + conductivity * sqrt(squared)));
}

KERNEL_FUNCTION void find_heat_fluxes(const DiffusionPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->layout, cell);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (is_brick_face(pass, cell, axis)) {
            const int64_t at = axis * pass->layout.size + index;
            const double flux =
                conducted_flux(pass, cell, index, axis) * pass->view.gas.inverse_spacing[axis];
            pass->flux[at] = flux;
            pass->passed[at] = (pass->stage.first ? 0 : pass->passed[at]) +
                               pass->stage.weight_before * pass->duration * flux;
        }
    }
}
CELL_KERNEL(conduction_find_fluxes, DiffusionPass, find_heat_fluxes)

// What fluxes bring into a cell and take out of it, per volume.
typedef struct {
    double in;
    double out;
    double net;
} HeatTraffic;

KERNEL_FUNCTION HeatTraffic heat_traffic(const DiffusionPass *pass, const double *fluxes,
                                         int64_t index) {
    double in[3] = {0, 0, 0};
    double out[3] = {0, 0, 0};
    double net[3] = {0, 0, 0};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (grid_uses_axis(&pass->view.grid, axis)) {
            const double below = fluxes[axis * pass->layout.size + index];
            const double above =
                fluxes[axis * pass->layout.size + index + pass->layout.stride[axis]];
            in[axis] = max_real(below, 0) + max_real(-above, 0);
            out[axis] = max_real(-below, 0) + max_real(above, 0);
            net[axis] = below - above;
        }
    }
    const HeatTraffic traffic = {sum_axes(in), sum_axes(out), sum_axes(net)};
    return traffic;
}

KERNEL_FUNCTION void stage_temperature(const DiffusionPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->layout, cell);
    if (pass->links[index] == NOT_GAS) {
        return;
    }
    const double rate = heat_traffic(pass, pass->flux, index).net / heat_capacity(pass, index);
    const double nominal = within_extremes(pass, take_stage(pass, index, rate));
    if (pass->conduction.spitzer > 0 || pass->view.names.count > 0) {
        pass->older[pass->layout.size + index] =
            max_real(conductivity_at(pass, cell, index, nominal), 0);
    }
}
CELL_KERNEL(conduction_stage, DiffusionPass, stage_temperature)

KERNEL_FUNCTION void end_temperature(const DiffusionPass *pass, const int cell[3]) {
    const double rounding = 1e-15;
    const int64_t index = layout_index(&pass->layout, cell);
    if (pass->links[index] == NOT_GAS) {
        return;
    }
    const HeatTraffic heat = heat_traffic(pass, pass->passed, index);
    const double capacity = heat_capacity(pass, index);
    const double start = pass->start[index];
    const double change = heat.net / capacity;
    end_super_step(pass, index, change,
                   min_real(pass->tolerance, COLD_TOLERANCE * (start + max_real(change, 0))));
    const double spare = capacity * (start - pass->lowest);
    const double room = capacity * (pass->highest - start);
    const double slack = rounding * (capacity * start + (heat.in + heat.out));
    const bool too_cold = -heat.net > spare + slack;
    const bool too_hot = heat.net > room + slack;
    pass->older[index] = too_cold ? (heat.in + spare) / heat.out : 1;
    pass->older[pass->layout.size + index] = too_hot ? (heat.out + room) / heat.in : 1;
    if (too_cold || too_hot) {
        atomic_raise(&pass->found[FOUND_STRAYING], 1);
    }
}
CELL_KERNEL(conduction_end, DiffusionPass, end_temperature)

KERNEL_FUNCTION void limit_heat_fluxes(const DiffusionPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->layout, cell);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (is_brick_face(pass, cell, axis)) {
            double *passed = pass->passed + axis * pass->layout.size + index;
            const int64_t below = index - pass->layout.stride[axis];
            const int64_t giver = *passed > 0 ? below : index;
            const int64_t taker = *passed > 0 ? index : below;
            *passed *= min_real(
                pass->links[giver] == NOT_GAS ? 1 : pass->older[giver],
                pass->links[taker] == NOT_GAS ? 1 : pass->older[pass->layout.size + taker]);
        }
    }
}
CELL_KERNEL(conduction_limit, DiffusionPass, limit_heat_fluxes)

KERNEL_FUNCTION void apply_temperature(const DiffusionPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->layout, cell);
    const int32_t links = pass->links[index];
    if (links == NOT_GAS) {
        return;
    }
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int side = face % 2;
        if (grid_uses_axis(&pass->view.grid, axis) && link_at(links, axis, side) != LINK_GAS) {
            const int64_t at = axis * pass->layout.size + index + side * pass->layout.stride[axis];
            exact_sum_add(&pass->tallies[TALLY_LEFT_ENERGY], outward_sign(side) * pass->passed[at]);
        }
    }
    const GasField *gas = &pass->view.gas;
    write_diffused(gas, index, gas_read(gas, index), heat_traffic(pass, pass->passed, index).net);
}
CELL_KERNEL(conduction_apply, DiffusionPass, apply_temperature)
