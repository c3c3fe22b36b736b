// What one event does to the gas: the thermal, momentum and hybrid models.
#pragma once

#include "feedback/blast.h"
#include "feedback/crew.h"

KERNEL_FUNCTION void heat_cell(const Blast *blast, const Event *event, const int offset[3],
                               double weight, Aftermath *after) {
    const int64_t index = blast_index(blast, event, offset);
    const GasVector state =
        gas_load(blast->gas.values, blast->gas.layout.size, greater_integer(index, 0));
    const double energy = event->supernovae * blast->rules.energy;
    blast_write(blast, index, state, ejecta_share(blast, event, weight, energy), after);
}

CREW_FUNCTION void heat_sphere(const Blast *blast, const Event *event, Aftermath *after) {
    const Box around = {{-3, -3, -3}, {4, 4, 4}};
    int offset[3];
    int members = 0;
    for (int cell = crew_member(); cell < box_volume(around); cell += CREW_SIZE) {
        box_cell(around, cell, offset);
        members += in_sphere(event->fraction, offset);
    }
    const double weight = 1 / crew_sum(members);
    for (int cell = crew_member(); cell < box_volume(around); cell += CREW_SIZE) {
        box_cell(around, cell, offset);
        if (in_sphere(event->fraction, offset)) {
            heat_cell(blast, event, offset, weight, after);
        }
    }
}

CREW_FUNCTION void thermal_blast(const Blast *blast, const Event *event, NearStencil *stencil,
                                 Aftermath *after) {
    if (blast->rules.thermal_stencil == STENCIL_SPHERE) {
        heat_sphere(blast, event, after);
        return;
    }
    near_stencil(blast->rules.thermal_stencil, event->fraction, stencil);
    for (int held = 0; held < CELLS_HELD; held++) {
        if (stencil->cells[held].member) {
            int offset[3];
            held_offset(held, offset);
            heat_cell(blast, event, offset, stencil->cells[held].weight, after);
        }
    }
}

// The gas in this member's cells of the momentum stencil, and the count and mean of them all.
typedef struct {
    int64_t index[CELLS_HELD];
    GasVector state[CELLS_HELD];
    bool present[CELLS_HELD]; // a member, and not ignored
    double count;
    GasVector mean;
} Surroundings;

CREW_FUNCTION void survey(const Blast *blast, const Event *event, const NearStencil *stencil,
                          Surroundings *gas) {
    GasVector sum = {{0, 0, 0, 0, 0}};
    gas->count = 0;
    for (int held = 0; held < CELLS_HELD; held++) {
        int offset[3];
        held_offset(held, offset);
        const bool member = stencil->cells[held].member;
        gas->index[held] = member ? blast_index(blast, event, offset) : (int64_t)CELL_IGNORED;
        gas->present[held] = gas->index[held] != CELL_IGNORED;
        if (gas->present[held]) {
            gas->state[held] =
                gas_load(blast->gas.values, blast->gas.layout.size, gas->index[held]);
            gas->count++;
            UNROLL
            for (int v = 0; v < GAS_VARIABLES; v++) {
                sum.q[v] += gas->state[held].q[v];
            }
        }
    }
    gas->count = crew_sum(gas->count);
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        gas->mean.q[v] = crew_sum(sum.q[v]) / gas->count;
    }
}

// The kinetic energy that each cell gives up as heat when all take the mean velocity. It is summed
// from relative velocities, so it is never negative.
CREW_FUNCTION double mixing_heat(const Surroundings *gas) {
    const double mean_volume = reciprocal(gas->mean.q[DENSITY]);
    double heat = 0;
    for (int held = 0; held < CELLS_HELD; held++) {
        if (gas->present[held]) {
            GasVector relative = gas->state[held];
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                relative.q[MOMENTUM + axis] -=
                    relative.q[DENSITY] * mean_volume * gas->mean.q[MOMENTUM + axis];
            }
            heat += kinetic_energy(relative);
        }
    }
    return crew_sum(heat) / gas->count;
}

// Species are evened out with the density that carries them.
CREW_FUNCTION void even_species(const Blast *blast, const Surroundings *gas) {
    for (int which = 0; which < blast->gas.species; which++) {
        double *density = blast->gas.values + species_offset(&blast->gas, which);
        double sum = 0;
        for (int held = 0; held < CELLS_HELD; held++) {
            sum += gas->present[held] ? density[gas->index[held]] : 0;
        }
        sum = crew_sum(sum);
        for (int held = 0; held < CELLS_HELD; held++) {
            if (gas->present[held]) {
                density[gas->index[held]] = sum / gas->count;
            }
        }
    }
}

// Pushing by p costs linear * p + square * p^2.
typedef struct {
    double linear;
    double square;
} PushCost;

// For one evened-out cell with its ejecta; per cell volume, as p is.
KERNEL_FUNCTION PushCost push_cost(GasVector mean, GasVector ejecta, const Share *share) {
    const double volume = reciprocal(mean.q[DENSITY] + ejecta.q[DENSITY]);
    double momentum[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        momentum[axis] = mean.q[MOMENTUM + axis] + ejecta.q[MOMENTUM + axis];
    }
    const PushCost cost = {dot_axes(momentum, share->push) * volume,
                           0.5 * dot_axes(share->push, share->push) * volume};
    return cost;
}

// Gives the radial momentum that is wanted, or as much of it as the energy pays for. Returns it.
CREW_FUNCTION double momentum_blast(const Blast *blast, const Event *event,
                                    const NearStencil *stencil, const Surroundings *gas,
                                    double wanted, Aftermath *after) {
    PushCost cost = {0, 0};
    for (int held = 0; held < CELLS_HELD; held++) {
        const Share *share = &stencil->cells[held];
        const PushCost own =
            push_cost(gas->mean, ejecta_share(blast, event, share->weight, 0), share);
        cost.linear += own.linear;
        cost.square += own.square;
    }
    cost.linear = crew_sum(cost.linear);
    cost.square = crew_sum(cost.square);
    const double volume = grid_cell_volume(&blast->grid);
    const double energy = event->supernovae * blast->rules.energy / volume;
    const double affordable =
        2 * energy / (cost.linear + sqrt(cost.linear * cost.linear + 4 * cost.square * energy));
    const double push = lesser(wanted / volume, affordable);
    const double heat = greater(energy - push * (cost.linear + push * cost.square), 0) * volume;

    even_species(blast, gas);
    const double evened_energy = kinetic_energy(gas->mean) + mixing_heat(gas);
    for (int held = 0; held < CELLS_HELD; held++) {
        const Share *share = &stencil->cells[held];
        if (!share->member) {
            continue;
        }
        GasVector state = gas->mean;
        state.q[ENERGY] =
            evened_energy + (gas->present[held] ? thermal_energy(gas->state[held]) : 0);
        GasVector gain = ejecta_share(blast, event, share->weight, heat);
        const PushCost own = push_cost(gas->mean, gain, share);
        gain.q[ENERGY] += push * (own.linear + push * own.square);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            gain.q[MOMENTUM + axis] += push * share->push[axis];
        }
        blast_write(blast, gas->index[held], state, gain, after);
    }
    return push * volume;
}

// The radius at which the shell forms and the final momentum are Kim and Ostriker's (2015) fits.
// Their four powers share two logarithms.
CREW_FUNCTION Aftermath event_fire(const Blast *blast, const Event *event) {
    const EventRules *rules = &blast->rules;
    Aftermath after = {rules->model == MODEL_THERMAL, 0, 0, 0, 0};
    NearStencil stencil;
    if (!after.resolved) {
        Surroundings gas;
        near_stencil(rules->momentum_stencil, event->fraction, &stencil);
        survey(blast, event, &stencil, &gas);
        if (gas.count == 0) {
            const double weight = crew_member() == 0;
            const double energy = event->supernovae * rules->energy;
            blast_write(blast, CELL_IGNORED, gas.mean, ejecta_share(blast, event, weight, energy),
                        &after);
            return after;
        }
        const double log_hydrogen = log(gas.mean.q[DENSITY] * rules->hydrogen_per_density);
        const double log_count = event->supernovae == 1 ? 0 : log(event->supernovae);
        const double radius = rules->shell_radius * exp(0.29 * log_count - 0.42 * log_hydrogen);
        const double wanted = rules->shell_momentum * exp(0.93 * log_count - 0.17 * log_hydrogen);
        after.resolved = rules->model == MODEL_HYBRID && 3 * blast->grid.spacing[0] <= radius;
        if (!after.resolved) {
            after.momentum = momentum_blast(blast, event, &stencil, &gas, wanted, &after);
            return after;
        }
    }
    thermal_blast(blast, event, &stencil, &after);
    return after;
}

// Marks a fired event and tallies it, with a tally to each member. The gauge is left to the caller.
CREW_FUNCTION void event_record(const Blast *blast, Event *event, Aftermath after) {
    if (crew_member() == 0) {
        event->fired = true;
        event->resolved = after.resolved;
    }
    if (event->rank != blast->rank) {
        return;
    }
    if (blast->gas.walled || blast->rules.edge == EDGE_IGNORE) {
        after.ignored_mass = crew_sum(after.ignored_mass);
        after.ignored_energy = crew_sum(after.ignored_energy);
    }
    const double volume = grid_cell_volume(&blast->grid);
    const double kinetic = 0.5 * event->ejecta_mass * dot_axes(event->velocity, event->velocity);
    const double amounts[FEEDBACK_TALLIES] = {event->supernovae,
                                              after.resolved ? event->supernovae : 0,
                                              after.resolved ? 0 : event->supernovae,
                                              event->ejecta_mass - after.ignored_mass * volume,
                                              event->supernovae * blast->rules.energy + kinetic -
                                                  after.ignored_energy * volume,
                                              after.momentum,
                                              after.ignored_mass * volume,
                                              after.ignored_energy * volume};
    for (int tally = crew_member(); tally < FEEDBACK_TALLIES; tally += CREW_SIZE) {
        // Picked rather than indexed, so that the amounts stay in registers.
        double amount = 0;
        UNROLL
        for (int other = 0; other < FEEDBACK_TALLIES; other++) {
            amount = other == tally ? amounts[other] : amount;
        }
        exact_sum_add(&blast->tallies[tally], amount);
    }
    for (int which = crew_member(); which < blast->gas.species; which += CREW_SIZE) {
        exact_sum_add(species_tally(blast->species_tallies, which, SPECIES_INJECTED),
                      blast->yields[which] * (event->ejecta_mass / volume - after.ignored_mass));
    }
}
