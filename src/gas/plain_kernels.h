// The plain driver, which works out one cell or face at a time from the old state. It is the oracle
// for the tuned drivers, and mends the cells that they mark.
#pragma once

#include "gas/step.h"

void gas_sweep_plain(Box box, const GasStep *args);

typedef struct {
    GasStep step;
    int round;
    int64_t *list; // of cells, as indices in the layout
    int64_t capacity;
} Mending;

// Lists each cell of the brick that has a face newly marked in this round, once, and counts them
// all even if the list is too short. An item is eight marks.
void gas_list_marked(int64_t count, const Mending *args);

// Updates the listed cells again, and marks those that now fail for the next round.
void gas_mend(int64_t count, const Mending *args);

// The last round. Marks are bytes.
enum { MOST_ROUNDS = 255 };
