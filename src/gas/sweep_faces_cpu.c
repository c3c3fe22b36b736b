// The CPU's driver, from a row of the field to the states on its cells' faces.
#include "gas/sweep_cpu.h"

KERNEL_FUNCTION void load_cells(const Block *block, int j, int k) {
    const GasField old = block->step->old;
    const int first = FIRST - block->step->ghosts * block->reach[0];
    const int end = block->end + block->step->ghosts * block->reach[0];
    const int64_t origin = row_origin(block, j, k);
    double *row = primitive_row(block, j, k)->q;
    INDEPENDENT
    for (int i = first; i < end; i++) {
        const GasVector conserved = gas_load(old.values, old.layout.size, origin + i);
        gas_store(row, ROW, i, primitive_of(conserved, &old.law));
    }
    if (block->riders) {
        double *volume = block->riders->volume[k & 3][j - block->box.lower[1] + FIRST_ROW];
        FOR_WHOLE_VECTORS(i, first, end) {
            volume[i] = reciprocal(row[i]);
        }
    }
}
ROW_FUNCTION(sweep_load_row, load_cells)

// A block begins with no pull, and a component that is uniform along x is written when it changes.
void sweep_load_pull(Block *block, int j, int k) {
    const GasPull *pull = &block->step->pull;
    const int cell[3] = {block->box.lower[0] - FIRST, j, k};
    const int first = FIRST - block->reach[0];
    const int end = block->end + block->reach[0];
    for (int axis = 0; axis < 3; axis++) {
        if (!pull->values[axis]) {
            continue;
        }
        const double *values = pull->values[axis];
        const int64_t origin = layout_index(&pull->layout[axis], cell);
        double *row = block->scratch->pull[axis];
        if (pull->layout[axis].stride[0] != 0) {
            memcpy(&row[first], &values[origin + first], (size_t)(end - first) * sizeof *row);
        } else if (double_to_bits(row[first]) != double_to_bits(values[origin])) {
            FOR_WHOLE_VECTORS(i, first, end) {
                row[i] = values[origin];
            }
        }
    }
}

// The flags are constants in each copy of this loop.
KERNEL_FUNCTION void predict_cells(const Block *block, int j, int k, bool pulled, bool walled) {
    const Prediction row = row_prediction(block, j, k);
    const Scratch *scratch = block->scratch;
    const int *reach = block->reach;
    const double *below[3] = {row.centre - reach[0], primitive_row(block, j - reach[1], k)->q,
                              primitive_row(block, j, k - reach[2])->q};
    const double *above[3] = {row.centre + reach[0], primitive_row(block, j + reach[1], k)->q,
                              primitive_row(block, j, k + reach[2])->q};
    FOR_WHOLE_VECTORS(i, row.first, row.end) {
        Neighbours around;
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            around.below[axis] = gas_load(below[axis], ROW, i);
            around.above[axis] = gas_load(above[axis], ROW, i);
        }
        const GasVector cell = gas_load(row.centre, ROW, i);
        Profile profile =
            predict(cell, walled ? mirror_walls(cell, around) : around, row.courant, &row.law);
        if (pulled) {
            profile = accelerate(profile, loaded_pull(scratch, i), row.half_dt);
        }
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            gas_store(row.lower[axis], ROW, i, face_state(profile, axis, -1));
            gas_store(row.upper[axis], ROW, i, face_state(profile, axis, 1));
        }
    }
}

KERNEL_FUNCTION void predict_lines(const Block *block, int j, int k) {
    const bool walled = block->step->old.walled;
    if (block->step->pulled) {
        walled ? predict_cells(block, j, k, true, true) : predict_cells(block, j, k, true, false);
    } else {
        walled ? predict_cells(block, j, k, false, true) : predict_cells(block, j, k, false, false);
    }
}
ROW_FUNCTION(sweep_predict_lines, predict_lines)
