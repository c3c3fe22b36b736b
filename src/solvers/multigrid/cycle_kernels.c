// The plain kernels of a V-cycle: the red-black Gauss-Seidel smoother, restriction and
// prolongation. The tuned drivers (cycle_cpu.c and gpu/multigrid_sweep.cu) must give the same bits.
#include "solvers/multigrid/cycle_kernels.h"

#include "core/kernel.h"
#include "mesh/columns.h"
#include "solvers/multigrid/transfer.h"

// The mean must be right to an ulp, or a periodic solve could not converge. The square is only a
// norm.
KERNEL_FUNCTION void survey_column(const LevelSumArgs *args, const int column[3]) {
    const Level *level = &args->level;
    const Box box = grid_column_cells(&level->grid, column);
    ExactBatch plain = {0};
    double square = 0;
    for (int k = box.lower[2]; k < box.upper[2]; k++) {
        for (int j = box.lower[1]; j < box.upper[1]; j++) {
            const int cell[3] = {column[0], j, k};
            prefetch(&level->source[column_ahead(&level->layout, box, cell)]);
            double *source = &level->source[layout_index(&level->layout, cell)];
            const double left = *source - args->shift;
            if (args->shift != 0) {
                *source = left;
            }
            exact_batch_add(&plain, &args->sums[SUM_PLAIN], left);
            square += left * left;
        }
    }
    exact_batch_finish(&plain, &args->sums[SUM_PLAIN]);
    exact_sum_add_by_warp(&args->sums[SUM_SQUARE], square);
}
CELL_KERNEL(poisson_survey, LevelSumArgs, survey_column)

KERNEL_FUNCTION void relax_run(const RelaxArgs *args, int64_t item) {
    const Level *level = &args->level;
    int cell[3];
    const int end = run_begin(&args->runs, item, cell);
    cell[RUN_AXIS] += (cell[0] + cell[1] + cell[2] + args->colour) & 1;
    for (; cell[RUN_AXIS] < end; cell[RUN_AXIS] += 2) {
        const int64_t index = layout_index(&level->layout, cell);
        level->potential[index] = relaxed(level, level->source[index], level->potential[index],
                                          neighbours_at(level, index), diagonal_at(level, cell));
    }
}
ITEM_KERNEL(poisson_relax, RelaxArgs, relax_run)

KERNEL_FUNCTION ChildSums sum_children(const Level *fine, const int parent[3]) {
    ChildSums sums = {0, 0, 0, 0};
    UNROLL
    for (int child = 0; child < 8; child++) {
        int cell[3];
        bool exists = true;
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const int second = child >> axis & 1;
            cell[axis] = (parent[axis] << fine->halved[axis]) + second;
            exists = exists && second <= fine->halved[axis];
        }
        if (exists) {
            const int64_t index = layout_index(&fine->layout, cell);
            const double own = fine->potential[index];
            const double residual =
                residual_of(fine, fine->source[index], own, neighbours_at(fine, index),
                            diagonal_at(fine, cell));
            sums = add_child(sums, residual, own);
        }
    }
    return sums;
}

// What sum_children() will read for the parent above, if every axis is halved.
KERNEL_FUNCTION void prefetch_next_children(const Level *fine, const int parent[3]) {
    if (fine->halved[0] && fine->halved[1] && fine->halved[2]) {
        const int first[3] = {2 * parent[0], 2 * parent[1], 2 * parent[2] + 2};
        UNROLL
        for (int row = 0; row < 4; row++) {
            const int64_t index = layout_index(&fine->layout, first) + row % 2 * fine->step[1] +
                                  row / 2 * fine->step[2];
            prefetch(&fine->source[index]);
            prefetch(&fine->potential[index + fine->step[2]]);
        }
    }
}

KERNEL_FUNCTION void restrict_run(const TransferArgs *args, int64_t item) {
    LevelSums survey = {{0}};
    int cell[3];
    for (const int end = run_begin(&args->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        if (RUN_AXIS == 2 && cell[2] + 1 < end) {
            prefetch_next_children(&args->fine, cell);
        }
        keep_children(args, &survey, cell, sum_children(&args->fine, cell));
    }
    finish_survey(args, &survey);
}
ITEM_KERNEL(poisson_restrict, TransferArgs, restrict_run)

KERNEL_FUNCTION void prolong_run(const TransferArgs *args, int64_t item) {
    int cell[3];
    for (const int end = run_begin(&args->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const Layout *layout = &args->fine.layout;
        prefetch(&args->fine.potential[layout_index(layout, cell) + run_lead(layout, cell, end)]);
        prolong_cell(args, cell);
    }
}
ITEM_KERNEL(poisson_prolong, TransferArgs, prolong_run)
