// What one event does to the gas: the thermal, momentum and hybrid models.
#pragma once

#include "core/exact_sum.h"
#include "feedback/event.h"
#include "gas/state.h"
#include "species/field.h"

// Where events go off: the brick, or a private copy of some cells from anywhere in the grid.
typedef struct {
    EventRules rules;
    Grid grid;
    GasField gas;
    const int64_t *copied; // the copy's cell numbers, rising, gas.layout.size of them; else NULL
    int rank;
    ExactSum *tallies;
    double yields[MOST_SPECIES]; // each species' share of the ejecta
    ExactSum *species_tallies;
} Blast;

enum { CELL_IGNORED = -1 };

KERNEL_FUNCTION int64_t find_cell(const Blast *blast, const Event *event, const int offset[3]) {
    int cell[3] = {event->cell[0] + offset[0], event->cell[1] + offset[1],
                   event->cell[2] + offset[2]};
    if (blast->rules.edge == EDGE_IGNORE && !box_contains(blast->grid.brick, cell)) {
        return CELL_IGNORED;
    }
    wrap_cell(&blast->grid, cell);
    if (!blast->copied) {
        return layout_index(&blast->gas.layout, cell);
    }
    const int64_t number = grid_cell_number(&blast->grid, cell);
    int64_t low = 0;
    for (int64_t high = blast->gas.layout.size; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        if (blast->copied[middle] <= number) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

// The index in `gas` of the cell at an offset from the event's. A solid cell is ignored.
KERNEL_FUNCTION int64_t blast_index(const Blast *blast, const Event *event, const int offset[3]) {
    const int64_t index = find_cell(blast, event, offset);
    const bool solid =
        blast->gas.walled && index != CELL_IGNORED && gas_is_solid(blast->gas.values[index]);
    return solid ? (int64_t)CELL_IGNORED : index;
}

KERNEL_FUNCTION void blast_tally(const Blast *blast, const Event *event, int tally, double amount) {
    if (event->rank == blast->rank) {
        exact_sum_add(&blast->tallies[tally], amount);
    }
}

// What an event has done so far, beyond its cells.
typedef struct {
    double fastest;
    double ignored_mass; // these two per cell volume
    double ignored_energy;
} Aftermath;

// Writes `state` plus `gain` to a cell, or tallies the gain if the cell is ignored.
KERNEL_FUNCTION void blast_write(const Blast *blast, int64_t index, GasVector state, GasVector gain,
                                 Aftermath *after) {
    if (index == CELL_IGNORED) {
        after->ignored_mass += gain.q[DENSITY];
        after->ignored_energy += gain.q[ENERGY];
        return;
    }
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        state.q[v] += gain.q[v];
    }
    gas_store(blast->gas.values, blast->gas.layout.size, index, state);
    for (int which = 0; which < blast->gas.species; which++) {
        blast->gas.values[species_offset(&blast->gas, which) + index] +=
            blast->yields[which] * gain.q[DENSITY];
    }
    after->fastest =
        greater(signal_rate(state, thermal_energy(state), &blast->gas.law), after->fastest);
}

// A share of the ejecta, moving with the particle, and of `heat`; per cell volume.
KERNEL_FUNCTION GasVector ejecta_share(const Blast *blast, const Event *event, double weight,
                                       double heat) {
    const double per_volume = weight * reciprocal(grid_cell_volume(&blast->grid));
    const double density = per_volume * event->ejecta_mass;
    const double *velocity = event->velocity;
    const GasVector gain = {{density, density * velocity[0], density * velocity[1],
                             density * velocity[2],
                             0.5 * density * dot_axes(velocity, velocity) + per_volume * heat}};
    return gain;
}

KERNEL_FUNCTION void heat_cell(const Blast *blast, const Event *event, const int offset[3],
                               double weight, Aftermath *after) {
    const int64_t index = blast_index(blast, event, offset);
    const GasVector state =
        gas_load(blast->gas.values, blast->gas.layout.size, greater_integer(index, 0));
    const double energy = event->supernovae * blast->rules.energy;
    blast_write(blast, index, state, ejecta_share(blast, event, weight, energy), after);
}

KERNEL_SUBROUTINE void heat_sphere(const Blast *blast, const Event *event, Aftermath *after) {
    const Box around = {{-3, -3, -3}, {4, 4, 4}};
    int offset[3];
    int members = 0;
    for (int cell = 0; cell < box_volume(around); cell++) {
        box_cell(around, cell, offset);
        members += in_sphere(event->fraction, offset);
    }
    for (int cell = 0; cell < box_volume(around); cell++) {
        box_cell(around, cell, offset);
        if (in_sphere(event->fraction, offset)) {
            heat_cell(blast, event, offset, 1.0 / members, after);
        }
    }
}

KERNEL_FUNCTION void thermal_blast(const Blast *blast, const Event *event, NearStencil *stencil,
                                   Aftermath *after) {
    if (blast->rules.thermal_stencil == STENCIL_SPHERE) {
        heat_sphere(blast, event, after);
        return;
    }
    near_stencil(blast->rules.thermal_stencil, event->fraction, stencil);
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        if (stencil->cells[cell].member) {
            int offset[3];
            near_offset(cell, offset);
            heat_cell(blast, event, offset, stencil->cells[cell].weight, after);
        }
    }
}

// The gas in the momentum stencil's cells.
typedef struct {
    int64_t index[NEAR_CELLS];
    GasVector state[NEAR_CELLS];
    bool present[NEAR_CELLS]; // a member, and not ignored
    int count;
    GasVector mean;
} Surroundings;

KERNEL_FUNCTION void survey(const Blast *blast, const Event *event, const NearStencil *stencil,
                            Surroundings *gas) {
    GasVector sum = {{0, 0, 0, 0, 0}};
    gas->count = 0;
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        int offset[3];
        near_offset(cell, offset);
        const bool member = stencil->cells[cell].member;
        gas->index[cell] = member ? blast_index(blast, event, offset) : (int64_t)CELL_IGNORED;
        gas->present[cell] = gas->index[cell] != CELL_IGNORED;
        if (gas->present[cell]) {
            gas->state[cell] =
                gas_load(blast->gas.values, blast->gas.layout.size, gas->index[cell]);
            gas->count++;
            UNROLL
            for (int v = 0; v < GAS_VARIABLES; v++) {
                sum.q[v] += gas->state[cell].q[v];
            }
        }
    }
    UNROLL
    for (int v = 0; v < GAS_VARIABLES; v++) {
        gas->mean.q[v] = sum.q[v] / gas->count;
    }
}

// The kinetic energy that each cell gives up as heat when all take the mean velocity. It is summed
// from relative velocities, so it is never negative.
KERNEL_FUNCTION double mixing_heat(const Surroundings *gas) {
    const double mean_volume = reciprocal(gas->mean.q[DENSITY]);
    double heat = 0;
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        if (gas->present[cell]) {
            GasVector relative = gas->state[cell];
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                relative.q[MOMENTUM + axis] -=
                    relative.q[DENSITY] * mean_volume * gas->mean.q[MOMENTUM + axis];
            }
            heat += kinetic_energy(relative);
        }
    }
    return heat / gas->count;
}

// Species are evened out with the density that carries them.
KERNEL_FUNCTION void even_species(const Blast *blast, const Surroundings *gas) {
    for (int which = 0; which < blast->gas.species; which++) {
        double *density = blast->gas.values + species_offset(&blast->gas, which);
        double sum = 0;
        for (int cell = 0; cell < NEAR_CELLS; cell++) {
            sum += gas->present[cell] ? density[gas->index[cell]] : 0;
        }
        for (int cell = 0; cell < NEAR_CELLS; cell++) {
            if (gas->present[cell]) {
                density[gas->index[cell]] = sum / gas->count;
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

// Kim and Ostriker's (2015) final momentum, or as much of it as the energy pays for. Returns it.
KERNEL_FUNCTION double momentum_blast(const Blast *blast, const Event *event,
                                      const NearStencil *stencil, const Surroundings *gas,
                                      double hydrogen, Aftermath *after) {
    PushCost cost = {0, 0};
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        const Share *share = &stencil->cells[cell];
        const PushCost own =
            push_cost(gas->mean, ejecta_share(blast, event, share->weight, 0), share);
        cost.linear += own.linear;
        cost.square += own.square;
    }
    const double volume = grid_cell_volume(&blast->grid);
    const double energy = event->supernovae * blast->rules.energy / volume;
    const double affordable =
        2 * energy / (cost.linear + sqrt(cost.linear * cost.linear + 4 * cost.square * energy));
    const double wanted =
        blast->rules.shell_momentum * pow(hydrogen, -0.17) * pow(event->supernovae, 0.93) / volume;
    const double push = lesser(wanted, affordable);
    const double heat = greater(energy - push * (cost.linear + push * cost.square), 0) * volume;

    even_species(blast, gas);
    const double evened_energy = kinetic_energy(gas->mean) + mixing_heat(gas);
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        const Share *share = &stencil->cells[cell];
        if (!share->member) {
            continue;
        }
        GasVector state = gas->mean;
        state.q[ENERGY] =
            evened_energy + (gas->present[cell] ? thermal_energy(gas->state[cell]) : 0);
        GasVector gain = ejecta_share(blast, event, share->weight, heat);
        const PushCost own = push_cost(gas->mean, gain, share);
        gain.q[ENERGY] += push * (own.linear + push * own.square);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            gain.q[MOMENTUM + axis] += push * share->push[axis];
        }
        blast_write(blast, gas->index[cell], state, gain, after);
    }
    return push * volume;
}

// Whether three cells fit inside the radius at which the shell forms (Kim and Ostriker 2015).
KERNEL_FUNCTION bool is_resolved(const Blast *blast, const Event *event, double hydrogen) {
    return 3 * blast->grid.spacing[0] <=
           blast->rules.shell_radius * pow(hydrogen, -0.42) * pow(event->supernovae, 0.29);
}

KERNEL_SUBROUTINE void event_fire(const Blast *blast, Event *event) {
    const EventRules *rules = &blast->rules;
    Aftermath after = {0, 0, 0};
    NearStencil stencil;
    event->resolved = rules->model == MODEL_THERMAL;
    if (!event->resolved) {
        Surroundings gas;
        near_stencil(rules->momentum_stencil, event->fraction, &stencil);
        survey(blast, event, &stencil, &gas);
        const double hydrogen = gas.mean.q[DENSITY] * rules->hydrogen_per_density;
        const bool buried = gas.count == 0;
        event->resolved =
            !buried && rules->model == MODEL_HYBRID && is_resolved(blast, event, hydrogen);
        if (buried) {
            const double energy = event->supernovae * rules->energy;
            blast_write(blast, CELL_IGNORED, gas.mean, ejecta_share(blast, event, 1, energy),
                        &after);
        } else if (!event->resolved) {
            blast_tally(blast, event, INJECTED_MOMENTUM,
                        momentum_blast(blast, event, &stencil, &gas, hydrogen, &after));
        }
    }
    if (event->resolved) {
        thermal_blast(blast, event, &stencil, &after);
    }
    event->fired = true;
    atomic_raise_magnitude(blast->gas.fastest, after.fastest);

    const double volume = grid_cell_volume(&blast->grid);
    const double kinetic = 0.5 * event->ejecta_mass * dot_axes(event->velocity, event->velocity);
    blast_tally(blast, event, COUNT_SUPERNOVAE, event->supernovae);
    blast_tally(blast, event, event->resolved ? COUNT_RESOLVED : COUNT_UNRESOLVED,
                event->supernovae);
    blast_tally(blast, event, INJECTED_MASS, event->ejecta_mass - after.ignored_mass * volume);
    blast_tally(blast, event, INJECTED_ENERGY,
                event->supernovae * rules->energy + kinetic - after.ignored_energy * volume);
    blast_tally(blast, event, IGNORED_MASS, after.ignored_mass * volume);
    blast_tally(blast, event, IGNORED_ENERGY, after.ignored_energy * volume);
    for (int which = 0; which < blast->gas.species && event->rank == blast->rank; which++) {
        exact_sum_add(species_tally(blast->species_tallies, which, SPECIES_INJECTED),
                      blast->yields[which] * (event->ejecta_mass / volume - after.ignored_mass));
    }
}
