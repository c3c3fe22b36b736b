// When the formulas of gas.inflow are evaluated.
#pragma once

#include "formula/cell_point.h"

typedef struct {
    double time; // of the step's start
    double half_dt;
} InflowMoment;

// For a cell beyond an inflow face. The predictor advances such a cell by its slopes, so a formula
// that has none across the face is taken at the middle of the step instead.
KERNEL_FUNCTION double inflow_value(const Formula *formula, const Grid *grid, const int cell[3],
                                    FormulaPoint point, InflowMoment moment) {
    bool slopes = false;
    for (int axis = 0; axis < 3; axis++) {
        slopes = slopes || (side_beyond(grid, axis, cell[axis]) >= 0 &&
                            formula->uses & FORMULA_USES_X << axis);
    }
    point.time = moment.time + (slopes ? 0 : moment.half_dt);
    return formula_evaluate(formula, &point);
}
