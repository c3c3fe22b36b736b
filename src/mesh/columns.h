// Sums over the grid that run every step. A *column* is the cells of one tile that share an x. One
// thread adds up each in a fixed order, and neighbouring threads read neighbouring words.
#pragma once

#include "mesh/grid.h"

// This rank's columns, as cells along x and tiles along y and z.
KERNEL_FUNCTION Box grid_columns(const Grid *grid) {
    Box columns = grid_tiles(grid);
    columns.lower[0] = grid->brick.lower[0];
    columns.upper[0] = grid->brick.upper[0];
    return columns;
}

KERNEL_FUNCTION Box grid_column_cells(const Grid *grid, const int column[3]) {
    const int tile[3] = {0, column[1], column[2]};
    Box cells = grid_tile_cells(grid, tile);
    cells.lower[0] = column[0];
    cells.upper[0] = column[0] + 1;
    return cells;
}

// The index of the cell that a column should prefetch while it works on `cell`: four rows on.
KERNEL_FUNCTION int64_t column_ahead(const Layout *layout, Box column, const int cell[3]) {
    enum { LEAD = 4 };
    const bool wraps = cell[1] + LEAD >= column.upper[1];
    const int ahead[3] = {cell[0], cell[1] + LEAD - (wraps ? box_extent(column, 1) : 0),
                          cell[2] + wraps};
    const bool exists = ahead[1] < column.upper[1] && ahead[2] < column.upper[2];
    return exists ? layout_index(layout, ahead) : layout_index(layout, cell);
}
