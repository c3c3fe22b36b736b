#include "physics/gas/sources/source_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "physics/gas/species_field.h"

// States here are primitive, and in the frame of the window.

// One cell, as its sources see it.
typedef struct {
    const SourcePass *pass;
    int cell[3];
    double values[MAX_VARIABLES];
} SourceCell;

KERNEL_FUNCTION double frame_velocity(const Grid *grid, int axis) {
    return axis == grid->window.axis ? grid->window.frame_speed : 0;
}

// The formulas see the input's frame.
KERNEL_SUBROUTINE FormulaPoint point_for(SourceCell *at, GasVector state) {
    const StateView *view = &at->pass->view;
    state.q[VELOCITY + view->grid.window.axis] += view->grid.window.frame_speed;
    return state_point(view, at->cell, conserved_of(state, &view->gas.eos), at->values);
}

KERNEL_FUNCTION void note_fault(const SourceCell *at, int source) {
    const SourcePass *pass = at->pass;
    const int64_t number = grid_cell_number(&pass->view.grid, at->cell);
    atomic_raise(&pass->maxima[SOURCE_FAULT], ~(uint64_t)(number * pass->count + source));
}

KERNEL_FUNCTION bool acts_at(const SourceCell *at, int source, const FormulaPoint *point) {
    const double where = formula_evaluate(&at->pass->sources[source].where, point);
    if (isnan(where)) {
        note_fault(at, source);
    }
    return fabs(where) > 0;
}

// The rates of change of the state, from all sources. Mass arrives cold and at rest, so it slows
// the gas and turns that motion into heat. Mass that is taken away has the gas's velocity and
// temperature.
KERNEL_SUBROUTINE GasVector source_rates(SourceCell *at, GasVector state) {
    const SourcePass *pass = at->pass;
    const FormulaPoint point = point_for(at, state);
    GasVector rates = {{0, 0, 0, 0, 0}};
    for (int source = 0; source < pass->count; source++) {
        if (!pass->sources[source].has_rates || !acts_at(at, source, &point)) {
            continue;
        }
        GasVector given;
        double all = 0;
        for (int v = 0; v < GAS_VARIABLES; v++) {
            given.q[v] = formula_evaluate(&pass->sources[source].rate[v], &point);
            all += given.q[v];
        }
        if (!isfinite(all)) {
            note_fault(at, source);
            continue;
        }
        const double added = max_real(given.q[DENSITY], 0);
        double slip[3];
        for (int axis = 0; axis < 3; axis++) {
            slip[axis] = state.q[VELOCITY + axis] + frame_velocity(&pass->view.grid, axis);
            rates.q[VELOCITY + axis] +=
                given.q[VELOCITY + axis] - added / state.q[DENSITY] * slip[axis];
        }
        rates.q[DENSITY] += given.q[DENSITY];
        rates.q[PRESSURE] +=
            gas_pressure(&pass->view.gas, given.q[PRESSURE] + 0.5 * added * dot_axes(slip, slip)) +
            (given.q[DENSITY] - added) / state.q[DENSITY] * state.q[PRESSURE];
    }
    // The closure will set the pressure of such gas, which meanwhile keeps its temperature.
    if (pass->view.gas.eos.closed) {
        rates.q[PRESSURE] = rates.q[DENSITY] / state.q[DENSITY] * state.q[PRESSURE];
    }
    return rates;
}

KERNEL_FUNCTION double pace_of(GasVector state, GasVector rates) {
    return max_real(fabs(rates.q[DENSITY]) / state.q[DENSITY],
                    fabs(rates.q[PRESSURE]) / state.q[PRESSURE]);
}

// By the midpoint rule, in sub-steps that change the density and the pressure by at most a fifth.
// Where a rate falls on the way, the variable is settling, and follows that exponential instead.
// The rule would overshoot a stiff equilibrium. False if there is nothing to do.
KERNEL_FUNCTION bool integrate_sources(SourceCell *at, GasVector *state) {
    enum { MOST_SUBSTEPS = 400 };
    double left = at->pass->span;
    for (int substep = 0; left > 0 && substep < MOST_SUBSTEPS; substep++) {
        const GasVector first = source_rates(at, *state);
        const double pace = pace_of(*state, first);
        if (pace == 0 && dot_axes(&first.q[VELOCITY], &first.q[VELOCITY]) == 0) {
            return substep > 0;
        }
        const double span = min_real(left, 0.2 / pace);
        GasVector middle;
        for (int v = 0; v < GAS_VARIABLES; v++) {
            middle.q[v] = multiply_add(0.5 * span, first.q[v], state->q[v]);
        }
        const GasVector second = source_rates(at, middle);
        for (int v = 0; v < GAS_VARIABLES; v++) {
            const double fall = 2 * (second.q[v] / first.q[v] - 1);
            const bool settles = fall < 0 && fall > -1e100;
            const double change = span * (settles ? first.q[v] * expm1(fall) / fall : second.q[v]);
            const bool positive = v == DENSITY || v == PRESSURE;
            state->q[v] += positive ? max_real(change, -0.5 * state->q[v]) : change;
        }
        left -= span;
    }
    return at->pass->span > 0;
}

// The state towards which a source pulls the cell. False if it does not.
KERNEL_SUBROUTINE bool find_target(SourceCell *at, int source, GasVector state, GasVector *target,
                                   double *time) {
    const StateView *view = &at->pass->view;
    const GasSource *given = &at->pass->sources[source];
    const FormulaPoint point = point_for(at, state);
    if (!acts_at(at, source, &point)) {
        return false;
    }
    *time = formula_evaluate(&given->relax_time, &point);
    *target = state;
    double all = 0;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        if (given->relaxed >> v & 1) {
            target->q[v] = formula_evaluate(&given->target[v], &point) -
                           frame_velocity(&view->grid, v - VELOCITY);
            all += target->q[v];
        }
    }
    if (given->in_kelvin) {
        target->q[PRESSURE] = gas_pressure(
            &view->gas, target->q[DENSITY] * specific_energy_at(view->scale, target->q[PRESSURE]));
    }
    if (view->gas.eos.closed) {
        target->q[PRESSURE] *= target->q[DENSITY] / state.q[DENSITY];
    }
    if (!(*time >= 0 && target->q[DENSITY] > 0 && target->q[PRESSURE] > 0 && isfinite(all))) {
        note_fault(at, source);
        return false;
    }
    return *time < INFINITY;
}

// Exact for a fixed target, however short the time.
KERNEL_FUNCTION GasVector relaxed_towards(GasVector state, GasVector target, double span,
                                          double time) {
    const double kept = time > 0 ? exp(-span / time) : 0;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        state.q[v] = multiply_add(kept, state.q[v] - target.q[v], target.q[v]);
    }
    return state;
}

// A target that depends on the state is found again half way.
KERNEL_FUNCTION bool relax_cell(SourceCell *at, GasVector *state) {
    const SourcePass *pass = at->pass;
    bool changed = false;
    for (int source = 0; source < pass->count && pass->span > 0; source++) {
        GasVector target;
        double time;
        if (!pass->sources[source].relaxed || !find_target(at, source, *state, &target, &time)) {
            continue;
        }
        GasVector later;
        double later_time;
        const GasVector middle = relaxed_towards(*state, target, 0.5 * pass->span, time);
        if (pass->view.names.count > 0 && find_target(at, source, middle, &later, &later_time)) {
            target = later;
            time = later_time;
        }
        *state = relaxed_towards(*state, target, pass->span, time);
        changed = true;
    }
    return changed;
}

// The next step's first half will bring the cell nearer to its targets, whose signals count too.
KERNEL_FUNCTION void measure_sources(SourceCell *at, GasVector state, GasEdits *edits) {
    const SourcePass *pass = at->pass;
    const GasField *gas = &pass->view.gas;
    const GasVector rates = source_rates(at, state);
    // A loss only slows the signals, and the sub-steps follow it.
    const GasVector gains = {
        {max_real(rates.q[DENSITY], 0), 0, 0, 0, max_real(rates.q[PRESSURE], 0)}};
    atomic_raise_magnitude(&pass->maxima[SOURCE_PACE], pace_of(state, gains));
    atomic_raise_magnitude(&pass->maxima[SOURCE_PULL],
                           sqrt(dot_axes(&rates.q[VELOCITY], &rates.q[VELOCITY])));
    edits->heated |= rates.q[PRESSURE] > 0;
    for (int source = 0; source < pass->count; source++) {
        GasVector target;
        double time;
        if (pass->sources[source].relaxed && find_target(at, source, state, &target, &time)) {
            const GasVector conserved = conserved_of(target, &gas->eos);
            const FaceField *field = &pass->view.field;
            const double rate =
                field->values ? mhd_signal_rate(conserved, field_in_cell(field, at->cell), gas)
                              : signal_rate(conserved,
                                            gas->eos.energy_per_pressure * target.q[PRESSURE], gas);
            atomic_raise_magnitude(&pass->maxima[SOURCE_SIGNAL], rate);
        }
    }
}

// The gas keeps its composition, and new mass has the potential energy of its place.
KERNEL_FUNCTION void follow_mass(const SourceCell *at, int64_t index, double before, double after) {
    const SourcePass *pass = at->pass;
    const StateView *view = &pass->view;
    for (int which = 0; which < view->gas.species; which++) {
        double *density = &gas_scalar(&view->gas, which)[index];
        const double held = *density;
        *density *= after / before;
        exact_sum_add(species_tally(pass->species_tallies, which, SPECIES_INJECTED),
                      *density - held);
    }
    const GasVector unused = {{0}};
    exact_sum_add(pass->left_potential,
                  (before - after) * state_quantity(view, at->cell, unused, STATE_POTENTIAL));
}

KERNEL_FUNCTION void source_run(const SourcePass *pass, int64_t item) {
    const GasField *gas = &pass->view.gas;
    ExactBatch mass = {0};
    ExactBatch energy = {0};
    GasEdits edits = {0};
    SourceCell at = {pass};
    for (const int end = run_begin(&pass->runs, item, at.cell); at.cell[RUN_AXIS] < end;
         at.cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&gas->layout, at.cell);
        const GasVector before = gas_read(gas, index);
        if (gas_is_solid(before.q[DENSITY])) {
            continue;
        }
        GasVector state = gas_primitive(gas, before);
        const bool integrated = integrate_sources(&at, &state);
        if (relax_cell(&at, &state) || integrated) {
            GasVector after = conserved_of(state, &gas->eos);
            gas_floor_heat(&after, 0);
            pass->measures ? gas_write(gas, index, after, &edits)
                           : gas_write_before_step(gas, index, after);
            exact_batch_add(&mass, &pass->tallies[SOURCE_MASS],
                            after.q[DENSITY] - before.q[DENSITY]);
            exact_batch_add(&energy, &pass->tallies[SOURCE_ENERGY],
                            after.q[ENERGY] - before.q[ENERGY]);
            if (after.q[DENSITY] != before.q[DENSITY]) {
                follow_mass(&at, index, before.q[DENSITY], after.q[DENSITY]);
            }
        }
        if (pass->measures) {
            measure_sources(&at, state, &edits);
        }
    }
    exact_batch_finish(&mass, &pass->tallies[SOURCE_MASS]);
    exact_batch_finish(&energy, &pass->tallies[SOURCE_ENERGY]);
    gas_commit(gas, edits);
}
ITEM_KERNEL(gas_apply_sources, SourcePass, source_run)
