// When the formulas of gas.inflow are evaluated.
#pragma once

#include "formula/cell_point.h"
#include "mesh/ghosts.h"

typedef struct {
    double time; // of the step's start
    double half_dt;
    bool on_faces; // for diffusion, the ghost cells hold the gas just beyond the box's faces
} InflowMoment;

KERNEL_FUNCTION FormulaPoint inflow_point(const Grid *grid, const int cell[3],
                                          InflowMoment moment) {
    double offset[3];
    for (int axis = 0; axis < 3; axis++) {
        const int side = side_beyond(grid, axis, cell[axis]);
        const bool moves = side >= 0 && grid->boundary[axis][side] == BOUNDARY_INFLOW;
        offset[axis] = moves ? (1 - 2 * side) * (0.5 - 1e-10) : 0;
    }
    const FormulaPoint point = initial_point(grid, cell);
    return moment.on_faces ? point_within(grid, point, offset) : point;
}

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
