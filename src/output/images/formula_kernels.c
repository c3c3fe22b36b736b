#include "output/images/formula_kernels.h"

#include "core/kernel.h"
#include "formula/cell_point.h"

KERNEL_FUNCTION void evaluate_cell(const SlabFormula *args, const int cell[3]) {
    const int64_t index = layout_index(&args->slab, cell);
    double variables[MAX_VARIABLES];
    for (int i = 0; i < args->variable_count; i++) {
        variables[i] = args->variables[i * args->slab.size + index];
    }
    FormulaPoint point = cell_point(&args->grid, cell);
    point.time = args->time;
    point.variables = variables;
    const bool solid = args->masked && args->values[index] != 0;
    args->values[index] = solid ? 0 : formula_evaluate(&args->formula, &point);
}
CELL_KERNEL(slab_evaluate, SlabFormula, evaluate_cell)
