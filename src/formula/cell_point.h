// Where a cell's fields are evaluated.
#pragma once

#include "core/ghosts.h"
#include "formula/field.h"

// At time 0. A ghost cell across a periodic face gets the place and the draws of the cell that it
// stands for. The subject is the cell's grid_place_number() in numbering_with_ghosts().
KERNEL_FUNCTION FieldPoint cell_point(const Grid *grid, const int cell[3]) {
    int wrapped[3];
    FieldPoint point = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        wrapped[axis] = grid_wrap(grid, axis, cell[axis]);
        point.position[axis] = grid_coordinate(grid, axis, wrapped[axis], 0);
    }
    grid_to_input_frame(grid, point.position);
    point.subject = grid_place_number(grid, numbering_with_ghosts(grid).box, wrapped);
    return point;
}

// Where a cell's initial state is evaluated. What flows in behind a moving window stays as it was
// at first, since the formulas further on would bring the initial state in a second time. A change
// of frame brings no new cells into the box, so a restart sets those as at first too.
KERNEL_FUNCTION FieldPoint initial_point(const Grid *grid, const int cell[3]) {
    FieldPoint point = cell_point(grid, cell);
    const WindowPlace *window = &grid->window;
    const double moved = (double)window->cells + window->frame_offset;
    const bool kept = window->cells == 0 && box_contains(grid_box(grid), cell);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const bool behind = side_beyond(grid, axis, cell[axis]) == (moved < 0);
        if (axis == window->axis && moved != 0 && (behind || kept)) {
            point.position[axis] = grid_coordinate(grid, axis, cell[axis], -(double)window->cells);
        }
    }
    return point;
}
