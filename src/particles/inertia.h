// Particles turn as solid spheres.
#pragma once

#include "core/portable.h"

KERNEL_FUNCTION double sphere_inertia(double mass, double radius) {
    return 0.4 * mass * radius * radius;
}
