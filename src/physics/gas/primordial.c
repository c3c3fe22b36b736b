#include "physics/gas/primordial.h"

#include <math.h>

// Collisions with electrons, whose rates share this factor.
static double collisional(double temperature, double scale, double threshold) {
    return scale * exp(-threshold / temperature) / (1 + sqrt(1e-5 * temperature));
}

double primordial_lambda(double temperature) {
    const double t = temperature;
    const double root = sqrt(t);
    const double helium = 0.1;
    const double radiative = pow(1e-3 * t, -0.2) / (1 + pow(1e-6 * t, 0.7));
    const double dielectronic = pow(t, -1.5) * exp(-470000 / t) * (1 + 0.3 * exp(-94000 / t));

    // In equilibrium, each stage is to the one below it as ionisation is to recombination.
    const double h_ratio = collisional(t, 5.85e-11 * root, 157809.1) / (8.4e-11 / root * radiative);
    const double he_ratio = collisional(t, 2.38e-11 * root, 285335.4) /
                            (1.5e-10 * pow(t, -0.6353) + 1.9e-3 * dielectronic);
    const double he_ion_ratio =
        collisional(t, 5.68e-12 * root, 631515) / (3.36e-10 / root * radiative);
    const double h = 1 / (1 + h_ratio);
    const double h_ion = h * h_ratio;
    const double he = helium / (1 + he_ratio * (1 + he_ion_ratio));
    const double he_ion = he * he_ratio;
    const double he_bare = he_ion * he_ion_ratio;

    const double excitation = h * collisional(t, 7.5e-19, 118348) +
                              he_ion * collisional(t, 5.54e-17 * pow(t, -0.397), 473638);
    const double ionisation = h * collisional(t, 1.27e-21 * root, 157809.1) +
                              he * collisional(t, 9.38e-22 * root, 285335.4) +
                              he_ion * collisional(t, 4.95e-22 * root, 631515);
    const double recombination = (8.7e-27 * h_ion + 3.48e-26 * he_bare) * root * radiative +
                                 (1.55e-26 * pow(t, 0.3647) + 1.24e-13 * dielectronic) * he_ion;
    const double gaunt = 1.1 + 0.34 * exp(-pow(5.5 - log10(t), 2) / 3);
    const double free_free = 1.42e-27 * gaunt * root * (h_ion + he_ion + 4 * he_bare);
    return (h_ion + he_ion + 2 * he_bare) * (excitation + ionisation + recombination + free_free);
}
