// Where a cell's fields are evaluated.
#pragma once

#include "core/ghosts.h"
#include "formula/field.h"

// At time 0. A ghost cell across a periodic face gets the place and the draws of the cell that it
// stands for. The subject is the cell's place in numbering_with_ghosts().
KERNEL_FUNCTION FieldPoint cell_point(const Grid *grid, const int cell[3]) {
    int wrapped[3];
    FieldPoint point = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        wrapped[axis] = grid_wrap(grid, axis, cell[axis]);
        point.position[axis] = grid_coordinate(grid, axis, wrapped[axis], 0);
    }
    const Layout numbering = numbering_with_ghosts(grid);
    point.subject = (uint64_t)layout_index(&numbering, wrapped);
    return point;
}
