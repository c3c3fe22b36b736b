// The buffers in which a thread of the CPU's driver works on a block of columns.
#pragma once

#include "gas/ghost_width.h"
#include "gas/parabolas.h"
#include "gas/step.h"

enum {
    MOST_COLUMNS = 64,
    MOST_ROWS = 32,
    MOST_PLANES = 32,
    ROW = MOST_COLUMNS + 8,       // with ghost cells, and a whole number of cache lines
    FIRST = 4,                    // where a block's first cell lies in a row
    FIRST_ROW = PARABOLIC_GHOSTS, // and its first row in a plane
    HEAT_ROWS = GAS_VARIABLES * ROW,
};

#define ROW_FUNCTION static __attribute__((noinline))

typedef struct {
    double q[GAS_VARIABLES * ROW];
} Row;

// Dual energy's words follow the gas's, at HEAT_ROWS.
typedef struct {
    double q[(GAS_VARIABLES + HEAT_WORDS) * ROW];
} FluxRow;

// Rings are indexed by the low bits of j or k.
typedef struct {
    Row primitive[8][MOST_ROWS + 2 * FIRST_ROW];
    Row lower[3];
    Row upper_x;
    Row upper_y[2];
    Row upper_z[2][MOST_ROWS + 2];
    FluxRow flux_x[2];
    FluxRow flux_y[2];
    FluxRow flux_z[2][MOST_ROWS];
    FluxRow in_plane[MOST_ROWS];
    double pull[3][ROW];
    double thermal[ROW];
    double work[ROW];
    double column_tally[MOST_ROWS][CELL_TALLIES][ROW];
    double column_dual[MOST_ROWS][ROW];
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
    double volume[4][MOST_ROWS + 2 * FIRST_ROW][ROW];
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
    const int ring = block->step->parabolic ? 7 : 3;
    return &block->scratch->primitive[k & ring][j - block->box.lower[1] + FIRST_ROW];
}

static inline double *upper_faces(const Block *block, int axis, int j, int k) {
    Scratch *scratch = block->scratch;
    if (axis == 2) {
        return scratch->upper_z[k & 1][j - block->box.lower[1] + 1].q;
    }
    return axis == 0 ? scratch->upper_x.q : scratch->upper_y[j & 1].q;
}

KERNEL_FUNCTION Triple loaded_pull(const Scratch *scratch, int i) {
    return (Triple){{scratch->pull[0][i], scratch->pull[1][i], scratch->pull[2][i]}};
}

// Whether the columns' tallies are due after plane k.
static inline bool ends_tile(const Block *block, int k) {
    return (k + 1) % block->step->grid.tile[2] == 0 || k + 1 == block->box.upper[2];
}

// Replaces the linear faces of a row, in the cells where parabolas hold.
void parabolas_predict_row(const Block *block, int j, int k);

// Dual energy follows each row of fluxes, and each row of cells before it is settled.
void heat_flux_row(FluxRow *flux, const double *below, const double *above, int end);
void heat_finish_row(const Block *block, int j, int k);

// The species follow the gas in both: once it has loaded plane k, and once it has advanced it.
void riders_load_plane(const Block *block, int k);
void riders_advance_plane(const Block *block, int k);
