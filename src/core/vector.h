// Products of vectors of three doubles.
#pragma once

#include "core/portable.h"

KERNEL_FUNCTION double dot_product(const double a[3], const double b[3]) {
    return multiply_add(a[2], b[2], multiply_add(a[1], b[1], a[0] * b[0]));
}

KERNEL_FUNCTION void cross_product(const double a[3], const double b[3], double product[3]) {
    product[0] = multiply_add(a[1], b[2], -a[2] * b[1]);
    product[1] = multiply_add(a[2], b[0], -a[0] * b[2]);
    product[2] = multiply_add(a[0], b[1], -a[1] * b[0]);
}
