// The dual energy formalism, after Bryan et al. (1995). The thermal energy is the total less the
// kinetic, so in cold, fast gas the scheme's error in the kinetic energy swamps it.
//
// 1. A cell is cold if its thermal energy is a small share of the total (is_cold).
// 2. A cold cell advances its thermal energy by its own equation, with advection and the work of
//    expansion (carried_heat), and its total is set from that.
// 3. Shocks, sound waves and colliding streams keep the total energy, since only its conservation
//    gives their heating (examine_cold, is_rough).
//
// Unlike theirs, this form stores no second energy. Between steps the total holds the thermal
// energy to 1e-16 of itself, so no other module need know.
#pragma once

#include "physics/gas/plm.h"

// With a `share` of 0 no cell is cold, and with an infinite `pressure` all are.
typedef struct {
    double share;
    double pressure;
} ColdBar;

// Whether P < share rho (v^2 + dv^2 + fall_squared) + pressure, where dv is the velocity difference
// across the cell and `fall_squared` the squared speed that a fall through it would give.
KERNEL_FUNCTION bool is_cold(GasVector cell, const Neighbours *around, double fall_squared,
                             ColdBar bar) {
    double across[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        across[axis] =
            around->above[axis].q[VELOCITY + axis] - around->below[axis].q[VELOCITY + axis];
    }
    const double squares =
        dot_axes(&cell.q[VELOCITY], &cell.q[VELOCITY]) + dot_axes(across, across) + fall_squared;
    return cell.q[PRESSURE] < multiply_add(bar.share * cell.q[DENSITY], squares, bar.pressure);
}

KERNEL_FUNCTION double squared_differences(double below, double centre, double above) {
    return (centre - below) * (centre - below) + (above - centre) * (above - centre);
}

// What the neighbours of a cold cell say of it.
typedef struct {
    bool in_wave;
    bool may_be_rough;
    double speeds; // the squares of its speed and of a fall through it
} ColdFlow;

// In shocks and sound, the pressure's differences are rho c times the velocity's or more, in any
// frame. But a cell that merely lies beside a hundred times its pressure is in no wave until that
// has pushed it, which shows as a kink in the velocity.
KERNEL_FUNCTION ColdFlow examine_cold(GasVector cell, const Neighbours *around, double fall_squared,
                                      const Eos *eos) {
    if (eos->closed) {
        const ColdFlow smooth = {false, false, 0};
        return smooth;
    }
    double of_pressure[3];
    double of_velocity[3];
    double converging = 0;
    bool kinked = false;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const GasVector below = around->below[axis];
        const GasVector above = around->above[axis];
        double squares[3];
        UNROLL
        for (int v = VELOCITY; v < PRESSURE; v++) {
            squares[v - VELOCITY] = squared_differences(below.q[v], cell.q[v], above.q[v]);
        }
        of_velocity[axis] = sum_axes(squares);
        of_pressure[axis] =
            squared_differences(below.q[PRESSURE], cell.q[PRESSURE], above.q[PRESSURE]);
        const double behind = below.q[VELOCITY + axis] - cell.q[VELOCITY + axis];
        const double ahead = cell.q[VELOCITY + axis] - above.q[VELOCITY + axis];
        kinked |= (behind + ahead > 0) & (fabs(behind - ahead) > 0.5 * (behind + ahead));
        converging = max_real(converging, behind + ahead);
    }
    const double pressure = cell.q[PRESSURE];
    const double pressures = sum_axes(of_pressure);
    const double velocities = sum_axes(of_velocity);
    const double impedance_squared = eos->gamma * pressure * cell.q[DENSITY];
    const bool in_wave = (pressures > 0.1 * impedance_squared * (velocities + fall_squared)) &
                         (kinked | (pressures < 1e4 * pressure * pressure));

    const double speeds = dot_axes(&cell.q[VELOCITY], &cell.q[VELOCITY]) + fall_squared;
    const bool may_be_rough = (velocities > 1e-3 * speeds) |
                              (converging * converging > max_real(0.1 * velocities, 1e-6 * speeds));
    const ColdFlow flow = {in_wave, may_be_rough, speeds};
    return flow;
}

// The velocities of five cells along an axis, as walls mirror them.
KERNEL_FUNCTION void load_velocities(const GasField *field, int64_t index, int axis,
                                     Triple velocity[5]) {
    bool solid[5];
    UNROLL
    for (int place = 0; place < 5; place++) {
        const double *cell = field->values + index + (place - 2) * field->layout.stride[axis];
        solid[place] = gas_is_solid(*cell);
        const double volume = reciprocal(*cell);
        UNROLL
        for (int along = 0; along < 3; along++) {
            velocity[place].value[along] = cell[(MOMENTUM + along) * field->layout.size] * volume;
        }
    }
    UNROLL
    for (int turn = 0; turn < 4; turn++) { // both neighbours, then the cells beyond them
        const int way = turn % 2 ? 1 : -1;
        const int place = 2 + way * (1 + turn / 2);
        const bool wall_is_near = turn >= 2 && solid[2 + way];
        UNROLL
        for (int along = 0; along < 3; along++) {
            const double seen =
                wall_is_near ? velocity[2 - way].value[along] : velocity[place - way].value[along];
            double *value = &velocity[place].value[along];
            *value = !(solid[place] || wall_is_near) ? *value : along == axis ? -seen : seen;
        }
    }
}

// Whether the velocity around a cell has either of two marks that no smooth flow has:
// - third differences of a third of its first and second ones, and of a tenth of its speed;
// - a converging jump that is 1.5 times the differences further out on both sides, and over a
//   thousandth of the speed. This finds a collision of streams that also move fast together.
KERNEL_FUNCTION bool is_rough(const GasField *field, int64_t index, double speeds) {
    double jump = 0;
    double usual = 0; // the squares of the first and second differences
    double third_order = 0;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (field->inverse_spacing[axis] == 0) {
            continue;
        }
        Triple velocity[5];
        load_velocities(field, index, axis, velocity);
        double lower[3];
        double third[3];
        UNROLL
        for (int along = 0; along < 3; along++) {
            double step[4];
            UNROLL
            for (int place = 0; place < 4; place++) {
                step[place] = velocity[place + 1].value[along] - velocity[place].value[along];
            }
            const double fall = -min_real(step[1], step[2]);
            const bool stands_out = along == axis && step[1] + step[2] < 0 &&
                                    fall > 1.5 * max_real(fabs(step[0]), fabs(step[3]));
            jump = stands_out ? max_real(jump, fall) : jump;
            const double bend = step[2] - step[1];
            lower[along] = (step[1] * step[1] + step[2] * step[2]) + bend * bend;
            third[along] = squared_differences(step[1] - step[0], bend, step[3] - step[2]);
        }
        usual += sum_axes(lower);
        third_order += sum_axes(third);
    }
    return third_order > max_real(0.1 * usual, 0.01 * speeds) ||
           jump * jump > max_real(0.05 * usual, 1e-6 * speeds);
}

// Whether a cold cell takes dual energy. Where the velocity is rough, streams are colliding or
// mixing, and the kinetic energy that they lose is heat, though no pressure may show for it yet.
KERNEL_FUNCTION bool carries_own_heat(ColdFlow flow, const GasField *field, int64_t index) {
    return !flow.in_wave && !(flow.may_be_rough && is_rough(field, index, flow.speeds));
}

// The whole decision, for a cell of the brick at the start of the step.
KERNEL_FUNCTION bool needs_dual_energy(GasVector cell, const Neighbours *around,
                                       double fall_squared, ColdBar bar, const GasField *field,
                                       int64_t index) {
    return is_cold(cell, around, fall_squared, bar) &&
           carries_own_heat(examine_cold(cell, around, fall_squared, &field->eos), field, index);
}

// The fluxes that the thermal energy's equation needs, v and p v, or a cell's net loss of them.
enum { SWEPT_VOLUME, SWEPT_PRESSURE, HEAT_WORDS };

typedef struct {
    double q[HEAT_WORDS];
} HeatFlux;

KERNEL_FUNCTION HeatFlux heat_load(const double *values, int size, int index) {
    const HeatFlux flux = {{values[index], values[size + index]}};
    return flux;
}

KERNEL_FUNCTION void heat_store(double *values, int size, int index, HeatFlux flux) {
    values[index] = flux.q[0];
    values[size + index] = flux.q[1];
}

// The mass that crosses has the density and pressure of the side that it comes from, whichever
// solver found it.
KERNEL_FUNCTION HeatFlux heat_flux(double mass, GasVector below, GasVector above, bool walled) {
    const double density = fabs(mass > 0 ? below.q[DENSITY] : above.q[DENSITY]);
    const double pressure = mass > 0 ? below.q[PRESSURE] : above.q[PRESSURE];
    const double volume = mass * reciprocal(density);
    const bool none = walled & (mass == 0);
    const HeatFlux flux = {{none ? 0 : volume, none ? 0 : volume * pressure}};
    return flux;
}

// The thermal energy after a step, with the work of expansion by the trapezoidal rule. It is not
// positive where that fails.
KERNEL_FUNCTION double carried_heat(double before, HeatFlux loss, const Eos *eos) {
    const double work = 0.5 * eos->gamma_less_one * loss.q[SWEPT_VOLUME];
    const double left = multiply_add(-eos->energy_per_pressure, loss.q[SWEPT_PRESSURE],
                                     multiply_add(-work, before, before));
    return work > -1 ? left * reciprocal(1 + work) : 0;
}

// Gas whose closure varies keeps its temperature here, until the closure's own pass.
KERNEL_FUNCTION double closed_heat(GasVector old, double density, const Eos *eos) {
    return density * (eos->fixed_heat > 0 ? eos->fixed_heat
                                          : thermal_energy(old) * reciprocal(old.q[DENSITY]));
}

// The total energy that a cell should have, whose fluxes and gravity have left it as `state`, with
// the heat that it has `carried`.
KERNEL_FUNCTION double dual_total(GasVector old, GasVector state, double carried) {
    const double total = state.q[ENERGY];
    const double kinetic = kinetic_energy(state);
    // A drained cell that is far short of its kinetic energy has a wild velocity, and is better
    // updated again at first order.
    const bool broken = (state.q[DENSITY] < 0.5 * old.q[DENSITY]) & (kinetic > 1.1 * total);
    return (is_physical(state.q[DENSITY], carried) & !broken) ? total_energy(kinetic, carried)
                                                              : total;
}
