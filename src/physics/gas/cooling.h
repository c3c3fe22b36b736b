// Optically thin radiative cooling and heating of one cell, at constant density, over a step of any
// length. The rate comes from a curve in temperature, or from a table in density and temperature.
//
// The integration is sub-cycled and linearly implicit. Each sub-step replaces the rate by its
// tangent and follows that line's exponential solution, by a rational approximation that cannot
// pass the equilibrium. A sub-step changes the temperature by at most 3%.
//
// Temperatures here are nominal ones (temperature.h), except on a table's own axis.
#pragma once

#include "physics/gas/temperature.h"

typedef enum { COOLING_NONE, COOLING_CURVE, COOLING_TABLE } CoolingKind;

// A curve is sampled at 128 even points in each octave of temperature, so that the leading bits of
// T are its index and no logarithm is needed. It is within 0.1% of its formula, away from the
// joins.
enum { CURVE_BITS = 7, CURVE_OCTAVES = 34, CURVE_NODES = CURVE_OCTAVES << CURVE_BITS };

typedef struct {
    double value; // erg cm^3 / s
    double slope; // per kelvin, towards the next node
} CurveNode;

// One axis of a table: natural logarithms, increasing.
typedef struct {
    const double *nodes; // NULL if they are evenly spaced
    int count;
    double first;
    double last;
    double per_unit; // intervals per unit, were they even
} TableAxis;

// Natural logarithms. A GPU reads both in one piece.
typedef struct __attribute__((aligned(16))) {
    double cooling;
    double heating;
} TableNode;

typedef struct {
    CoolingKind kind;
    bool ionises;                // the mean molecular weight follows the temperature
    double hydrogen_per_density; // n_H in cm^-3 for unit density
    double kelvin_per_erg;       // dT per code time for 1 erg/s gained by each hydrogen nucleus
    double coldest;              // K; nothing cools below it
    const CurveNode *curve;
    double heating; // erg/s for each nucleus, besides a table's own
    TableAxis log_density;
    TableAxis log_temperature;
    const CurveNode *primordial; // the curve with no metals, where cooling follows them
    double solar_metallicity;    // as a mass fraction
    const TableNode *table;      // [density][temperature]
} Cooling;

// A function of temperature and its derivative.
typedef struct {
    double value;
    double slope;
} Tangent;

KERNEL_FUNCTION double curve_temperature(int64_t node) {
    return bits_to_double(double_to_bits(1.0) + ((uint64_t)node << (52 - CURVE_BITS)));
}

KERNEL_FUNCTION Tangent curve_lambda(const CurveNode *curve, double temperature) {
    const int64_t above_one = (int64_t)(double_to_bits(temperature) - double_to_bits(1.0));
    const int64_t index = min_int(max_int(above_one >> (52 - CURVE_BITS), 0), CURVE_NODES - 1);
    const CurveNode node = curve[index];
    const Tangent lambda = {
        multiply_add(node.slope, temperature - curve_temperature(index), node.value), node.slope};
    return lambda;
}

// What metals add to the primordial curve goes as their abundance, of which `solar` has 1. With no
// `metals` it is that.
KERNEL_FUNCTION Tangent enriched_lambda(const Cooling *cooling, const double *metals, Tangent solar,
                                        double temperature) {
    if (!metals || !cooling->primordial) {
        return solar;
    }
    const Tangent bare = curve_lambda(cooling->primordial, temperature);
    const Tangent enriched = {multiply_add(*metals, solar.value - bare.value, bare.value),
                              multiply_add(*metals, solar.slope - bare.slope, bare.slope)};
    return bare.value < solar.value ? enriched : solar;
}

// The gain for each nucleus, Gamma - n Lambda, in erg/s.
KERNEL_FUNCTION Tangent curve_gain(const Cooling *cooling, const double *metals, double hydrogen,
                                   double temperature) {
    const Tangent lambda =
        enriched_lambda(cooling, metals, curve_lambda(cooling->curve, temperature), temperature);
    const Tangent gain = {multiply_add(-hydrogen, lambda.value, cooling->heating),
                          -hydrogen * lambda.slope};
    return gain;
}

typedef struct {
    int index;
    double share;    // of the way to the next node
    double per_unit; // d(share)/dx; 0 beyond the table, where its edge holds
} AxisPlace;

KERNEL_FUNCTION AxisPlace axis_place(const TableAxis *axis, double x) {
    const double *nodes = axis->nodes;
    const double inside = min_real(max_real(x, axis->first), axis->last);
    const double intervals = (inside - axis->first) * axis->per_unit;
    int index = (int)min_int((int)intervals, axis->count - 2);
    if (!nodes) {
        const AxisPlace even = {index, intervals - index, inside == x ? axis->per_unit : 0};
        return even;
    }
    while (inside < nodes[index]) {
        index--;
    }
    while (inside > nodes[index + 1]) {
        index++;
    }
    const double per_unit = reciprocal(nodes[index + 1] - nodes[index]);
    const AxisPlace place = {index, (inside - nodes[index]) * per_unit, inside == x ? per_unit : 0};
    return place;
}

// exp of the bilinear interpolation between two pairs of temperatures, and its derivative by ln T.
KERNEL_FUNCTION Tangent table_value(const double thin[2], const double dense[2], AxisPlace density,
                                    AxisPlace temperature) {
    const double cooler = multiply_add(density.share, dense[0] - thin[0], thin[0]);
    const double rise = multiply_add(density.share, dense[1] - thin[1], thin[1]) - cooler;
    const double value = table_exp(multiply_add(temperature.share, rise, cooler));
    const Tangent tangent = {value, value * rise * temperature.per_unit};
    return tangent;
}

KERNEL_FUNCTION Tangent table_gain(const Cooling *cooling, const double *metals, double hydrogen,
                                   double nominal) {
    const double temperature = temperature_from_nominal(cooling->ionises, nominal);
    const double log_per_nominal =
        temperature_per_nominal(cooling->ionises, temperature) * reciprocal(temperature);
    const AxisPlace row = axis_place(&cooling->log_density, table_log(hydrogen));
    const AxisPlace column = axis_place(&cooling->log_temperature, table_log(temperature));
    const TableNode *thin =
        &cooling->table[row.index * cooling->log_temperature.count + column.index];
    const TableNode *dense = thin + cooling->log_temperature.count;
    const TableNode around[4] = {thin[0], thin[1], dense[0], dense[1]};
    const double losses[4] = {around[0].cooling, around[1].cooling, around[2].cooling,
                              around[3].cooling};
    const double heats[4] = {around[0].heating, around[1].heating, around[2].heating,
                             around[3].heating};
    Tangent loss = table_value(losses, losses + 2, row, column);
    if (metals) {
        loss.slope *= log_per_nominal;
        loss = enriched_lambda(cooling, metals, loss, nominal);
        loss.slope /= log_per_nominal;
    }
    const Tangent heat = table_value(heats, heats + 2, row, column);
    const Tangent gain = {hydrogen * (heat.value - loss.value) + cooling->heating,
                          hydrogen * (heat.slope - loss.slope) * log_per_nominal};
    return gain;
}

// (e^z - 1)/z to second order. Where z < 0 it is rational and falls as -1/z, so that a step of any
// length ends at the equilibrium and not beyond.
KERNEL_FUNCTION double relaxation(double z) {
    const double half = 0.5 * z;
    return z > 0 ? 1 + half : (1 - half) * reciprocal(multiply_add(z, half - 1, 1));
}

// Where a linear gain takes the temperature over a span, and how far that line is to be trusted.
typedef struct {
    double move;
    double stride;
} CoolingMove;

KERNEL_FUNCTION CoolingMove cooling_move(const Cooling *cooling, double now, double gain,
                                         double slope, double span) {
    const double room = min_real(cooling->coldest - now, 0);
    const double move = max_real(gain * span * relaxation(slope * span), room);
    // An equilibrium is closed in on by halves, since a far tangent would miss it.
    const bool settles = slope * span < -0.3;
    const double halfway = max_real(0.5 * fabs(move), 1e-3 * now);
    const CoolingMove found = {move, min_real(0.03 * now, settles ? halfway : INFINITY)};
    return found;
}

KERNEL_FUNCTION bool ends_cooling(CoolingMove next) {
    return !(fabs(next.move) > next.stride);
}

// The change of temperature over dt. Each sub-step solves the linearised equation implicitly and
// moves T by at most 3%, so the cost follows how far the gas cools and not how stiff it is.
KERNEL_FUNCTION double enriched_change(const Cooling *cooling, const double *metals, double density,
                                       double temperature, double dt) {
    const double hydrogen = density * cooling->hydrogen_per_density;
    double span = dt * cooling->kelvin_per_erg; // what is left of the step, in K per erg/s
    // Most cells hardly change. For them this is the loop's result, to the bit.
    if (cooling->kind == COOLING_CURVE) {
        const Tangent gain = curve_gain(cooling, metals, hydrogen, temperature);
        const double move = gain.value * span * relaxation(gain.slope * span);
        if ((fabs(move) < 1e-3 * temperature) & (move > cooling->coldest - temperature)) {
            return move;
        }
    }
    double change = 0;
    double last_move = 0;
    double last_gain = 0;
    for (;;) {
        const double now = temperature + change;
        const Tangent gain = cooling->kind == COOLING_CURVE
                                 ? curve_gain(cooling, metals, hydrogen, now)
                                 : table_gain(cooling, metals, hydrogen, now);
        const bool crossed = last_move * gain.value < 0;
        // Past an equilibrium that the tangent did not foresee, the chord leads back to it.
        const double slope = crossed ? (gain.value - last_gain) / last_move : gain.slope;
        const CoolingMove next = cooling_move(cooling, now, gain.value, slope, span);
        if (crossed || ends_cooling(next)) {
            return change + next.move;
        }
        last_move = copysign(next.stride, next.move);
        last_gain = gain.value;
        change += last_move;
        span = max_real(span - last_move / multiply_add(0.5 * last_move, slope, gain.value), 0);
    }
}

// The same at solar metallicity.
KERNEL_FUNCTION double cooling_change(const Cooling *cooling, double density, double temperature,
                                      double dt) {
    return enriched_change(cooling, NULL, density, temperature, dt);
}
