// Dual energy's part of the CPU's driver.
#include "physics/gas/sweep_cpu.h"

// Few rows have a cold cell, so that is asked first.
KERNEL_FUNCTION void judge_cells(SweepBlock *block, int j, int k, bool general) {
    const Prediction row = row_prediction(block, j, k);
    const NeighbourRows rows = neighbour_rows(block, j, k);
    const GasGravity gravity = block->step->gravity;
    const Scratch *scratch = block->scratch;
    HeatRow *heat = &block->scratch->heat[k & 1][j - block->box.lower[1]];
    const ColdBar bar = block->step->cold_bar;
    const int64_t end = block->end;
    int64_t any = 0;
    INDEPENDENT
    for (int64_t i = FIRST; i < end; i++) {
        const GasVector cell = gas_load(row.centre, ROW, i);
        const Neighbours beside = loaded_neighbours(&rows, i);
        const Neighbours around = general ? mirror_walls(cell, beside) : beside;
        const CellGravity g = loaded_gravity(scratch, i);
        const double fall_squared = general ? fall_speed_squared(&g, gravity.half_spacing, 0) : 0;
        heat->carried[i] = is_cold(cell, &around, fall_squared, bar) ? 1 : 0;
        any |= heat->carried[i];
    }
    heat->any = false;
    const int64_t origin = row_origin(block, j, k);
    for (int64_t i = FIRST; any && i < end; i++) {
        if (heat->carried[i]) {
            const GasVector cell = gas_load(row.centre, ROW, i);
            const Neighbours beside = loaded_neighbours(&rows, i);
            const Neighbours around = general ? mirror_walls(cell, beside) : beside;
            const CellGravity g = loaded_gravity(scratch, i);
            const double fall_squared =
                general ? fall_speed_squared(&g, gravity.half_spacing, 0) : 0;
            const ColdFlow flow = examine_cold(cell, &around, fall_squared, &row.eos);
            heat->carried[i] = carries_own_heat(flow, &block->step->old, origin + i);
            heat->any |= heat->carried[i] != 0;
        }
    }
}

KERNEL_FUNCTION void judge_row(SweepBlock *block, int j, int k) {
    const bool general = block->step->gravity.any || block->step->old.walled;
    general ? judge_cells(block, j, k, true) : judge_cells(block, j, k, false);
}
ROW_FUNCTION(sweep_find_cold_cells, judge_row)

KERNEL_FUNCTION void find_heat_fluxes(FluxRow *flux, const double *below, const double *above,
                                      int end) {
    FOR_WHOLE_VECTORS(i, FIRST, end) {
        const HeatFlux heat =
            heat_flux(flux->q[i], gas_load(below, ROW, i), gas_load(above, ROW, i), true);
        heat_store(flux->q + HEAT_ROWS + i, ROW, 0, heat);
    }
}
VECTOR_FUNCTION(heat_flux_row, find_heat_fluxes,
                (FluxRow * flux, const double *below, const double *above, int end),
                (flux, below, above, end))

KERNEL_FUNCTION void carry_heat(SweepBlock *block, int j, int k) {
    const GasStep step = *block->step;
    Scratch *scratch = block->scratch;
    const int row = j - block->box.lower[1];
    const double *in_plane = scratch->in_plane[row].q + HEAT_ROWS;
    const double *lower = lower_fluxes(block, 2, j, k)->q + HEAT_ROWS;
    const double *upper = lower_fluxes(block, 2, j, k + 1)->q + HEAT_ROWS;
    const int64_t origin = row_origin(block, j, k);
    const int64_t *carried = scratch->heat[k & 1][row].carried;
    double *column = scratch->column_tally[row][TALLY_DUAL_ENERGY];
    const int end = block->end;
    for (int i = FIRST; i < end; i++) {
        if (!carried[i]) {
            continue;
        }
        const HeatFlux loss = heat_loss(step.courant, heat_load(in_plane, ROW, i),
                                        heat_load(lower, ROW, i), heat_load(upper, ROW, i));
        const Outcome outcome =
            with_dual_energy(&step, gas_load(step.old.values, step.old.layout.size, origin + i),
                             outcome_of(gas_load(scratch->cells, ROW, i)), loss);
        scratch->cells[ENERGY * ROW + i] = outcome.state.q[ENERGY];
        scratch->thermal[i] = outcome.thermal;
        column[i] += outcome.tally[TALLY_DUAL_ENERGY];
    }
}
ROW_FUNCTION(heat_finish_row, carry_heat)
