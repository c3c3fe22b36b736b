// How grains and the gas of one cell relax to each other over a step.
//
// A grain with k = dt / t_s closes the share a = 1 - exp(-k) of its gap to a target velocity
// u* = u + theta (u' - u), where u and u' are the gas's before and after. That is implicit in the
// gas, and loses kinetic energy for any theta from 1/2 up.
#pragma once

#include "core/portable.h"

KERNEL_FUNCTION double closed_share(double k) {
    return -expm1(-k);
}

// 1/a - 1/k - 1/2. The drag over a step remembers its end best: this is how far the centre of that
// memory lies past the middle of the step, from 0 for weak drag to 1/2 for stiff.
KERNEL_FUNCTION double lateness(double k) {
    if (k > 0.1) {
        return 1 / closed_share(k) - 1 / k - 0.5;
    }
    const double square = k * k;
    return k * (1.0 / 12 - square * (1.0 / 720 - square * (1.0 / 30240 - square / 1209600)));
}

// The theta that is exact for grains of one stopping time. `coupled` is the sum of m a over the
// cell's gas mass, and `mean_share` is the mean of a, weighted by m a.
KERNEL_FUNCTION double implicitness(double coupled, double mean_share) {
    const double share = lesser(greater(mean_share, 1e-30), 1);
    const double loading = coupled / share;
    const double k = -log1p(-share);
    const double of_mixture = lateness((1 + loading) * k);
    const double theta = 0.5 + of_mixture + (of_mixture - lateness(k)) / loading;
    return lesser(greater(theta, 0.5), 1);
}
