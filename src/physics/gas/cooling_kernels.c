#include "physics/gas/cooling_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "physics/gas/cell.h"

KERNEL_FUNCTION void cool_run(const CoolingPass *pass, int64_t item) {
    const GasStep *step = &pass->step;
    const GasField *field = &step->old;
    ExactBatch cooled = {0};
    int cell[3];
    for (const int end = run_begin(&pass->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&field->layout, cell);
        gas_prefetch(field, index + run_lead(&field->layout, cell, end), GAS_VARIABLES);
        const GasVector state = gas_load(field->values, field->layout.size, index);
        if (!gas_is_solid(state.q[DENSITY])) {
            const Outcome outcome = cool(step, outcome_of(state));
            field->values[ENERGY * field->layout.size + index] = outcome.state.q[ENERGY];
            exact_batch_add(&cooled, &step->tallies[TALLY_COOLED], outcome.tally[TALLY_COOLED]);
        }
    }
    exact_batch_finish(&cooled, &step->tallies[TALLY_COOLED]);
}
ITEM_KERNEL(gas_cool_cells, CoolingPass, cool_run)
