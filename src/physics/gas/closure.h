// Isothermal and barotropic gas, whose pressure follows from its density and place: the *closure*.
//
// Such gas is advanced as an ideal one that radiates at once whatever heat the closure does not
// allow, so every module can read it as usual, and its budget of energy closes.
//
// - Its waves are solved with Eos.gamma, which is 1 or else the stiffest cell's d ln P / d ln rho.
// - The sweep treats every cell as cold, and gives it its heat anew (dual_energy.h). With one speed
//   of sound, that is all.
// - Otherwise a pass before the sweep offsets each pressure by what the predictor will get wrong
//   over half a step, which keeps the scheme second order. A pass after the step applies the
//   closure.
#pragma once

#include "formula/evaluate.h"

typedef enum { EOS_IDEAL, EOS_ISOTHERMAL, EOS_BAROTROPIC } EosKind;

typedef struct {
    EosKind kind;
    Formula formula; // the speed of sound, or the pressure with the density as its one variable
} Closure;

// NaN for a speed of sound that is not positive.
KERNEL_FUNCTION double closed_pressure(const Closure *closure, FormulaPoint point, double density) {
    point.variables = &density;
    const double value = formula_evaluate(&closure->formula, &point);
    return closure->kind == EOS_BAROTROPIC ? value : value > 0 ? value * value * density : NAN;
}

// d ln P / d ln rho, from a change of the density by a `share` of itself.
KERNEL_FUNCTION double closed_stiffness(const Closure *closure, FormulaPoint point, double density,
                                        double pressure, double share) {
    if (closure->kind != EOS_BAROTROPIC) {
        return 1;
    }
    return (closed_pressure(closure, point, density * (1 + share)) / pressure - 1) / share;
}
