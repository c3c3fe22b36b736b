// Dual energy's part of the CPU's driver.
#include "gas/sweep_cpu.h"

void heat_flux_row(FluxRow *flux, const double *below, const double *above, int end) {
    INDEPENDENT
    for (int i = FIRST; i < end; i++) {
        heat_store(flux->q + HEAT_ROWS, ROW, i,
                   heat_flux(flux->q[i], gas_load(below, ROW, i), gas_load(above, ROW, i), true));
    }
}

void heat_finish_row(const Block *block, int j, int k) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const int row = j - block->box.lower[1];
    const double *lower = scratch->flux_z[k & 1][row].q + HEAT_ROWS;
    const double *upper = scratch->flux_z[(k + 1) & 1][row].q + HEAT_ROWS;
    const int64_t size = step->old.layout.size;
    const int64_t origin = row_origin(block, j, k);
    double *column = scratch->column_dual[row];
    for (int i = FIRST; i < block->end; i++) {
        const HeatFlux loss =
            heat_loss(step->courant, heat_load(scratch->in_plane[row].q + HEAT_ROWS, ROW, i),
                      heat_load(lower, ROW, i), heat_load(upper, ROW, i));
        const Outcome outcome =
            with_dual_energy(step, gas_load(step->old.values, size, origin + i),
                             outcome_of(gas_load(step->next, size, origin + i)), loss);
        step->next[ENERGY * size + origin + i] = outcome.state.q[ENERGY];
        scratch->thermal[i] = outcome.thermal;
        column[i] += outcome.dual;
    }
    for (int i = FIRST; i < block->end && ends_tile(block, k); i++) {
        exact_sum_add(&step->tallies[TALLY_DUAL_ENERGY], column[i]);
        column[i] = 0;
    }
}
