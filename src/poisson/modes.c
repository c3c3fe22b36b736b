#include "poisson/modes.h"

#include "core/device.h"
#include "core/memory.h"
#include "poisson/mode_kernels.h"

#include <stdlib.h>

// Hartley's cosine plus sine on a periodic axis, and sines that vanish on the faces of an open one.
Modes modes_create(const Level *level) {
    Modes modes;
    for (int axis = 0; axis < 3; axis++) {
        const int cells = level->grid.cells[axis];
        const bool periodic = grid_is_periodic(&level->grid, axis);
        double *shapes = host_allocate((int64_t)cells * cells, sizeof *shapes);
        double *eigenvalues = host_allocate(cells, sizeof *eigenvalues);
        for (int mode = 0; mode < cells; mode++) {
            const double turn =
                M_PI * (periodic ? 2 * mode : mode + 1) / cells; // from cell to cell
            const double norm = sqrt((periodic || mode == cells - 1 ? 1.0 : 2.0) / cells);
            for (int cell = 0; cell < cells; cell++) {
                shapes[mode * cells + cell] = norm * (periodic ? cos(turn * cell) + sin(turn * cell)
                                                               : sin(turn * (cell + 0.5)));
            }
            eigenvalues[mode] = -pow(2 * sin(0.5 * turn) / level->grid.spacing[axis], 2);
        }
        modes.shapes[axis] = device_allocate_copy(shapes, (int64_t)cells * cells, sizeof *shapes);
        modes.eigenvalues[axis] = device_allocate_copy(eigenvalues, cells, sizeof *eigenvalues);
        free(shapes);
        free(eigenvalues);
    }
    return modes;
}

void modes_release(Modes *modes) {
    for (int axis = 0; axis < 3; axis++) {
        device_release(modes->shapes[axis]);
        device_release(modes->eigenvalues[axis]);
    }
}

void modes_solve(const Modes *modes, Level *level) {
    double *arrays[2] = {level->source, level->potential};
    for (int pass = 0; pass < 6; pass++) {
        const ModeArgs args = {*modes,           level->layout,       level->grid.cells[pass % 3],
                               pass % 3,         pass >= 3,           pass == 2,
                               arrays[pass % 2], arrays[1 - pass % 2]};
        modes_transform(level->grid.brick, &args);
    }
    level->potential = arrays[0];
    level->source = arrays[1];
}
