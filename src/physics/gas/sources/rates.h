// What the user's formulas ask of one cell.
#pragma once

#include "physics/gas/sources/source_kernels.h"

// States here are primitive, and in the frame of the window.

// One cell, as its sources see it.
typedef struct {
    const SourcePass *pass;
    int cell[3];
    int draining; // the last source that took mass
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

KERNEL_FUNCTION void note_fault(const SourceCell *at, int source, SourceFlaw flaw) {
    const SourcePass *pass = at->pass;
    const int64_t number = grid_cell_number(&pass->view.grid, at->cell);
    atomic_raise(&pass->maxima[SOURCE_FAULT],
                 ~(uint64_t)((number * pass->count + source) * SOURCE_FLAWS + flaw));
}

KERNEL_FUNCTION bool acts_at(const SourceCell *at, int source, const FormulaPoint *point) {
    const double where = formula_evaluate(&at->pass->sources[source].where, point);
    if (isnan(where)) {
        note_fault(at, source, FLAW_NOT_FINITE);
    }
    return fabs(where) > 0;
}

// The rates of change of the density, the velocity and P/rho, apart from relaxation. Mass arrives
// cold and at rest, so it slows the gas and turns that motion into heat. Mass that is taken away
// has the gas's velocity and temperature.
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
            note_fault(at, source, FLAW_NOT_FINITE);
            continue;
        }
        at->draining = given.q[DENSITY] < 0 ? source : at->draining;
        const double added = max_real(given.q[DENSITY], 0);
        double slip[3];
        for (int axis = 0; axis < 3; axis++) {
            slip[axis] = state.q[VELOCITY + axis] + frame_velocity(&pass->view.grid, axis);
            rates.q[VELOCITY + axis] +=
                given.q[VELOCITY + axis] - added / state.q[DENSITY] * slip[axis];
        }
        rates.q[DENSITY] += given.q[DENSITY];
        rates.q[PRESSURE] +=
            gas_pressure(&pass->view.gas, given.q[PRESSURE] + 0.5 * added * dot_axes(slip, slip)) -
            added / state.q[DENSITY] * state.q[PRESSURE];
    }
    // The closure will set the pressure of such gas, which meanwhile keeps its temperature.
    if (pass->view.gas.eos.closed) {
        rates.q[PRESSURE] = 0;
    }
    rates.q[PRESSURE] /= state.q[DENSITY];
    return rates;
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
        note_fault(at, source,
                   !isfinite(all) || isnan(*time) ? FLAW_NOT_FINITE
                   : *time < 0                    ? FLAW_TIME
                                                  : FLAW_TARGET);
        return false;
    }
    return *time < INFINITY;
}
