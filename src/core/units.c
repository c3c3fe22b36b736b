#include "core/units.h"

#include <math.h>

double units_scale(const Units *units, Dimensions dimensions) {
    return pow(units->length, dimensions.length) * pow(units->mass, dimensions.mass) *
           pow(units->time, dimensions.time);
}

double units_gravity(const Units *units) {
    const Dimensions of_gravity = {.length = 3, .mass = -1, .time = -2};
    return units->given ? CGS_GRAVITY / units_scale(units, of_gravity) : 1;
}

double units_hydrogen_per_density(const Units *units) {
    return units_scale(units, (Dimensions){.length = -3, .mass = 1}) /
           (MASS_PER_HYDROGEN * CGS_HYDROGEN_MASS);
}
