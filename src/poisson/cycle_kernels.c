#include "poisson/cycle_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"

KERNEL_FUNCTION void survey_run(const SurveyArgs *args, int64_t item) {
    ExactBatch plain = {0};
    ExactBatch square = {0};
    int cell[3];
    for (const int end = run_begin(&args->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        double *source = &args->level.source[layout_index(&args->level.layout, cell)];
        const double left = *source - args->shift;
        if (args->shift != 0) {
            *source = left;
        }
        exact_batch_add(&plain, &args->sums[SUM_PLAIN], left);
        exact_batch_add(&square, &args->sums[SUM_SQUARE], left * left);
    }
    exact_batch_finish(&plain, &args->sums[SUM_PLAIN]);
    exact_batch_finish(&square, &args->sums[SUM_SQUARE]);
}
ITEM_KERNEL(poisson_survey, SurveyArgs, survey_run)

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

typedef struct {
    double residual;
    double square;
    double potential;
    double largest;
} ChildSums;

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
            sums.residual += residual;
            sums.square = multiply_add(residual, residual, sums.square);
            sums.potential += own;
            sums.largest = greater(sums.largest, fabs(own));
        }
    }
    return sums;
}

KERNEL_FUNCTION void restrict_run(const TransferArgs *args, int64_t item) {
    const int *halved = args->fine.halved;
    const double share = 1.0 / (1 << (halved[0] + halved[1] + halved[2]));
    ExactBatch plain = {0};
    ExactBatch square = {0};
    double largest = 0;
    int cell[3];
    for (const int end = run_begin(&args->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const ChildSums sums = sum_children(&args->fine, cell);
        args->coarse.source[layout_index(&args->coarse.layout, cell)] = share * sums.residual;
        if (args->sums) {
            exact_batch_add(&plain, &args->sums[SUM_PLAIN], sums.potential);
            exact_batch_add(&square, &args->sums[SUM_SQUARE], sums.square);
            largest = greater(largest, sums.largest);
        }
    }
    if (args->sums) {
        exact_batch_finish(&plain, &args->sums[SUM_PLAIN]);
        exact_batch_finish(&square, &args->sums[SUM_SQUARE]);
        atomic_raise_magnitude(args->largest, largest);
    }
}
ITEM_KERNEL(poisson_restrict, TransferArgs, restrict_run)

// How a fine cell blends its parent with the parent's nearer neighbour, along one axis.
typedef struct {
    int64_t step;
    double own;
    double other;
} Blend;

// Beyond an open face the neighbour stands for minus the parent.
KERNEL_FUNCTION Blend blend_along(const TransferArgs *args, int axis, int index) {
    const Level *coarse = &args->coarse;
    const int way = 2 * (index & 1) - 1;
    const int neighbour = (index >> 1) + way;
    const bool beyond = !grid_is_periodic(&coarse->grid, axis) &&
                        (neighbour < 0 || neighbour == coarse->grid.cells[axis]);
    const Blend whole = {0, 1, 0};
    const Blend halved = {way * coarse->step[axis], beyond ? 0.5 : 0.75, beyond ? 0 : 0.25};
    return args->fine.halved[axis] ? halved : whole;
}

KERNEL_FUNCTION double blend(Blend along, double own, double other) {
    return multiply_add(along.own, own, along.other * other);
}

KERNEL_FUNCTION double blend_plane(const double *parent, Blend x, Blend y) {
    return blend(y, blend(x, parent[0], parent[x.step]),
                 blend(x, parent[y.step], parent[y.step + x.step]));
}

KERNEL_FUNCTION void prolong_run(const TransferArgs *args, int64_t item) {
    int cell[3];
    for (const int end = run_begin(&args->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        int above[3];
        Blend along[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            // An axis that is down to one cell has no ghost cells to be the parents of ghosts.
            above[axis] = args->coarse.step[axis] ? cell[axis] >> args->fine.halved[axis] : 0;
            along[axis] = blend_along(args, axis, cell[axis]);
        }
        const double *parent = &args->coarse.potential[layout_index(&args->coarse.layout, above)];
        args->fine.potential[layout_index(&args->fine.layout, cell)] +=
            blend(along[2], blend_plane(parent, along[0], along[1]),
                  blend_plane(parent + along[2].step, along[0], along[1]));
    }
}
ITEM_KERNEL(poisson_prolong, TransferArgs, prolong_run)
