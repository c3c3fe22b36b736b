// The passes of drag over the grid. They leave at once a cell that no grain touches.
#pragma once

#include "core/exact_sum.h"
#include "drag/coupling.h"

// Cumulative, and per cell volume: all that the gas has gained, and the part that came as heat.
enum { DRAG_ENERGY, DRAG_HEAT, DRAG_TALLIES };

typedef struct {
    Coupling coupling;
    ExactSum *tallies;
} CellPass;

// An item takes several cells, so that it adds to the tallies once. They lie a warp apart.
enum { CELLS_IN_ITEM = 16, ITEMS_ABREAST = 32 };

static inline int64_t cell_pass_items(const CellPass *pass) {
    return divide_up(divide_up(pass->coupling.layout.size, CELLS_IN_ITEM), ITEMS_ABREAST) *
           ITEMS_ABREAST;
}

// Gives the gas its momentum, with the heat left as it was, and sets the grains' targets.
void drag_solve_cells(int64_t count, const CellPass *args);

void drag_heat_cells(int64_t count, const CellPass *args);
