// The buffers in which a thread of the CPU's driver works on a block of columns.
#pragma once

#include "gas/step.h"

enum {
    MOST_COLUMNS = 64,
    MOST_ROWS = 32,
    MOST_PLANES = 32,
    ROW = MOST_COLUMNS + 8, // with ghost cells, and a whole number of cache lines
    FIRST = 4,              // where a block's first cell lies in a row
};

#define ROW_FUNCTION static __attribute__((noinline))

typedef struct {
    double q[GAS_VARIABLES * ROW];
} Row;

// Rings are indexed by the low bits of j or k.
typedef struct {
    Row primitive[4][MOST_ROWS + 2 * GAS_GHOSTS];
    Row lower[3];
    Row upper_x;
    Row upper_y[2];
    Row upper_z[2][MOST_ROWS + 2];
    Row flux_x[2];
    Row flux_y[2];
    Row flux_z[2][MOST_ROWS];
    Row in_plane[MOST_ROWS];
    double pull[3][ROW];
    double thermal[ROW];
    double work[ROW];
    double column_tally[MOST_ROWS][CELL_TALLIES][ROW];
} Scratch;

typedef struct {
    double lower[3][ROW];
    double upper[3][ROW];
} FractionRow;

// What a species keeps from one plane to the next.
typedef struct {
    double upper_z[ROW];
    double partial[ROW]; // from before_last_face()
} RiderRow;

typedef struct {
    double volume[4][MOST_ROWS + 2 * GAS_GHOSTS][ROW];
    double mass[2][MOST_ROWS + 1][ROW]; // the fluxes through a plane's lower x and y faces
    double floored[MOST_ROWS][ROW];     // the mass that a floor gave the plane below
    FractionRow faces[4];
    RiderRow kept[MOST_SPECIES][MOST_ROWS];
} RiderScratch;

typedef struct {
    const GasStep *step;
    Scratch *scratch;
    RiderScratch *riders; // NULL with no species
    Box box;
    int end;      // of the block's cells in a row
    int reach[3]; // 1 on a used axis, else 0
    double fastest;
} Block;

// Where place 0 of a row would lie in the field.
static inline int64_t row_origin(const Block *block, int j, int k) {
    const int cell[3] = {block->box.lower[0] - FIRST, j, k};
    return layout_index(&block->step->old.layout, cell);
}

static inline Row *primitive_row(const Block *block, int j, int k) {
    return &block->scratch->primitive[k & 3][j - block->box.lower[1] + GAS_GHOSTS];
}

// The species follow the gas in both: once it has loaded plane k, and once it has advanced it.
void riders_load_plane(const Block *block, int k);
void riders_advance_plane(const Block *block, int k);
