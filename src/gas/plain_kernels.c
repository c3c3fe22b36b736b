#include "gas/plain_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION GasVector old_primitive(const GasStep *step, int64_t index) {
    return primitive_of(gas_load(step->old.values, step->old.layout.size, index), &step->old.law);
}

// A cell is its own neighbour on an unused axis.
KERNEL_FUNCTION int64_t reach(const GasStep *step, int axis) {
    return grid_uses_axis(&step->grid, axis) ? step->old.layout.stride[axis] : 0;
}

KERNEL_SUBROUTINE GasVector predicted_face(const GasStep *step, const int cell[3], int axis,
                                           double side) {
    const int64_t index = layout_index(&step->old.layout, cell);
    Neighbours around;
    UNROLL
    for (int along = 0; along < 3; along++) {
        around.below[along] = old_primitive(step, index - reach(step, along));
        around.above[along] = old_primitive(step, index + reach(step, along));
    }
    Profile profile = predict(old_primitive(step, index), around, step->courant, &step->old.law);
    if (step->pulled) {
        profile = accelerate(profile, pull_at(&step->pull, cell), 0.5 * step->dt);
    }
    if (axis == 0) {
        return face_state(profile, 0, side);
    }
    return axis == 1 ? face_state(profile, 1, side) : face_state(profile, 2, side);
}

// Marks for the next round may be appearing meanwhile, and read as none either way.
KERNEL_FUNCTION bool is_marked(const GasStep *step, int64_t index, int round) {
    const int mark = step->marks[index];
    return mark != 0 && mark <= round;
}

// The flux through the lower (`side` 0) or upper (1) face of a cell, as of a round of mending.
KERNEL_SUBROUTINE GasVector flux_through(const GasStep *step, const int cell[3], int axis, int side,
                                         int round) {
    int below[3];
    int above[3];
    UNROLL
    for (int along = 0; along < 3; along++) {
        above[along] = cell[along] + (along == axis ? side : 0);
        below[along] = above[along] - (along == axis);
    }
    const GasLaw *law = &step->old.law;
    const int64_t lower = layout_index(&step->old.layout, below);
    const int64_t upper = layout_index(&step->old.layout, above);
    GasVector flux;
    if (is_marked(step, lower, round) || is_marked(step, upper, round)) {
        flux = turn(rusanov_flux(turn(old_primitive(step, lower), axis),
                                 turn(old_primitive(step, upper), axis), law),
                    axis);
    } else {
        flux = face_flux(predicted_face(step, below, axis, 1),
                         predicted_face(step, above, axis, -1), axis, law);
    }
    return flux;
}

// Adds the cell's tallies `times` times. False if it is not physical; then only its faces count.
// Floors may rescue it only once all its faces are first order.
KERNEL_SUBROUTINE bool update_cell(const GasStep *step, const int cell[3], int round, int times,
                                   Outcome *outcome) {
    GasVector change[3] = {{{0}}, {{0}}, {{0}}};
    for (int axis = 0; axis < 3; axis++) {
        if (grid_uses_axis(&step->grid, axis)) {
            const GasVector lower =
                cross(step, flux_through(step, cell, axis, 0, round), axis, cell[axis], times);
            const GasVector upper =
                cross(step, flux_through(step, cell, axis, 1, round), axis, cell[axis] + 1, times);
            for (int v = 0; v < GAS_VARIABLES; v++) {
                change[axis].q[v] = upper.q[v] - lower.q[v];
            }
        }
    }
    const int64_t index = layout_index(&step->old.layout, cell);
    const GasVector old = gas_load(step->old.values, step->old.layout.size, index);
    GasVector state;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        const double in_plane = loss_in_plane(step->courant, change[0].q[v], change[1].q[v]);
        state.q[v] = after_fluxes(step->courant, old.q[v], in_plane, change[2].q[v]);
    }
    *outcome = step->pulled ? outcome_with_pull(old, state, pull_at(&step->pull, cell), step->dt)
                            : outcome_of(state);
    const bool last_resort = is_marked(step, index, round) || round == MOST_ROUNDS;
    if (last_resort && step->pulled && !outcome_is_physical(*outcome)) {
        *outcome = outcome_with_kick(state, pull_at(&step->pull, cell), step->dt);
    }
    if (!outcome_is_physical(*outcome)) {
        const Outcome rescued = apply_limits(&step->limits, *outcome);
        if (!last_resort || !outcome_is_physical(rescued) || !isfinite(state.q[ENERGY])) {
            return false;
        }
        *outcome = rescued;
    }
    *outcome = settle(step, *outcome);
    for (int tally = 0; tally < CELL_TALLIES; tally++) {
        exact_sum_add(&step->tallies[tally], times * outcome->tally[tally]);
    }
    return true;
}

KERNEL_FUNCTION void write_cell(const GasStep *step, const int cell[3], int round) {
    const int64_t index = layout_index(&step->old.layout, cell);
    Outcome outcome;
    if (update_cell(step, cell, round, 1, &outcome)) {
        atomic_raise_magnitude(step->old.fastest,
                               signal_rate(outcome.state, outcome.thermal, &step->old.law));
    } else if (is_marked(step, index, round) || round == MOST_ROUNDS) {
        atomic_raise(&step->report->beyond_mending, ~(uint64_t)grid_cell_number(&step->grid, cell));
    } else {
        mark_cell(step, index, round + 1);
    }
    gas_store(step->next, step->old.layout.size, index, outcome.state);
}

KERNEL_FUNCTION void sweep_cell(const GasStep *step, const int cell[3]) {
    write_cell(step, cell, 0);
}
CELL_KERNEL(gas_sweep_plain, GasStep, sweep_cell)

// Place 0 is the cell itself, and 1 to 6 its neighbours.
KERNEL_FUNCTION int place_axis(int place) {
    return place == 0 ? 0 : (place - 1) / 2;
}

KERNEL_FUNCTION int place_way(const GasStep *step, int place) {
    if (place == 0 || !grid_uses_axis(&step->grid, place_axis(place))) {
        return 0;
    }
    return place % 2 ? -1 : 1;
}

KERNEL_FUNCTION int64_t place_offset(const GasStep *step, int place) {
    return place_way(step, place) * step->old.layout.stride[place_axis(place)];
}

// Of the newly marked cells around a cell, the one at the first place lists it.
KERNEL_FUNCTION void list_around(const Mending *mending, int64_t marked) {
    const GasStep *step = &mending->step;
    for (int place = 0; place < 7; place++) {
        int cell[3];
        box_cell(step->old.layout.box, marked, cell);
        cell[place_axis(place)] -= place_way(step, place);
        if (!box_contains(step->grid.brick, cell)) {
            continue;
        }
        const int64_t index = marked - place_offset(step, place);
        int first = 0;
        while (step->marks[index + place_offset(step, first)] != mending->round) {
            first++;
        }
        if (first == place) {
            const int64_t slot = atomic_add(&step->report->listed, 1);
            if (slot < mending->capacity) {
                mending->list[slot] = index;
            }
        }
    }
}

KERNEL_FUNCTION void list_word(const Mending *mending, int64_t word) {
    if (((const uint64_t *)mending->step.marks)[word] != 0) {
        for (int64_t index = 8 * word; index < 8 * word + 8; index++) {
            if (mending->step.marks[index] == mending->round) {
                list_around(mending, index);
            }
        }
    }
}
ITEM_KERNEL(gas_list_marked, Mending, list_word)

// What the cell tallied in the round before is not stored, so it is worked out again and taken
// back.
KERNEL_FUNCTION void mend_cell(const Mending *mending, int64_t item) {
    const GasStep *step = &mending->step;
    int cell[3];
    box_cell(step->old.layout.box, mending->list[item], cell);
    Outcome earlier;
    update_cell(step, cell, mending->round - 1, -1, &earlier);
    write_cell(step, cell, mending->round);
}
ITEM_KERNEL(gas_mend, Mending, mend_cell)
