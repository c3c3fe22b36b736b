#include "physics/gas/mhd/source_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "physics/gas/cell.h"
#include "physics/gas/plain_cell.h"

KERNEL_FUNCTION void advect_mhd_cell(const MhdStep *step, const int cell[3]) {
    const GasStep *gas = &step->gas;
    const int64_t index = layout_index(&gas->old.layout, cell);
    const MassChange mass = stored_mass_change(gas, step->mass_fluxes, index);
    for (int which = 0; which < gas->old.species; which++) {
        write_species(gas, index, which, advect_cell(gas, cell, which, &mass, NULL, 1));
    }
}
CELL_KERNEL(mhd_advect_species, MhdStep, advect_mhd_cell)

// For a cell that has yet to be given `mass` by a floor.
KERNEL_SUBROUTINE void follow_floored_mass(const GasStep *step, const int cell[3], double mass) {
    const int64_t index = layout_index(&step->old.layout, cell);
    for (int which = 0; which < step->old.species; which++) {
        step->old.values[species_offset(&step->old, which) + index] +=
            floored_species(step, index, which, mass, 1);
    }
    if (step->gravity.mesh.values) {
        const MassFluxes none = {{{0}}};
        exact_sum_add(&step->tallies[TALLY_LEFT_POTENTIAL],
                      potential_leaving(step, cell, &none, mass));
    }
}

KERNEL_FUNCTION void prefetch_magnetised(const MhdPass *pass, const int cell[3], int end) {
    const GasField *gas = &pass->step.gas.old;
    const FaceField *field = &pass->step.old;
    gas_prefetch(gas, layout_index(&gas->layout, cell) + run_lead(&gas->layout, cell, end),
                 GAS_VARIABLES);
    const double *lower =
        field->values + layout_index(&field->layout, cell) + run_lead(&field->layout, cell, end);
    prefetch(lower);
    prefetch(lower + field->layout.size);
    prefetch(lower + 2 * field->layout.size + field->reach[2]);
}

KERNEL_FUNCTION void cool_and_limit_run(const MhdPass *pass, int64_t item) {
    const GasStep *step = &pass->step.gas;
    const GasField *gas = &step->old;
    ExactBatch cooled = {0};
    double fastest = 0;
    int cell[3];
    for (const int end = run_begin(&pass->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&gas->layout, cell);
        prefetch_magnetised(pass, cell, end);
        const Triple field = field_in_cell(&pass->step.old, cell);
        Outcome outcome = outcome_of(gas_load(gas->values, gas->layout.size, index));
        if (step->cooling.kind != COOLING_NONE) {
            outcome = cool(step, outcome);
            exact_batch_add(&cooled, &step->tallies[TALLY_COOLED], outcome.tally[TALLY_COOLED]);
        }
        if (step->limits.any) {
            GasLimits limits = step->limits;
            limits.density =
                max_real(limits.density, pass->step.density_per_energy * magnetic_energy(field));
            outcome = apply_limits(&limits, outcome);
            exact_sum_add(&step->tallies[TALLY_FLOORED_ENERGY],
                          outcome.tally[TALLY_FLOORED_ENERGY]);
        }
        if (outcome.tally[TALLY_FLOORED_MASS] > 0) {
            exact_sum_add(&step->tallies[TALLY_FLOORED_MASS], outcome.tally[TALLY_FLOORED_MASS]);
            follow_floored_mass(step, cell, outcome.tally[TALLY_FLOORED_MASS]);
            gas->values[index] = outcome.state.q[DENSITY];
        }
        gas->values[ENERGY * gas->layout.size + index] = outcome.state.q[ENERGY];
        fastest = max_real(mhd_signal_rate(outcome.state, field, gas), fastest);
    }
    exact_batch_finish(&cooled, &step->tallies[TALLY_COOLED]);
    atomic_raise_magnitude(gas->fastest, fastest);
}
ITEM_KERNEL(mhd_cool_and_limit, MhdPass, cool_and_limit_run)

KERNEL_FUNCTION void measure_run(const MhdPass *pass, int64_t item) {
    if (pass->wanted && !*pass->wanted) {
        return;
    }
    const GasField *gas = &pass->step.gas.old;
    double fastest = 0;
    int cell[3];
    for (const int end = run_begin(&pass->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        prefetch_magnetised(pass, cell, end);
        const GasVector state =
            gas_load(gas->values, gas->layout.size, layout_index(&gas->layout, cell));
        fastest =
            max_real(mhd_signal_rate(state, field_in_cell(&pass->step.old, cell), gas), fastest);
    }
    atomic_raise_magnitude(gas->fastest, fastest);
}
ITEM_KERNEL(mhd_measure_signals, MhdPass, measure_run)
