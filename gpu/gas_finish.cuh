// The last stage of the gas's sweep for a cell: its source terms, its tallies and its store.
#pragma once

#include "gpu/gas_features.cuh"

// A cell whose fluxes are all known.
struct Arrival {
    int cell[3];
    int64_t index;
    GasVector old;
    GasVector state;
    MassFluxes mass;
    bool cold;
    HeatFlux heat_loss;
};

template <int FEATURES>
__device__ __forceinline__ bool keeps_tally(const GasStep &step, int tally) {
    using Gravity = GravityOf<FEATURES>;
    const bool sources = FEATURES & WITH_SOURCES;
    return tally == TALLY_COOLED           ? sources
           : tally <= TALLY_EXTERNAL_WORK  ? Gravity::any(step)
           : tally == TALLY_LEFT_POTENTIAL ? Gravity::meshed(step)
           : tally <= TALLY_FLOORED_ENERGY ? sources && step.limits.any
                                           : true;
}

// Takes a cell from its fluxes to memory, and returns its signal rate. A solid cell is never
// physical, and stays empty in both buffers.
template <int FEATURES, int THREADS>
__device__ __forceinline__ double finish(const GasStep &step, const GravityOf<FEATURES> &column,
                                         const Arrival &arrival, double *tallies, double *floored) {
    using Gravity = GravityOf<FEATURES>;
    const int *cell = arrival.cell;
    const bool cold = arrival.cold;
    Outcome outcome = outcome_of(arrival.state);
    if (Gravity::any(step)) {
        const CellGravity gravity = column.at(step, cell[0], cell[1], cell[2], true);
        const GravityStep falling = gravity_step(&step);
        const AfterGravity fallen =
            apply_gravity(arrival.old, arrival.state, &gravity, &arrival.mass, &falling, cold,
                          Gravity::FIRST_AXIS, Gravity::meshed(step));
        outcome = outcome_of_gravity(arrival.state, fallen);
        if (Gravity::meshed(step)) {
            step.gravity.mesh.owed[arrival.index] = owed_work(&fallen);
        }
    }
    if (FEATURES & ISOTHERMAL) {
        outcome = with_carried_heat(arrival.old, outcome,
                                    outcome.state.q[DENSITY] * step.old.eos.fixed_heat);
    } else if (cold) {
        outcome = with_dual_energy(&step, arrival.old, outcome, arrival.heat_loss);
    }
    if (!outcome_is_physical(outcome)) {
        if (!(FEATURES & WITH_WALLS) || !gas_is_solid(arrival.old.q[DENSITY])) {
            mark_cell(&step, arrival.index, 1);
        }
        return 0;
    }
    if (FEATURES & WITH_SOURCES) {
        outcome = cool_and_limit(&step, outcome);
        *floored = outcome.tally[TALLY_FLOORED_MASS];
    }
    if (Gravity::meshed(step)) {
        outcome.tally[TALLY_LEFT_POTENTIAL] =
            potential_leaving(&step, cell, &arrival.mass, *floored);
    }
    UNROLL
    for (int tally = 0; tally < CELL_TALLIES; tally++) {
        if (keeps_tally<FEATURES>(step, tally) && (tally != TALLY_DUAL_ENERGY || cold)) {
            tallies[(tally - FIRST_TALLY<FEATURES>)*THREADS] += outcome.tally[tally];
        }
    }
    gas_store(step.next, step.old.layout.size, arrival.index, outcome.state);
    return signal_rate(outcome.state, outcome.thermal, &step.old);
}

template <int FEATURES, int THREADS>
__device__ __forceinline__ void flush_tallies(const GasStep &step, double *tallies) {
#pragma unroll 1
    for (int tally = FIRST_TALLY<FEATURES>; tally < CELL_TALLIES; tally++, tallies += THREADS) {
        if (*tallies != 0) {
            exact_sum_add(&step.tallies[tally], *tallies);
            *tallies = 0;
        }
    }
}
