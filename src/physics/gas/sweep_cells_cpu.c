// The CPU's driver, from the fluxes around a row to its cells in the next field.
#include "physics/gas/sweep_cpu.h"

KERNEL_FUNCTION Outcome load_outcome(const Scratch *scratch, int64_t i) {
    return (Outcome){gas_load(scratch->cells, ROW, i), scratch->thermal[i]};
}

KERNEL_FUNCTION void store_outcome(Scratch *scratch, int64_t i, Outcome outcome) {
    gas_store(scratch->cells, ROW, i, outcome.state);
    scratch->thermal[i] = outcome.thermal;
}

// `lower` and `upper` are the fluxes through the z faces.
KERNEL_FUNCTION MassFluxes loaded_mass(const Scratch *scratch, int row, const double *lower,
                                       const double *upper, int64_t i) {
    const double *x = scratch->mass[0][row];
    return (MassFluxes){{{x[i], x[i + 1]},
                         {scratch->mass[1][row][i], scratch->mass[1][row + 1][i]},
                         {lower[i], upper[i]}}};
}

KERNEL_FUNCTION void update_cells(const SweepBlock *block, int j, int k, bool accelerated,
                                  bool meshed) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const double *lower = lower_fluxes(block, 2, j, k)->q;
    const double *upper = lower_fluxes(block, 2, j, k + 1)->q;
    const double *in_plane = scratch->in_plane[j - block->box.lower[1]].q;
    const double *values = step->old.values;
    const int64_t size = step->old.layout.size;
    const int64_t origin = row_origin(block, j, k);
    const double courant[3] = {0, 0, step->courant[2]};
    const GravityStep falling = gravity_step(step);
    const int row = j - block->box.lower[1];
    const int64_t *cold = scratch->heat[k & 1][row].carried;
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
        const CellGravity g = loaded_gravity(scratch, i);
        const MassFluxes mass = loaded_mass(scratch, row, lower, upper, i);
        const AfterGravity fallen =
            apply_gravity(old, state, &g, &mass, &falling, cold[i] != 0, 0, meshed);
        const Outcome outcome = accelerated ? outcome_of_gravity(state, fallen) : outcome_of(state);
        store_outcome(scratch, i, outcome);
        if (accelerated) {
            scratch->work[0][i] = outcome.tally[TALLY_GRAVITY_WORK];
            scratch->work[1][i] = outcome.tally[TALLY_EXTERNAL_WORK];
        }
        if (meshed) {
            UNROLL
            for (int face = 0; face < 6; face++) {
                scratch->slip[face][i] = (float)fallen.slip[face / 2][face % 2];
            }
            scratch->first_work[i] = fallen.first_work;
        }
    }
    for (int i = FIRST; meshed && i < end; i++) {
        OwedWork *owed = &step->gravity.mesh.owed[origin + i];
        UNROLL
        for (int face = 0; face < 6; face++) {
            owed->slip[face / 2][face % 2] = scratch->slip[face][i];
        }
        owed->first_work = scratch->first_work[i];
    }
}

// What is left to do for a cell.
enum { CELL_FAILED, CELL_COOLED, CELL_UNCOOLED };

// A cell that failed counts in no tally, and neither do the lanes past the end of the row.
KERNEL_FUNCTION void find_failed(const SweepBlock *block, int64_t *stage, double (*column)[ROW]) {
    const Scratch *scratch = block->scratch;
    const bool accelerated = block->step->gravity.any;
    const int64_t end = block->end;
    FOR_WHOLE_VECTORS(i, FIRST, end) {
        const bool counts = outcome_is_physical(load_outcome(scratch, i)) & (i < end);
        stage[i] = counts ? CELL_UNCOOLED : CELL_FAILED;
    }
    FOR_WHOLE_VECTORS(i, FIRST, accelerated ? end : FIRST) {
        const double done = scratch->work[0][i];
        const double external = scratch->work[1][i];
        column[TALLY_GRAVITY_WORK][i] += stage[i] != CELL_FAILED ? done : 0;
        column[TALLY_EXTERNAL_WORK][i] += stage[i] != CELL_FAILED ? external : 0;
    }
}

// Most cells need only the first sub-step of cooling_change().
KERNEL_FUNCTION void cool_gently(const SweepBlock *block, int64_t *stage, double *cooled) {
    Scratch *scratch = block->scratch;
    const Cooling cooling = block->step->cooling;
    const double kelvin_per_specific = block->step->scale.nominal_per_specific;
    const double span = block->step->cooling_time * cooling.kelvin_per_erg;
    const int end = block->end;
    FOR_WHOLE_VECTORS(i, FIRST, end) {
        const Outcome before = load_outcome(scratch, i);
        const double density = before.state.q[DENSITY];
        const double kelvin_per_thermal = kelvin_per_specific * reciprocal(density);
        const double now = before.thermal * kelvin_per_thermal;
        const Tangent gain =
            curve_gain(&cooling, NULL, density * cooling.hydrogen_per_density, now);
        const CoolingMove next = cooling_move(&cooling, now, gain.value, gain.slope, span);
        const Outcome after = warmed(before, next.move, kelvin_per_thermal);
        const bool done = (stage[i] == CELL_UNCOOLED) & ends_cooling(next);
        scratch->cells[ENERGY * ROW + i] = done ? after.state.q[ENERGY] : before.state.q[ENERGY];
        scratch->thermal[i] = done ? after.thermal : before.thermal;
        cooled[i] += done ? after.tally[TALLY_COOLED] : 0;
        stage[i] -= done;
    }
}

KERNEL_SUBROUTINE void cool_fully(const SweepBlock *block, const int64_t *stage, double *cooled) {
    for (int i = FIRST; i < block->end; i++) {
        if (stage[i] == CELL_UNCOOLED) {
            const Outcome outcome = cool(block->step, load_outcome(block->scratch, i));
            store_outcome(block->scratch, i, outcome);
            cooled[i] += outcome.tally[TALLY_COOLED];
        }
    }
}

KERNEL_SUBROUTINE void limit_cells(const SweepBlock *block, const int64_t *stage, int row) {
    Scratch *scratch = block->scratch;
    const GasLimits limits = block->step->limits;
    double(*column)[ROW] = scratch->column_tally[row];
    for (int i = FIRST; i < block->end; i++) {
        Outcome outcome = load_outcome(scratch, i);
        if (stage[i] != CELL_FAILED) {
            outcome = apply_limits(&limits, outcome);
            store_outcome(scratch, i, outcome);
            column[TALLY_FLOORED_MASS][i] += outcome.tally[TALLY_FLOORED_MASS];
            column[TALLY_FLOORED_ENERGY][i] += outcome.tally[TALLY_FLOORED_ENERGY];
        }
        scratch->floored[row][i] = outcome.tally[TALLY_FLOORED_MASS];
    }
}

// Only cells that are floored or at a face of the box have anything to tally.
KERNEL_SUBROUTINE void tally_potential(const SweepBlock *block, const int64_t *stage, int j,
                                       int k) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const int row = j - block->box.lower[1];
    const bool at_face = is_open_face(step, 1, j) || is_open_face(step, 1, j + 1) ||
                         is_open_face(step, 2, k) || is_open_face(step, 2, k + 1);
    for (int i = FIRST; i < block->end; i++) {
        const double floored = step->limits.any ? scratch->floored[row][i] : 0;
        const bool tallies = at_face || i == FIRST || i + 1 == block->end || floored > 0;
        if (tallies && stage[i] != CELL_FAILED) {
            const MassFluxes mass = loaded_mass(scratch, row, lower_fluxes(block, 2, j, k)->q,
                                                lower_fluxes(block, 2, j, k + 1)->q, i);
            const int cell[3] = {block->box.lower[0] + i - FIRST, j, k};
            scratch->column_tally[row][TALLY_LEFT_POTENTIAL][i] +=
                potential_leaving(step, cell, &mass, floored);
        }
    }
}

// Moves the sums of a row of columns into the block's tallies.
static void tally_columns(SweepBlock *block, int j) {
    for (int tally = 0; tally < CELL_TALLIES; tally++) {
        double *columns = block->scratch->column_tally[j - block->box.lower[1]][tally];
        const int end = uses_tally(block->step, tally) ? block->end : FIRST;
        for (int i = FIRST; i < end; i++) {
            block_tally(block, tally, columns[i]);
            columns[i] = 0;
        }
    }
}

// As cool_and_limit(), with the tallies.
KERNEL_FUNCTION void settle_cells(SweepBlock *block, int j, int k) {
    const GasStep *step = block->step;
    const int row = j - block->box.lower[1];
    double(*column)[ROW] = block->scratch->column_tally[row];
    int64_t stage[ROW];
    find_failed(block, stage, column);
    if (step->cooling.kind == COOLING_CURVE) {
        cool_gently(block, stage, column[TALLY_COOLED]);
    }
    int64_t stages = 0;
    for (int i = FIRST; i < block->end; i++) {
        stages |= stage[i];
    }
    if (step->cooling.kind != COOLING_NONE && (stages & CELL_UNCOOLED)) {
        cool_fully(block, stage, column[TALLY_COOLED]);
    }
    if (step->limits.any) {
        limit_cells(block, stage, row);
    }
    if (step->gravity.mesh.values) {
        tally_potential(block, stage, j, k);
    }
}

KERNEL_FUNCTION void store_cells(SweepBlock *block, int j, int k) {
    GasField next = block->step->old;
    next.values = block->step->next;
    const Scratch *scratch = block->scratch;
    const int64_t origin = row_origin(block, j, k);
    const int end = block->end;
    // As bits, whose maximum vectorises with no licence to reorder; a cell that failed is on top.
    int64_t rates[ROW];
    int64_t highest = 0;
    INDEPENDENT
    for (int i = FIRST; i < end; i++) {
        const Outcome outcome = load_outcome(scratch, i);
        const double rate = signal_rate(outcome.state, outcome.thermal, &next);
        gas_store(next.values, next.layout.size, origin + i, outcome.state);
        rates[i] = (int64_t)double_to_bits(fabs(outcome_is_physical(outcome) ? rate : NAN));
        highest = max_int(highest, rates[i]);
    }
    if (!isnan(bits_to_double((uint64_t)highest))) {
        block->fastest = max_real(block->fastest, bits_to_double((uint64_t)highest));
        return;
    }
    for (int i = FIRST; i < end; i++) {
        if (outcome_is_physical(load_outcome(scratch, i))) {
            block->fastest = max_real(block->fastest, bits_to_double((uint64_t)rates[i]));
        } else if (gas_is_solid(block->step->old.values[origin + i])) {
            gas_store(next.values, next.layout.size, origin + i, (GasVector){{0}});
        } else {
            mark_cell(block->step, origin + i, 1);
        }
    }
}

KERNEL_FUNCTION void finish_cells(SweepBlock *block, int j, int k) {
    const GasGravity *gravity = &block->step->gravity;
    if (gravity->any) {
        sweep_load_gravity(block, j, k);
        gravity->mesh.values ? update_cells(block, j, k, true, true)
                             : update_cells(block, j, k, true, false);
    } else {
        update_cells(block, j, k, false, false);
    }
    if (carries_heat(block, j, k)) {
        heat_finish_row(block, j, k);
    }
    if (has_sources(block->step)) {
        settle_cells(block, j, k);
    }
    if (ends_tile(block, k)) {
        tally_columns(block, j);
    }
    store_cells(block, j, k);
}
ROW_FUNCTION(sweep_finish_row, finish_cells)
