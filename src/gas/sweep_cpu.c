// The CPU's driver. A thread marches a block of columns up z, a row at a time, in buffers that stay
// in its cache. Each loop along x is free of branches, so that it vectorises; the rare cases follow
// in scalar loops.
#include "gas/sweep_cpu.h"

#include "core/device.h"
#include "core/memory.h"

#include <omp.h>

ROW_FUNCTION void load_plane(const Block *block, int k) {
    const GasField old = block->step->old;
    const int first = FIRST - block->step->ghosts * block->reach[0];
    const int end = block->end + block->step->ghosts * block->reach[0];
    const int rows = block->step->ghosts * block->reach[1];
    for (int j = block->box.lower[1] - rows; j < block->box.upper[1] + rows; j++) {
        const int64_t origin = row_origin(block, j, k);
        Row *row = primitive_row(block, j, k);
        INDEPENDENT
        for (int i = first; i < end; i++) {
            const GasVector conserved = gas_load(old.values, old.layout.size, origin + i);
            gas_store(row->q, ROW, i, primitive_of(conserved, &old.law));
        }
    }
    if (block->riders) {
        riders_load_plane(block, k);
    }
}

static void load_pull(const Block *block, int j, int k) {
    const GasPull *pull = &block->step->pull;
    const int cell[3] = {block->box.lower[0] - FIRST, j, k};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t origin = layout_index(&pull->layout[axis], cell);
        const int64_t stride = pull->layout[axis].stride[0];
        for (int i = FIRST - block->reach[0]; i < block->end + block->reach[0]; i++) {
            block->scratch->pull[axis][i] =
                pull->values[axis] ? pull->values[axis][origin + i * stride] : 0;
        }
    }
}

// The flags are constants in each copy of this loop, as in update_cells().
KERNEL_FUNCTION void predict_cells(const Block *block, int j, int k, bool pulled, bool walled) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const int *reach = block->reach;
    const double *centre = primitive_row(block, j, k)->q;
    const double *below[3] = {centre - reach[0], primitive_row(block, j - reach[1], k)->q,
                              primitive_row(block, j, k - reach[2])->q};
    const double *above[3] = {centre + reach[0], primitive_row(block, j + reach[1], k)->q,
                              primitive_row(block, j, k + reach[2])->q};
    double *upper[3] = {upper_faces(block, 0, j, k), upper_faces(block, 1, j, k),
                        upper_faces(block, 2, j, k)};
    const GasLaw law = step->old.law;
    const double courant[3] = {step->courant[0], step->courant[1], step->courant[2]};
    const double half_dt = 0.5 * step->dt;
    const int end = block->end + reach[0];
    INDEPENDENT
    for (int i = FIRST - reach[0]; i < end; i++) {
        Neighbours around;
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            around.below[axis] = gas_load(below[axis], ROW, i);
            around.above[axis] = gas_load(above[axis], ROW, i);
        }
        const GasVector cell = gas_load(centre, ROW, i);
        Profile profile =
            predict(cell, walled ? mirror_walls(cell, around) : around, courant, &law);
        if (pulled) {
            profile = accelerate(profile, loaded_pull(scratch, i), half_dt);
        }
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            gas_store(scratch->lower[axis].q, ROW, i, face_state(profile, axis, -1));
            gas_store(upper[axis], ROW, i, face_state(profile, axis, 1));
        }
    }
}

ROW_FUNCTION void predict_row(const Block *block, int j, int k) {
    const bool walled = block->step->old.walled;
    if (block->step->pulled) {
        load_pull(block, j, k);
        walled ? predict_cells(block, j, k, true, true) : predict_cells(block, j, k, true, false);
    } else {
        walled ? predict_cells(block, j, k, false, true) : predict_cells(block, j, k, false, false);
    }
    if (block->step->parabolic) {
        parabolas_predict_row(block, j, k);
    }
}

KERNEL_FUNCTION void cross_in_row(const GasStep *step, FluxRow *flux, int i, int axis, int face) {
    gas_store(flux->q, ROW, i, cross(step, gas_load(flux->q, ROW, i), axis, face, 1));
}

// The fluxes through the lower faces of the row just predicted. `face` is the index along `axis` of
// its first cell.
KERNEL_FUNCTION void flux_row(const Block *block, FluxRow *flux, const double *below, int axis,
                              int face) {
    const GasStep *step = block->step;
    const GasLaw law = step->old.law;
    const double *above = block->scratch->lower[axis].q;
    const int end = block->end + (axis == 0);
    uint64_t signs = 0;
    INDEPENDENT
    for (int i = FIRST; i < end; i++) {
        gas_store(flux->q, ROW, i,
                  calm_face_flux(gas_load(below, ROW, i), gas_load(above, ROW, i), axis, &law));
    }
    for (int i = FIRST; i < end; i++) {
        signs |= double_to_bits(below[i]) | double_to_bits(above[i]);
    }
    for (int i = FIRST; i < end && ((int64_t)signs < 0 || step->old.walled); i++) {
        if (beside_shock(below[i], above[i]) || beside_wall(below[i], above[i])) {
            gas_store(
                flux->q, ROW, i,
                face_flux_by_walls(gas_load(below, ROW, i), gas_load(above, ROW, i), axis, &law));
        }
    }
    if (axis == 0) {
        cross_in_row(step, flux, FIRST, 0, face);
        cross_in_row(step, flux, end - 1, 0, block->box.upper[0]);
    } else if (is_open_face(step, axis, face)) {
        for (int i = FIRST; i < end; i++) {
            cross_in_row(step, flux, i, axis, face);
        }
    }
    if (step->dual_energy > 0) {
        heat_flux_row(flux, below, above, end);
    }
}

static void keep_mass_flux(const Block *block, const FluxRow *flux, int axis, int row) {
    if (block->riders) {
        memcpy(block->riders->mass[axis][row], flux->q, ROW * sizeof(double));
    }
}

// The fluxes of an unused axis stay zero.
ROW_FUNCTION void sum_in_plane(const Block *block, int j) {
    const Scratch *scratch = block->scratch;
    const double *x = scratch->flux_x[j & 1].q;
    const double *lower = scratch->flux_y[j & 1].q;
    const double *upper = scratch->flux_y[(j + 1) & 1].q;
    double *loss = block->scratch->in_plane[j - block->box.lower[1]].q;
    const double courant[3] = {block->step->courant[0], block->step->courant[1]};
    const int words = GAS_VARIABLES + (block->step->dual_energy > 0 ? HEAT_WORDS : 0);
    for (int v = 0; v < words; v++) {
        const int end = v * ROW + block->end;
        INDEPENDENT
        for (int i = v * ROW + FIRST; i < end; i++) {
            loss[i] = loss_in_plane(courant, x[i + 1] - x[i], upper[i] - lower[i]);
        }
    }
}

KERNEL_FUNCTION void update_cells(const Block *block, int j, int k, bool pulled) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const int row = j - block->box.lower[1];
    const double *lower = scratch->flux_z[k & 1][row].q;
    const double *upper = scratch->flux_z[(k + 1) & 1][row].q;
    const double *in_plane = scratch->in_plane[row].q;
    const double *values = step->old.values;
    double *next = step->next;
    const int64_t size = step->old.layout.size;
    const int64_t origin = row_origin(block, j, k);
    const double courant[3] = {0, 0, step->courant[2]};
    const double dt = step->dt;
    const int end = block->end;
    INDEPENDENT
    for (int i = FIRST; i < end; i++) {
        const GasVector old = gas_load(values, size, origin + i);
        GasVector state;
        UNROLL
        for (int v = 0; v < GAS_VARIABLES; v++) {
            const int at = v * ROW + i;
            state.q[v] = after_fluxes(courant, old.q[v], in_plane[at], upper[at] - lower[at]);
        }
        const Outcome outcome =
            pulled ? outcome_with_pull(old, state, loaded_pull(scratch, i), dt) : outcome_of(state);
        gas_store(next, size, origin + i, outcome.state);
        scratch->thermal[i] = outcome.thermal;
        scratch->work[i] = outcome.tally[TALLY_GRAVITY_WORK];
    }
}

// Cooling, limits and the tallies, for the cells that are physical.
ROW_FUNCTION void settle_row(const Block *block, int j, int k) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const int64_t origin = row_origin(block, j, k);
    double(*column)[ROW] = scratch->column_tally[j - block->box.lower[1]];
    for (int i = FIRST; i < block->end; i++) {
        Outcome outcome = {gas_load(step->next, step->old.layout.size, origin + i),
                           scratch->thermal[i]};
        if (outcome_is_physical(outcome)) {
            outcome.tally[TALLY_GRAVITY_WORK] = scratch->work[i];
            outcome = settle(step, outcome);
            gas_store(step->next, step->old.layout.size, origin + i, outcome.state);
            scratch->thermal[i] = outcome.thermal;
            UNROLL
            for (int tally = 0; tally < CELL_TALLIES; tally++) {
                column[tally][i] += outcome.tally[tally];
            }
        }
        if (block->riders) {
            block->riders->floored[j - block->box.lower[1]][i] = outcome.tally[TALLY_FLOORED_MASS];
        }
    }
    if (ends_tile(block, k)) {
        for (int tally = 0; tally < CELL_TALLIES; tally++) {
            for (int i = FIRST; i < block->end; i++) {
                exact_sum_add(&step->tallies[tally], column[tally][i]);
                column[tally][i] = 0;
            }
        }
    }
}

ROW_FUNCTION void measure_row(Block *block, int j, int k) {
    const GasField next = {block->step->next, block->step->old.layout, block->step->old.law};
    const double *thermal = block->scratch->thermal;
    const int64_t origin = row_origin(block, j, k);
    const int end = block->end;
    // As bits, whose maximum vectorises with no licence to reorder; a cell that failed is on top.
    int64_t rates[ROW];
    int64_t highest = 0;
    INDEPENDENT
    for (int i = FIRST; i < end; i++) {
        const GasVector state = gas_load(next.values, next.layout.size, origin + i);
        const double rate = signal_rate(state, thermal[i], &next.law);
        const double shown = is_physical(state.q[DENSITY], thermal[i]) ? rate : NAN;
        rates[i] = (int64_t)double_to_bits(fabs(shown));
        highest = greater_integer(highest, rates[i]);
    }
    if (!isnan(bits_to_double((uint64_t)highest))) {
        block->fastest = greater(block->fastest, bits_to_double((uint64_t)highest));
        return;
    }
    for (int i = FIRST; i < end; i++) {
        if (is_physical(next.values[origin + i], thermal[i])) {
            block->fastest = greater(block->fastest, bits_to_double((uint64_t)rates[i]));
        } else if (gas_is_solid(block->step->old.values[origin + i])) {
            gas_store(next.values, next.layout.size, origin + i, (GasVector){{0}});
        } else {
            mark_cell(block->step, origin + i, 1);
        }
    }
}

ROW_FUNCTION void finish_row(Block *block, int j, int k) {
    if (block->step->pulled) {
        load_pull(block, j, k);
        update_cells(block, j, k, true);
    } else {
        update_cells(block, j, k, false);
    }
    if (block->step->dual_energy > 0) {
        heat_finish_row(block, j, k);
    }
    if (has_sources(block->step)) {
        settle_row(block, j, k);
    }
    measure_row(block, j, k);
}

// Predicts plane k, finishes the plane below it, and takes plane k's own x and y fluxes.
static void advance_plane(Block *block, int k) {
    Scratch *scratch = block->scratch;
    const Box box = block->box;
    const int *reach = block->reach;
    const bool own_plane = k >= box.lower[2] && k < box.upper[2];
    const int rim = own_plane ? reach[1] : 0;
    for (int j = box.lower[1] - rim; j < box.upper[1] + rim; j++) {
        const int row = j - box.lower[1];
        const bool own_row = row >= 0 && j < box.upper[1];
        if (own_plane || reach[2]) {
            predict_row(block, j, k);
        }
        if (own_row && reach[2] && k >= box.lower[2]) {
            flux_row(block, &scratch->flux_z[k & 1][row], scratch->upper_z[(k - 1) & 1][row + 1].q,
                     2, k);
        }
        if (own_row && k > box.lower[2]) {
            finish_row(block, j, k - 1);
        }
        if (own_plane && own_row && reach[0]) {
            flux_row(block, &scratch->flux_x[j & 1], scratch->upper_x.q - 1, 0, box.lower[0]);
            keep_mass_flux(block, &scratch->flux_x[j & 1], 0, row);
        }
        if (own_plane && row >= 0 && reach[1]) {
            flux_row(block, &scratch->flux_y[j & 1], scratch->upper_y[(j - 1) & 1].q, 1, j);
            keep_mass_flux(block, &scratch->flux_y[j & 1], 1, row);
        }
        if (own_plane && row >= reach[1]) {
            sum_in_plane(block, j - reach[1]);
        }
    }
}

static void *allocate_scratch(size_t bytes) {
    void *scratch = cpu_backend.allocate(bytes);
    if (!scratch) {
        fail_alone("out of host memory for a thread's buffers");
    }
    return memset(scratch, 0, bytes);
}

static void march(const GasStep *step, Box box) {
    static _Thread_local Scratch *scratch;
    static _Thread_local RiderScratch *riders;
    if (!scratch) {
        scratch = allocate_scratch(sizeof *scratch);
    }
    if (!riders && step->old.species > 0) {
        riders = allocate_scratch(sizeof *riders);
    }
    Block block = {step, scratch, riders, box, FIRST + box_extent(box, 0)};
    for (int axis = 0; axis < 3; axis++) {
        block.reach[axis] = grid_uses_axis(&step->grid, axis);
    }
    const int deep = block.reach[2];
    const int ahead = step->ghosts - 1;
    const int unloaded = deep ? box.lower[2] - 1 + ahead : box.lower[2] + 1;
    for (int k = box.lower[2] - step->ghosts * deep; k < unloaded; k++) {
        load_plane(&block, k);
    }
    for (int k = box.lower[2] - deep; k <= box.upper[2]; k++) {
        if (deep) {
            load_plane(&block, k + ahead);
        }
        advance_plane(&block, k);
        riders_advance_plane(&block, k);
    }
    atomic_raise_magnitude(step->old.fastest, block.fastest);
}

static Box count_blocks(Box box, const int size[3]) {
    Box blocks = {0};
    for (int axis = 0; axis < 3; axis++) {
        blocks.upper[axis] = (int)divide_up(box_extent(box, axis), size[axis]);
    }
    return blocks;
}

void gas_sweep_cpu(const GasStep *step, Box box) {
    const int tile = step->grid.tile[2];
    int size[3] = {MOST_COLUMNS, MOST_ROWS, (int)divide_up(MOST_PLANES, tile) * tile};
    while (size[1] > 4 && box_volume(count_blocks(box, size)) < omp_get_max_threads()) {
        size[1] /= 2;
    }
    const Box blocks = count_blocks(box, size);
    const int64_t count = box_volume(blocks);
    const bool backwards = device_checking();
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int64_t turn = 0; turn < count; turn++) {
        int place[3];
        box_cell(blocks, backwards ? count - 1 - turn : turn, place);
        Box part;
        for (int axis = 0; axis < 3; axis++) {
            part.lower[axis] = box.lower[axis] + place[axis] * size[axis];
            part.upper[axis] = (int)lesser_integer(part.lower[axis] + size[axis], box.upper[axis]);
        }
        march(step, part);
    }
}
