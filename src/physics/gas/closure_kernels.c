#include "physics/gas/closure_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"
#include "formula/cell_point.h"
#include "physics/gas/cell.h"

// By central differences. A solid neighbour is a mirror.
KERNEL_FUNCTION double velocity_divergence(const GasField *gas, int64_t index, GasVector own) {
    double terms[3] = {0, 0, 0};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        for (int way = -1; way <= 1 && gas->inverse_spacing[axis] > 0; way += 2) {
            const int64_t next = index + way * gas->layout.stride[axis];
            const double density = gas_density(gas, next);
            const double speed = gas_is_solid(density) ? -own.q[VELOCITY + axis]
                                                       : gas_momentum(gas, axis, next) / density;
            terms[axis] += 0.5 * way * speed * gas->inverse_spacing[axis];
        }
    }
    return sum_axes(terms);
}

// Returns what the cell has lost.
KERNEL_FUNCTION double store_pressure(const GasField *gas, int64_t index, GasVector *state,
                                      double pressure) {
    const double before = state->q[ENERGY];
    state->q[ENERGY] =
        total_energy(kinetic_energy(*state), gas->eos.energy_per_pressure * pressure);
    gas->values[ENERGY * gas->layout.size + index] = state->q[ENERGY];
    return before - state->q[ENERGY];
}

// Over half a step the predictor will carry the pressure along with the gas, and lower it by gamma
// times the expansion. The closure's pressure where the gas will then be should come out of that.
KERNEL_FUNCTION void anticipate_run(const ClosurePass *pass, int64_t item) {
    const GasField *gas = &pass->gas;
    ExactBatch cooled = {0};
    int cell[3];
    for (const int end = run_begin(&pass->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&gas->layout, cell);
        GasVector state = gas_read(gas, index);
        if (gas_is_solid(state.q[DENSITY])) {
            continue;
        }
        const GasVector now = gas_primitive(gas, state);
        double travel[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            travel[axis] = pass->half_dt * now.q[VELOCITY + axis] * gas->inverse_spacing[axis];
        }
        const FormulaPoint point = point_within(&pass->grid, cell_point(&pass->grid, cell), travel);
        const double expansion = pass->closure.kind == EOS_BAROTROPIC
                                     ? pass->half_dt * velocity_divergence(gas, index, now)
                                     : 0;
        const double pressure = now.q[PRESSURE];
        const double wanted =
            closed_pressure(&pass->closure, point, now.q[DENSITY] * (1 - expansion)) +
            gas->eos.gamma * pressure * expansion;
        // The offset is small in smooth flow, and means nothing in a shock.
        const double offset =
            max_real(min_real(wanted - pressure, 0.1 * pressure), -0.1 * pressure);
        exact_batch_add(&cooled, pass->cooled,
                        store_pressure(gas, index, &state, pressure + offset));
    }
    exact_batch_finish(&cooled, pass->cooled);
}
ITEM_KERNEL(gas_anticipate_closure, ClosurePass, anticipate_run)

KERNEL_FUNCTION void close_run(const ClosurePass *pass, int64_t item) {
    const GasField *gas = &pass->gas;
    ExactBatch cooled = {0};
    double fastest = 0;
    double stiffest = 0;
    int cell[3];
    for (const int end = run_begin(&pass->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const int64_t index = layout_index(&gas->layout, cell);
        GasVector state = gas_read(gas, index);
        const double density = state.q[DENSITY];
        if (gas_is_solid(density)) {
            continue;
        }
        const FormulaPoint point = cell_point(&pass->grid, cell);
        const double pressure = closed_pressure(&pass->closure, point, density);
        // A wide difference, so that a jump in the formula cannot stall the run.
        const double stiffness = closed_stiffness(&pass->closure, point, density, pressure, 0.01);
        if (!(pressure > 0 && stiffness >= 0 && isfinite(pressure + stiffness))) {
            atomic_raise(pass->fault, ~(uint64_t)grid_cell_number(&pass->grid, cell));
            continue;
        }
        const double lost = store_pressure(gas, index, &state, pressure);
        if (pass->cooled) {
            exact_batch_add(&cooled, pass->cooled, lost);
        }
        stiffest = max_real(stiffness, stiffest);
        fastest = max_real(signal_rate(state, thermal_energy(state), gas), fastest);
    }
    if (pass->cooled) {
        exact_batch_finish(&cooled, pass->cooled);
    }
    atomic_raise_magnitude(pass->stiffest, stiffest);
    atomic_raise_magnitude(gas->fastest, fastest);
}
ITEM_KERNEL(gas_apply_closure, ClosurePass, close_run)

KERNEL_FUNCTION void extract_sound_speed(const SoundExtract *extract, const int cell[3]) {
    const double density = gas_density(&extract->gas, layout_index(&extract->gas.layout, cell));
    const FormulaPoint point = cell_point(&extract->grid, cell);
    const double pressure = closed_pressure(&extract->closure, point, density);
    const double stiffness = closed_stiffness(&extract->closure, point, density, pressure, 1e-7);
    extract->values[layout_index(&extract->layout, cell)] =
        gas_is_solid(density) ? 0 : sqrt(max_real(stiffness, 0) * pressure / density);
}
CELL_KERNEL(gas_extract_sound_speed, SoundExtract, extract_sound_speed)
