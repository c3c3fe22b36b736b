// The area of the walls that a fluid cell touches. A staircase of faces has up to 1.7 times the
// area of the surface that it stands for. The faces along one axis cover the share |n_axis| of that
// surface, so with this weight again the three axes add up to all of it.
#pragma once

#include "formula/cell_point.h"
#include "regions/walls.h"

KERNEL_FUNCTION bool is_wall(const Space *space, const int cell[3], int axis, int way) {
    const int64_t index = layout_index(&space->layout, cell);
    return grid_uses_axis(&space->grid, axis) &&
           kind_beyond(space, cell, index, axis, way) == BOUNDARY_REFLECTING;
}

KERNEL_FUNCTION bool touches_wall(const Space *space, const int cell[3]) {
    bool touches = false;
    for (int face = 0; face < 6; face++) {
        touches = touches || is_wall(space, cell, face / 2, face % 2 ? 1 : -1);
    }
    return touches;
}

// Where a path enters the solid, as u between -1 and 1. It lies u x `length` along the axis from
// the point, and (1 - |u|) x `swerve` along another.
KERNEL_SUBROUTINE double find_entry(const Field *shape, FieldPoint point, int axis, double length,
                                    int other, double swerve) {
    enum { HALVINGS = 40 };
    double u = 0;
    for (int halving = 1; halving <= HALVINGS; halving++) {
        FieldPoint trial = point;
        trial.position[axis] += u * length;
        trial.position[other] += (1 - fabs(u)) * swerve;
        u += ldexp(field_evaluate(shape, &trial) != 0 ? -1.0 : 1.0, -halving);
    }
    return u;
}

// |n_axis| where the solid's formula changes between two cells. The formula is only true or false,
// so the surface's slopes come from tiny paths around that point.
KERNEL_FUNCTION double normal_share(const Space *space, const int cell[3], int axis, int way) {
    const double half = 0.5 * way * space->grid.spacing[axis];
    FieldPoint point = cell_point(&space->grid, cell);
    FieldPoint beyond = point;
    beyond.position[axis] += 2 * half;
    // Random cells are cubes, and a periodic face may cut a solid off flat.
    if ((space->shape.uses & FIELD_USES_DRAWS) || field_evaluate(&space->shape, &beyond) == 0) {
        return 1;
    }
    point.position[axis] += half;
    point.position[axis] += half * find_entry(&space->shape, point, axis, half, axis, 0);
    double secant_squared = 1;
    for (int other = 0; other < 3; other++) {
        if (other != axis && grid_uses_axis(&space->grid, other)) {
            const double u =
                find_entry(&space->shape, point, axis, 1e-3 * half, other, 1e-3 * half);
            const double slope = u / (1 - fabs(u));
            secant_squared += slope * slope;
        }
    }
    return 1 / sqrt(secant_squared);
}

// Per volume of the cell.
KERNEL_FUNCTION double wall_area(const Space *space, const int cell[3]) {
    double area = 0;
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int way = face % 2 ? 1 : -1;
        if (is_wall(space, cell, axis, way)) {
            const bool flat = side_beyond(&space->grid, axis, cell[axis] + way) >= 0;
            area += (flat ? 1 : normal_share(space, cell, axis, way)) / space->grid.spacing[axis];
        }
    }
    return area;
}
