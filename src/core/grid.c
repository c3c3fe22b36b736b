#include "core/grid.h"

#include "core/memory.h"

void grid_place_cell(const Grid *grid, Box box, uint64_t number, int cell[3]) {
    const int axis = grid->window.axis;
    const int64_t length = box_extent(box, axis);
    box_cell(box, (int64_t)(number % (uint64_t)box_volume(box)), cell);
    const int64_t along = (cell[axis] - box.lower[axis] - grid->window.cells) % length;
    cell[axis] = box.lower[axis] + (int)(along < 0 ? along + length : along);
}

void grid_slide_to(Grid *grid, int64_t cells) {
    WindowPlace *window = &grid->window;
    const int axis = window->axis;
    if (cells == window->cells) {
        return;
    }
    window->cells = cells;
    const double half = 0.5 * grid->cells[axis];
    grid->lower[axis] = window->first_middle + ((double)cells - half) * grid->spacing[axis];
    grid->upper[axis] = window->first_middle + ((double)cells + half) * grid->spacing[axis];
}

char *grid_describe_cell(const Grid *grid, const int cell[3]) {
    return text_format("cell (%d, %d, %d) at (%.6g, %.6g, %.6g)", cell[0], cell[1], cell[2],
                       grid_coordinate(grid, 0, cell[0], 0), grid_coordinate(grid, 1, cell[1], 0),
                       grid_coordinate(grid, 2, cell[2], 0));
}
