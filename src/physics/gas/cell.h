// How other modules read the gas in a cell, and give it mass, momentum or heat. They may use a
// state's density and momentum (or velocity and pressure) directly. Its energy, the equation of
// state and the arrays are reached only through these functions. A kernel that changes cells goes
// like this:
//
//     GasEdits edits = {0};
//     for (each of this thread's cells) {
//         gas_write(gas, index, gas_add(gas_read(gas, index), parcel), &edits);
//     }
//     gas_commit(gas, edits);
//
// Amounts are per volume, and `index` is a cell's place in gas->layout.
#pragma once

#include "physics/gas/state.h"

// Reading. thermal_energy() and kinetic_energy() take what gas_read() returns.

KERNEL_FUNCTION GasVector gas_read(const GasField *gas, int64_t index) {
    return gas_load(gas->values, gas->layout.size, index);
}

// Of the first `variables` that gas_read() reads.
KERNEL_FUNCTION void gas_prefetch(const GasField *gas, int64_t index, int variables) {
    UNROLL
    for (int v = 0; v < variables; v++) {
        prefetch(gas->values + v * gas->layout.size + index);
    }
}

KERNEL_FUNCTION GasVector gas_read_cell(const GasField *gas, const int cell[3]) {
    return gas_read(gas, layout_index(&gas->layout, cell));
}

KERNEL_FUNCTION double gas_density(const GasField *gas, int64_t index) {
    return gas->values[index];
}

KERNEL_FUNCTION double gas_momentum(const GasField *gas, int axis, int64_t index) {
    return gas->values[(MOMENTUM + axis) * gas->layout.size + index];
}

// The densities of one passive scalar. The gas does not depend on them, so they may be written.
KERNEL_FUNCTION double *gas_scalar(const GasField *gas, int which) {
    return gas->values + species_offset(gas, which);
}

// The total, of a state or a parcel.
KERNEL_FUNCTION double gas_energy(GasVector state) {
    return state.q[ENERGY];
}

KERNEL_FUNCTION GasVector gas_primitive(const GasField *gas, GasVector state) {
    return primitive_of(state, &gas->eos);
}

KERNEL_FUNCTION double gas_pressure(const GasField *gas, double thermal) {
    return gas->eos.gamma_less_one * thermal;
}

// rho c^2 / P. Barotropic gas gives its isothermal speed of sound here and below.
KERNEL_FUNCTION double gas_stiffness(const GasField *gas) {
    return gas->eos.closed ? 1 : gas->eos.gamma;
}

KERNEL_FUNCTION double gas_sound_speed(const GasField *gas, double density, double pressure) {
    return root_of_ratio(gas_stiffness(gas) * pressure, density);
}

// rho c^2
KERNEL_FUNCTION double gas_bulk_modulus(const GasField *gas, double thermal) {
    return gas_stiffness(gas) * gas->eos.gamma_less_one * thermal;
}

// Whether the Jeans length, c sqrt(pi / (G rho)), is shorter than `length`.
KERNEL_FUNCTION bool gas_is_jeans_unstable(const GasField *gas, GasVector state, double constant,
                                           double length) {
    const double column = state.q[DENSITY] * length;
    return PI * gas_stiffness(gas) * gas_pressure(gas, thermal_energy(state)) <
           constant * column * column;
}

// Changing a state.

// Matter to add to a cell. `energy` is its kinetic and thermal energy together.
KERNEL_FUNCTION GasVector gas_parcel(double mass, const double momentum[3], double energy) {
    const GasVector parcel = {{mass, momentum[0], momentum[1], momentum[2], energy}};
    return parcel;
}

KERNEL_FUNCTION GasVector gas_add(GasVector state, GasVector parcel) {
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        state.q[v] += parcel.q[v];
    }
    return state;
}

// Heat, or the work that goes with a change of the state's momentum.
KERNEL_FUNCTION GasVector gas_add_energy(GasVector state, double energy) {
    state.q[ENERGY] += energy;
    return state;
}

// For a state whose mass or momentum was replaced: its heat is what it had, plus what that freed.
KERNEL_FUNCTION void gas_set_heat(GasVector *state, double thermal, double dissipated) {
    state->q[ENERGY] = thermal + (kinetic_energy(*state) + dissipated);
}

// Raises the thermal energy to `least` if it is below that. Returns how far above it is.
KERNEL_FUNCTION double gas_floor_heat(GasVector *state, double least) {
    const double total = total_energy(kinetic_energy(*state), least);
    state->q[ENERGY] = max_real(state->q[ENERGY], total);
    return state->q[ENERGY] - total;
}

// Writing.

// What one thread's writes mean for the gas's next step. They are gathered here, so that the thread
// makes its atomic operations once, in gas_commit().
typedef struct {
    double fastest;
    int64_t heated; // not a bool, whose padding would cost a GPU registers
} GasEdits;

KERNEL_FUNCTION GasEdits gas_join_edits(GasEdits one, GasEdits other) {
    const GasEdits both = {max_real(one.fastest, other.fastest), one.heated | other.heated};
    return both;
}

// Goes with a gas_write() whose heat has had no time to cool. The gas then cools it before it can
// do work.
KERNEL_FUNCTION void gas_note_heat(const GasField *gas) {
    atomic_raise(gas->heated, 1);
}

KERNEL_FUNCTION void gas_commit(const GasField *gas, GasEdits edits) {
    if (edits.fastest > 0) {
        atomic_raise_magnitude(gas->fastest, edits.fastest);
    }
    if (edits.heated) {
        gas_note_heat(gas);
    }
}

// Stores the variables from `first` on. For the gas's own use.
KERNEL_FUNCTION void store_edit(const GasField *gas, int64_t index, GasVector state, int first,
                                GasEdits *edits) {
    UNROLL
    for (int v = first; v < GAS_VARIABLES; v++) {
        gas->values[v * gas->layout.size + index] = state.q[v];
    }
    edits->fastest = max_real(signal_rate(state, thermal_energy(state), gas), edits->fastest);
}

KERNEL_FUNCTION void gas_write(const GasField *gas, int64_t index, GasVector state,
                               GasEdits *edits) {
    store_edit(gas, index, state, DENSITY, edits);
}

// Returns the energy that the cell has gained, after rounding.
KERNEL_FUNCTION double gas_heat_cell(const GasField *gas, int64_t index, double heat,
                                     GasEdits *edits) {
    const GasVector before = gas_read(gas, index);
    const GasVector after = gas_add_energy(before, heat);
    store_edit(gas, index, after, ENERGY, edits);
    edits->heated = 1;
    return gas_energy(after) - gas_energy(before);
}

// Changes the velocity of a cell that holds `state`, and keeps the heat.
KERNEL_FUNCTION void gas_kick_cell(const GasField *gas, int64_t index, GasVector state,
                                   const double change[3], GasEdits *edits) {
    const int64_t size = gas->layout.size;
    if (gas_is_solid(state.q[DENSITY])) {
        return;
    }
    const double thermal = thermal_energy(state);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (change[axis] != 0) {
            state.q[MOMENTUM + axis] += state.q[DENSITY] * change[axis];
            gas->values[(MOMENTUM + axis) * size + index] = state.q[MOMENTUM + axis];
        }
    }
    state.q[ENERGY] = total_energy(kinetic_energy(state), thermal);
    gas->values[ENERGY * size + index] = state.q[ENERGY];
    edits->fastest = max_real(signal_rate(state, thermal, gas), edits->fastest);
}

// The rest need no gas_commit().

// With a magnetic field, the gas measures its signals again once any has been reported.
KERNEL_FUNCTION void report_least_signal(const GasField *gas) {
    atomic_raise(gas->fastest, 1);
}

// Takes heat that the cell can spare, which only slows its signals. Returns its gain, after
// rounding.
KERNEL_FUNCTION double gas_cool_cell(const GasField *gas, int64_t index, double heat) {
    double *energy = &gas->values[ENERGY * gas->layout.size + index];
    const double before = *energy;
    *energy -= heat;
    return *energy - before;
}

// Takes away a share of a cell's `state`, but not of its scalars. The rest keeps its velocity and
// temperature. Returns the energy that is lost.
KERNEL_FUNCTION double gas_take_share(const GasField *gas, int64_t index, GasVector state,
                                      double share) {
    const double before = gas_energy(state);
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        state.q[v] -= share * state.q[v];
    }
    gas_store(gas->values, gas->layout.size, index, state);
    report_least_signal(gas);
    return before - gas_energy(state);
}

// Writes a state that the gas's step is about to replace, and that so limits no later step.
KERNEL_FUNCTION void gas_write_before_step(const GasField *gas, int64_t index, GasVector state) {
    state.q[ENERGY] = max_real(state.q[ENERGY], least_total(kinetic_energy(state)));
    gas_store(gas->values, gas->layout.size, index, state);
}

// With its scalars, between the gas and a private copy of some cells. A negative `source` gives
// zeros.
KERNEL_FUNCTION void gas_copy_cell(const GasField *to, int64_t index, const GasField *from,
                                   int64_t source) {
    for (int v = 0; v < GAS_VARIABLES + to->species; v++) {
        to->values[v * to->layout.size + index] =
            source < 0 ? 0 : from->values[v * from->layout.size + source];
    }
    report_least_signal(to);
}
