// The ghost cells beyond the faces of the box, which no rank owns.
#pragma once

#include "mesh/grid.h"

// Numbers the cells of the grid and the ghost cells around it, whatever their width.
KERNEL_FUNCTION Layout numbering_with_ghosts(const Grid *grid) {
    return box_layout(grid_widen(grid, grid_box(grid), 8));
}

// -1 inside the box, else the side (0 or 1) beyond which the index lies. Periodic axes have no
// side.
KERNEL_FUNCTION int side_beyond(const Grid *grid, int axis, int index) {
    if (grid_is_periodic(grid, axis) || (index >= 0 && index < grid->cells[axis])) {
        return -1;
    }
    return index > 0;
}

// The kind of face that the index lies beyond; periodic if none.
KERNEL_FUNCTION Boundary boundary_passed(const Grid *grid, int axis, int index) {
    const int side = side_beyond(grid, axis, index);
    return side < 0 ? BOUNDARY_PERIODIC : grid->boundary[axis][side];
}

// Whether a face lets matter out, but not in. On the axis of a sliding window an outflow face has a
// plain zero gradient instead, as a transmissive one does: it moves, so what flows towards the
// box's middle may yet be leaving, and what lies ahead is entering anyway.
KERNEL_FUNCTION bool is_one_way(const Grid *grid, int axis, int side) {
    return grid->boundary[axis][side] == BOUNDARY_OUTFLOW &&
           !(grid->transmissive >> (2 * axis + side) & 1) &&
           !(grid->window.kind == WINDOW_SLIDES && grid->window.axis == axis);
}

// Such a cell is set from formulas.
KERNEL_FUNCTION bool is_inflow_ghost(const Grid *grid, const int cell[3]) {
    bool beyond_inflow = false;
    for (int axis = 0; axis < 3; axis++) {
        const Boundary kind = boundary_passed(grid, axis, cell[axis]);
        if (kind == BOUNDARY_REFLECTING || kind == BOUNDARY_OUTFLOW) {
            return false;
        }
        beyond_inflow = beyond_inflow || kind == BOUNDARY_INFLOW;
    }
    return beyond_inflow;
}

// The cell that one copies: its mirror image beyond a reflecting face, the edge cell beyond an
// outflow face, and otherwise itself.
KERNEL_FUNCTION void ghost_source(const Grid *grid, const int cell[3], int source[3]) {
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const Boundary kind = boundary_passed(grid, axis, cell[axis]);
        const int side = cell[axis] > 0;
        const int face = side * grid->cells[axis];
        source[axis] = kind == BOUNDARY_REFLECTING ? 2 * face - 1 - cell[axis]
                       : kind == BOUNDARY_OUTFLOW  ? face - side
                                                   : cell[axis];
    }
}

// The `depth` layers of a box on one side of an axis.
KERNEL_FUNCTION Box box_layers(Box box, int axis, int side, int depth) {
    if (side == 0) {
        box.upper[axis] = box.lower[axis] + depth;
    } else {
        box.lower[axis] = box.upper[axis] - depth;
    }
    return box;
}

// This rank's ghost cells beyond one face (2 axis + side), if it is reflecting or outflow.
KERNEL_FUNCTION Box copying_ghosts(const Grid *grid, int face, int width) {
    const int axis = face / 2;
    const int side = face % 2;
    const Box brick = grid->brick;
    const Boundary kind =
        boundary_passed(grid, axis, side ? brick.upper[axis] : brick.lower[axis] - 1);
    const bool copies = kind == BOUNDARY_REFLECTING || kind == BOUNDARY_OUTFLOW;
    return box_layers(grid_widen(grid, brick, width), axis, side, copies ? width : 0);
}

KERNEL_FUNCTION bool grid_has_boundary(const Grid *grid, Boundary kind) {
    bool found = false;
    for (int face = 0; face < 6; face++) {
        found = found || grid->boundary[face / 2][face % 2] == kind;
    }
    return found;
}
