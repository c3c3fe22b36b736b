// The buffers in which a thread of the CPU's driver works on a block of columns.
#pragma once

#include "cpu/vectors.h"
#include "domain/ghost_width.h"
#include "gas/step.h"

enum {
    MOST_COLUMNS = 64,
    MOST_ROWS = 32,
    FIRST = VECTOR_LANES,                  // where a block's first cell lies in a row
    ROW = MOST_COLUMNS + 3 * VECTOR_LANES, // with ghost cells, and room for whole vectors
    FIRST_ROW = PARABOLIC_GHOSTS,          // where a block's first row lies in a plane
    HEAT_ROWS = GAS_VARIABLES * ROW,
};

// Defines the function `name`, which works on one row of a block.
#define ROW_FUNCTION(name, body)                                                                   \
    VECTOR_FUNCTION(name, body, (Block * block, int j, int k), (block, j, k))

// Primitive states, of cells or faces. They are predicted from the cell before the first, so that
// is the one to begin a cache line.
typedef struct {
    double before;
    double q[GAS_VARIABLES * ROW];
    double after[VECTOR_LANES - 1];
} Row;

// Dual energy's words follow the gas's, at HEAT_ROWS.
typedef struct {
    double q[(GAS_VARIABLES + HEAT_WORDS) * ROW];
} FluxRow;

// Pairs are indexed by the low bit of j.
typedef struct {
    Row primitive[2 * PARABOLIC_GHOSTS - 1][MOST_ROWS + 2 * FIRST_ROW];
    Row lower[3];
    Row upper_x;
    Row upper_y[2];
    Row upper_z[MOST_ROWS + 2];
    FluxRow flux_x[2];
    FluxRow flux_y[2];
    FluxRow flux_z[MOST_ROWS + 2];
    FluxRow in_plane[MOST_ROWS];
    double sound[2][ROW];
    double pull[3][ROW];
    double cells[GAS_VARIABLES * ROW]; // the row that is being finished
    double thermal[ROW];
    double work[ROW];
    double column_tally[MOST_ROWS][CELL_TALLIES][ROW];
    double column_dual[MOST_ROWS][ROW];
    WideNumber tallies[GAS_TALLIES]; // of this block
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
    const int plane = block->step->parabolic ? (k + 5) % 5 : (k + 3) % 3;
    return &block->scratch->primitive[plane][j - block->box.lower[1] + FIRST_ROW];
}

// Rows that last for one plane lie in a ring, where each takes the place that the row before it
// had in the plane below. That was the last to be read, so it is still in the nearest cache.
static inline int ring_place(const Block *block, int j, int k) {
    const Box *box = &block->box;
    return (j - box->lower[1] + 1 + box->upper[2] - k) % (box->upper[1] - box->lower[1] + 2);
}

// The fluxes through a row's lower faces.
static inline FluxRow *lower_fluxes(const Block *block, int axis, int j, int k) {
    Scratch *scratch = block->scratch;
    if (axis == 2) {
        return &scratch->flux_z[ring_place(block, j, k)];
    }
    return axis == 0 ? &scratch->flux_x[j & 1] : &scratch->flux_y[j & 1];
}

static inline double *upper_faces(const Block *block, int axis, int j, int k) {
    Scratch *scratch = block->scratch;
    if (axis == 2) {
        return scratch->upper_z[ring_place(block, j, k)].q;
    }
    return axis == 0 ? scratch->upper_x.q : scratch->upper_y[j & 1].q;
}

KERNEL_FUNCTION Triple loaded_pull(const Scratch *scratch, int64_t i) {
    return (Triple){{scratch->pull[0][i], scratch->pull[1][i], scratch->pull[2][i]}};
}

// As exact_sum_add(), but on the block's own number, which needs no atomics.
static inline void block_tally(Block *block, int tally, double amount) {
    WideNumber *number = &block->scratch->tallies[tally];
    if (!isfinite(amount)) {
        number->not_finite++;
    } else if (amount != 0) {
        const WideTerm term = wide_term(amount);
        for (int i = 0; i < 3; i++) {
            number->digit[term.place + i] += term.digit[i];
        }
    }
}

// Whether the columns' tallies are due after plane k.
static inline bool ends_tile(const Block *block, int k) {
    return (k + 1) % block->step->grid.tile[2] == 0 || k + 1 == block->box.upper[2];
}

// What either kind of profile needs to predict a row, and where it puts the faces.
typedef struct {
    GasLaw law;
    double courant[3];
    double half_dt;
    const double *centre;
    double *lower[3];
    double *upper[3];
    int first;
    int end;
} Prediction;

KERNEL_FUNCTION Prediction row_prediction(const Block *block, int j, int k) {
    const GasStep *step = block->step;
    Prediction row = {.law = step->old.law,
                      .half_dt = 0.5 * step->dt,
                      .centre = primitive_row(block, j, k)->q,
                      .first = FIRST - block->reach[0],
                      .end = block->end + block->reach[0]};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        row.courant[axis] = step->courant[axis];
        row.lower[axis] = block->scratch->lower[axis].q;
        row.upper[axis] = upper_faces(block, axis, j, k);
    }
    return row;
}

// The stages of a row, in their order.
void sweep_load_row(Block *block, int j, int k);
void sweep_load_pull(Block *block, int j, int k);
void sweep_predict_lines(Block *block, int j, int k);
void sweep_predict_parabolas(Block *block, int j, int k);
void sweep_find_fluxes(Block *block, int axis, int j, int k);
void sweep_sum_in_plane(Block *block, int j, int k);
void sweep_finish_row(Block *block, int j, int k);

// Moves a row of the columns' sums into one of the block's tallies.
void sweep_tally_columns(Block *block, int tally, double *columns);

// Dual energy follows each row of fluxes, and each row of cells before it is settled.
void heat_flux_row(FluxRow *flux, const double *below, const double *above, int end);
void heat_finish_row(Block *block, int j, int k);

// The species follow the gas, once it has advanced plane k.
void riders_advance_plane(Block *block, int k);
