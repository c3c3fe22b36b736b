#include "physics/driving/stir_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "mesh/columns.h"

KERNEL_FUNCTION double add_real_product(double sum, Complex a, Complex b) {
    return multiply_add(a.real, b.real, multiply_add(-a.imaginary, b.imaginary, sum));
}

KERNEL_FUNCTION void sum_waves(const WaveSum *sum, int64_t item) {
    const int64_t line = item / sum->inner;
    const int64_t outer = line / sum->cells;
    const Complex *from = sum->from + outer * sum->waves * sum->inner + (item - line * sum->inner);
    const Complex *factors = sum->factors + (line - outer * sum->cells);
    Complex total = {0, 0};
    for (int64_t n = 0; n < sum->waves; n++) {
        const Complex a = from[n * sum->inner];
        const Complex b = factors[n * sum->cells];
        total.real = add_real_product(total.real, a, b);
        total.imaginary += a.real * b.imaginary + a.imaginary * b.real;
    }
    sum->to[item] = total;
}
ITEM_KERNEL(driving_sum_waves, WaveSum, sum_waves)

KERNEL_FUNCTION void stirring_at(const Stirring *stir, const int cell[3], double acceleration[3]) {
    const Box brick = stir->grid.brick;
    const int64_t row =
        (int64_t)(cell[2] - brick.lower[2]) * box_extent(brick, 1) + cell[1] - brick.lower[1];
    const Complex *amplitudes = stir->rows + 3 * row * stir->waves;
    const Complex *factor = stir->factors + (cell[0] - brick.lower[0]);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        acceleration[axis] = amplitudes[axis].real;
    }
    for (int n = 1; n < stir->waves; n++) {
        factor += box_extent(brick, 0);
        amplitudes += 3;
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            acceleration[axis] = add_real_product(acceleration[axis], amplitudes[axis], *factor);
        }
    }
}

// A solid cell holds nothing, and so adds nothing.
KERNEL_FUNCTION void measure_column(const Stirring *stir, const int column[3]) {
    const Box box = grid_column_cells(&stir->grid, column);
    double sums[STIR_SUMS] = {0};
    for (int k = box.lower[2]; k < box.upper[2]; k++) {
        for (int j = box.lower[1]; j < box.upper[1]; j++) {
            const int cell[3] = {column[0], j, k};
            gas_prefetch(&stir->gas, column_ahead(&stir->gas.layout, box, cell), MOMENTUM + 3);
            const GasVector state = gas_read_cell(&stir->gas, cell);
            double acceleration[3];
            stirring_at(stir, cell, acceleration);
            sums[STIR_MASS] += state.q[DENSITY];
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                sums[STIR_MOMENTUM + axis] += state.q[MOMENTUM + axis];
                sums[STIR_FORCE + axis] += state.q[DENSITY] * acceleration[axis];
            }
            sums[STIR_WORK] += dot_axes(&state.q[MOMENTUM], acceleration);
            sums[STIR_SQUARE] += state.q[DENSITY] * dot_axes(acceleration, acceleration);
        }
    }
    UNROLL
    for (int i = 0; i < STIR_SUMS; i++) {
        exact_sum_add_by_warp(&stir->sums[i], sums[i]);
    }
}
CELL_KERNEL(driving_measure, Stirring, measure_column)

KERNEL_FUNCTION void kick_run(const Stirring *stir, int64_t item) {
    const GasField *gas = &stir->gas;
    GasEdits edits = {0};
    int cell[3];
    for (const int end = run_begin(&stir->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&gas->layout, cell);
        gas_prefetch(gas, index + run_lead(&gas->layout, cell, end), GAS_VARIABLES);
        const GasVector state = gas_read(gas, index);
        double change[3];
        stirring_at(stir, cell, change);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            change[axis] = stir->scale * (change[axis] - stir->mean[axis]);
        }
        gas_kick_cell(gas, index, state, change, &edits);
    }
    gas_commit(gas, edits);
}
ITEM_KERNEL(driving_kick, Stirring, kick_run)
