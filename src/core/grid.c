#include "core/grid.h"

#include "core/memory.h"

char *grid_describe_cell(const Grid *grid, const int cell[3]) {
    return text_format("cell (%d, %d, %d) at (%.6g, %.6g, %.6g)", cell[0], cell[1], cell[2],
                       grid_coordinate(grid, 0, cell[0], 0), grid_coordinate(grid, 1, cell[1], 0),
                       grid_coordinate(grid, 2, cell[2], 0));
}
