// The kernels that more than one process uses.
#pragma once

#include "physics/gas/diffusion/pass.h"

// Over the brick and one layer around it. The ghost cells of the density must be current.
void diffusion_link_cells(Box box, const DiffusionPass *args);

// Over the runs: adds up the positive and the negative `heat`.
void diffusion_sum_heat(int64_t count, const DiffusionPass *args);

// Gershgorin's bound on the rate of decay, for something per mass whose flux through each face is
// its gradient times these coefficients.
KERNEL_FUNCTION void bound_decay(const DiffusionPass *pass, int64_t index, const double faces[6]) {
    const GasField *gas = &pass->view.gas;
    double rates[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int lower = 2 * axis;
        rates[axis] = 2 * sum_of_faces(faces + lower) * gas->inverse_spacing[axis] *
                      gas->inverse_spacing[axis];
    }
    atomic_raise_magnitude(&pass->found[FOUND_RATE], sum_axes(rates) / gas_density(gas, index));
}

// Viscous and ohmic heating are the kinetic or magnetic energy that a cell loses and does not pass
// on, so they conserve energy. Truncation can make that negative where it should be almost zero,
// and cold gas cannot pay. Such a cell gets none, and all others that share less.
KERNEL_FUNCTION double heat_gained(const DiffusionPass *pass, int64_t index) {
    const double heat = pass->heat[index];
    if (heat < 0) {
        exact_sum_add(&pass->tallies[TALLY_FLOORED_ENERGY], -pass->heat_owed * heat);
        return 0;
    }
    return pass->heat_kept * heat;
}

// Writes a cell that gains `energy`.
KERNEL_FUNCTION void write_diffused(const GasField *gas, int64_t index, GasVector state,
                                    double energy) {
    state.q[ENERGY] = max_real(state.q[ENERGY] + energy, least_total(kinetic_energy(state)));
    GasEdits edits = {0, 1};
    store_edit(gas, index, state, MOMENTUM, &edits);
    gas_commit(gas, edits);
}
