// The uniform grid, this rank's brick of it, and how a field is laid out in memory. Cell indices
// are global everywhere, so that no formula can see where a brick begins.
#pragma once

#include "core/portable.h"

typedef enum { BOUNDARY_PERIODIC, BOUNDARY_REFLECTING, BOUNDARY_OUTFLOW, BOUNDARY_INFLOW } Boundary;

// The cells from `lower` up to, but not including, `upper`.
typedef struct {
    int lower[3];
    int upper[3];
} Box;

typedef struct {
    int cells[3]; // 1 on an unused axis
    int tile[3];  // cells along a tile, at most `cells`; the last tile may be partial
    double lower[3];
    double upper[3];
    double spacing[3];
    Boundary boundary[3][2]; // periodic on an unused axis
    Box brick;               // whole tiles
} Grid;

// An array over `box`, with x varying fastest.
typedef struct {
    Box box;
    int64_t stride[3];
    int64_t size;
} Layout;

KERNEL_FUNCTION int box_extent(Box box, int axis) {
    return box.upper[axis] > box.lower[axis] ? box.upper[axis] - box.lower[axis] : 0;
}

KERNEL_FUNCTION int64_t box_volume(Box box) {
    return (int64_t)box_extent(box, 0) * box_extent(box, 1) * box_extent(box, 2);
}

KERNEL_FUNCTION bool box_contains(Box box, const int cell[3]) {
    return cell[0] >= box.lower[0] && cell[0] < box.upper[0] && cell[1] >= box.lower[1] &&
           cell[1] < box.upper[1] && cell[2] >= box.lower[2] && cell[2] < box.upper[2];
}

// The cell that comes `index`th in the box.
KERNEL_FUNCTION void box_cell(Box box, int64_t index, int cell[3]) {
    const int64_t row = index / (box.upper[0] - box.lower[0]);
    cell[0] = box.lower[0] + (int)(index - row * (box.upper[0] - box.lower[0]));
    cell[1] = box.lower[1] + (int)(row % (box.upper[1] - box.lower[1]));
    cell[2] = box.lower[2] + (int)(row / (box.upper[1] - box.lower[1]));
}

KERNEL_FUNCTION Layout box_layout(Box box) {
    const int64_t row = box_extent(box, 0);
    const Layout layout = {box, {1, row, row * box_extent(box, 1)}, box_volume(box)};
    return layout;
}

KERNEL_FUNCTION int64_t layout_index(const Layout *layout, const int cell[3]) {
    return (cell[0] - layout->box.lower[0]) * layout->stride[0] +
           (cell[1] - layout->box.lower[1]) * layout->stride[1] +
           (cell[2] - layout->box.lower[2]) * layout->stride[2];
}

KERNEL_FUNCTION bool grid_uses_axis(const Grid *grid, int axis) {
    return grid->cells[axis] > 1;
}

KERNEL_FUNCTION int grid_dimensions(const Grid *grid) {
    return grid_uses_axis(grid, 0) + grid_uses_axis(grid, 1) + grid_uses_axis(grid, 2);
}

KERNEL_FUNCTION bool grid_is_periodic(const Grid *grid, int axis) {
    return grid->boundary[axis][0] == BOUNDARY_PERIODIC;
}

KERNEL_FUNCTION Box grid_box(const Grid *grid) {
    const Box box = {{0, 0, 0}, {grid->cells[0], grid->cells[1], grid->cells[2]}};
    return box;
}

// The box with `width` more cells on each side of every used axis.
KERNEL_FUNCTION Box grid_widen(const Grid *grid, Box box, int width) {
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        box.lower[axis] -= grid_uses_axis(grid, axis) ? width : 0;
        box.upper[axis] += grid_uses_axis(grid, axis) ? width : 0;
    }
    return box;
}

// The tiles of this rank's brick, as a box of global tile indices.
KERNEL_FUNCTION Box grid_tiles(const Grid *grid) {
    Box tiles;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        tiles.lower[axis] = grid->brick.lower[axis] / grid->tile[axis];
        tiles.upper[axis] = (int)divide_up(grid->brick.upper[axis], grid->tile[axis]);
    }
    return tiles;
}

KERNEL_FUNCTION Box grid_tile_cells(const Grid *grid, const int tile[3]) {
    Box box;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        box.lower[axis] = tile[axis] * grid->tile[axis];
        box.upper[axis] =
            (int)lesser_integer(box.lower[axis] + grid->tile[axis], grid->cells[axis]);
    }
    return box;
}

// The index that `index` stands for: itself, or its image inside a periodic axis.
KERNEL_FUNCTION int grid_wrap(const Grid *grid, int axis, int index) {
    const int cells = grid->cells[axis];
    if (!grid_is_periodic(grid, axis) || (index >= 0 && index < cells)) {
        return index;
    }
    return (index % cells + cells) % cells;
}

// The coordinate at `offset` cells from the centre of cell `index`. It is measured from the middle
// of the box, so that mirror-image cells of a centred box get exactly opposite coordinates.
KERNEL_FUNCTION double grid_coordinate(const Grid *grid, int axis, int index, double offset) {
    const double from_middle = (index + 0.5 * (1 - grid->cells[axis])) + offset;
    return 0.5 * (grid->lower[axis] + grid->upper[axis]) + from_middle * grid->spacing[axis];
}

KERNEL_FUNCTION double grid_cell_volume(const Grid *grid) {
    return grid->spacing[0] * grid->spacing[1] * grid->spacing[2];
}

// A cell's place in the whole grid, which is the same on any ranks.
KERNEL_FUNCTION int64_t grid_cell_number(const Grid *grid, const int cell[3]) {
    return cell[0] + grid->cells[0] * (cell[1] + (int64_t)grid->cells[1] * cell[2]);
}

// For messages: "cell (i, j, k) at (x, y, z)". Release with free().
char *grid_describe_cell(const Grid *grid, const int cell[3]);
