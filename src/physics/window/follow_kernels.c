#include "physics/window/follow_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "mesh/columns.h"
#include "physics/gas/cell.h"

KERNEL_FUNCTION void measure_followed(const Boost *boost, const int column[3]) {
    const GasField *gas = &boost->gas;
    const Box box = grid_column_cells(&boost->grid, column);
    const double *followed = gas_scalar(gas, boost->species);
    double sums[FOLLOW_SUMS] = {0};
    for (int k = box.lower[2]; k < box.upper[2]; k++) {
        for (int j = box.lower[1]; j < box.upper[1]; j++) {
            const int cell[3] = {column[0], j, k};
            const int64_t index = layout_index(&gas->layout, cell);
            const double density = gas_density(gas, index);
            const double momentum = gas_momentum(gas, boost->grid.window.axis, index);
            const double speed = gas_is_solid(density) ? 0 : momentum * reciprocal(density);
            sums[FOLLOWED_MASS] += followed[index];
            sums[FOLLOWED_MOMENTUM] += followed[index] * speed;
            sums[ALL_MASS] += density;
            sums[ALL_MOMENTUM] += momentum;
        }
    }
    UNROLL
    for (int i = 0; i < FOLLOW_SUMS; i++) {
        exact_sum_add_by_warp(&boost->sums[i], sums[i]);
    }
}
CELL_KERNEL(window_measure, Boost, measure_followed)

KERNEL_FUNCTION void boost_run(const Boost *boost, int64_t item) {
    const GasField *gas = &boost->gas;
    double change[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        change[axis] = axis == boost->grid.window.axis ? -boost->speed : 0;
    }
    GasEdits edits = {0};
    int cell[3];
    for (const int end = run_begin(&boost->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&gas->layout, cell);
        gas_prefetch(gas, index + run_lead(&gas->layout, cell, end), GAS_VARIABLES);
        gas_kick_cell(gas, index, gas_read(gas, index), change, &edits);
    }
    gas_commit(gas, edits);
}
ITEM_KERNEL(window_boost_gas, Boost, boost_run)

KERNEL_FUNCTION void boost_slots(const Boost *boost, int64_t item) {
    const ParticleView *view = &boost->view;
    const int64_t stride = divide_up(view->slots, BOOST_SLOTS_IN_ITEM);
    ExactBatch gain = {0};
    for (int64_t slot = item; slot < view->slots; slot += stride) {
        if (particle_exists(view, slot)) {
            double *velocity = &view->velocity[boost->grid.window.axis][slot];
            exact_batch_add(&gain, boost->sums,
                            view->mass[slot] * boost->speed * (0.5 * boost->speed - *velocity));
            *velocity -= boost->speed;
        }
    }
    exact_batch_finish(&gain, boost->sums);
}
ITEM_KERNEL(window_boost_particles, Boost, boost_slots)
