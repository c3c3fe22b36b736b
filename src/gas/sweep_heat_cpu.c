// Dual energy's part of the CPU's driver.
#include "gas/sweep_cpu.h"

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

KERNEL_FUNCTION void carry_heat(Block *block, int j, int k) {
    const GasStep step = *block->step;
    Scratch *scratch = block->scratch;
    const int row = j - block->box.lower[1];
    const double *in_plane = scratch->in_plane[row].q + HEAT_ROWS;
    const double *lower = lower_fluxes(block, 2, j, k)->q + HEAT_ROWS;
    const double *upper = lower_fluxes(block, 2, j, k + 1)->q + HEAT_ROWS;
    const int64_t origin = row_origin(block, j, k);
    double *column = scratch->column_dual[row];
    const int end = block->end;
    for (int i = FIRST; i < end; i++) {
        const HeatFlux loss = heat_loss(step.courant, heat_load(in_plane, ROW, i),
                                        heat_load(lower, ROW, i), heat_load(upper, ROW, i));
        const Outcome outcome =
            with_dual_energy(&step, gas_load(step.old.values, step.old.layout.size, origin + i),
                             outcome_of(gas_load(scratch->cells, ROW, i)), loss);
        scratch->cells[ENERGY * ROW + i] = outcome.state.q[ENERGY];
        scratch->thermal[i] = outcome.thermal;
        column[i] += outcome.dual;
    }
    if (ends_tile(block, k)) {
        sweep_tally_columns(block, TALLY_DUAL_ENERGY, column);
    }
}
ROW_FUNCTION(heat_finish_row, carry_heat)
