#include "physics/gas/sources/source_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "physics/gas/sources/integration.h"
#include "physics/gas/species_field.h"

// Relaxation that takes no time.
KERNEL_FUNCTION bool impose_targets(SourceCell *at, GasVector *state) {
    const SourcePass *pass = at->pass;
    bool changed = false;
    for (int source = 0; source < pass->count && pass->span > 0; source++) {
        GasVector target;
        double time;
        if (pass->sources[source].relaxed && find_target(at, source, *state, &target, &time) &&
            is_instant(at, time)) {
            *state = target;
            changed = true;
        }
    }
    return changed;
}

// How fast an acceleration that depends on the velocity turns or brakes the gas. The flow's own
// forces come between the sources' halves, so the step must resolve that. The difference is wide,
// so that a jump in a formula cannot stall the run.
KERNEL_FUNCTION double turning_rate(SourceCell *at, GasVector state, GasVector rates) {
    const double nudge = 0.01 * sqrt(state.q[PRESSURE] / state.q[DENSITY]);
    double fastest = 0;
    for (int v = VELOCITY; v < VELOCITY + 3; v++) {
        GasVector nudged = state;
        nudged.q[v] += copysign(nudge, state.q[v]);
        const GasVector there = source_rates(at, nudged);
        for (int i = VELOCITY; i < VELOCITY + 3; i++) {
            fastest = max_real(fabs(there.q[i] - rates.q[i]) / nudge, fastest);
        }
    }
    return fastest;
}

// The next step's first half will bring the cell nearer to its targets, whose signals count too.
KERNEL_FUNCTION void measure_sources(SourceCell *at, GasVector state, GasEdits *edits) {
    const SourcePass *pass = at->pass;
    const GasField *gas = &pass->view.gas;
    const GasVector rates = source_rates(at, state);
    // A loss only slows the signals, and the sub-steps follow it.
    const double thickening = rates.q[DENSITY] / state.q[DENSITY];
    const double pressing = thickening + rates.q[PRESSURE] * state.q[DENSITY] / state.q[PRESSURE];
    const double turning = pass->turns ? turning_rate(at, state, rates) : 0;
    atomic_raise_magnitude(&pass->maxima[SOURCE_PACE],
                           max_real(max_real(thickening, pressing), turning));
    atomic_raise_magnitude(&pass->maxima[SOURCE_PULL],
                           sqrt(dot_axes(&rates.q[VELOCITY], &rates.q[VELOCITY])));
    edits->heated |= pressing > 0;
    for (int source = 0; source < pass->count; source++) {
        if (pass->span == 0) {
            const FormulaPoint point = point_for(at, state);
            atomic_raise(&pass->maxima[SOURCE_MAXIMA + source], acts_at(at, source, &point));
        }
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
        if (impose_targets(&at, &state) || integrated) {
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
