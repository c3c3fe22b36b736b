// The cooling of hydrogen and helium alone, in collisional ionisation equilibrium, from the rates
// of Katz, Weinberg and Hernquist (1996).
#pragma once

// Over the squared density of hydrogen nuclei, in erg cm^3/s.
double primordial_lambda(double temperature);
