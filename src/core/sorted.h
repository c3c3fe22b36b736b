// Sorting plain numbers on the host, and searching them anywhere.
#pragma once

#include "core/portable.h"

// How many of `count` rising values are below `limit`.
KERNEL_FUNCTION int64_t count_below(const uint64_t *values, int64_t count, uint64_t limit) {
    int64_t below = 0;
    while (below < count) {
        const int64_t middle = below + (count - below) / 2;
        if (values[middle] < limit) {
            below = middle + 1;
        } else {
            count = middle;
        }
    }
    return below;
}

// For qsort, in rising order.
static inline int compare_integers(const void *one, const void *other) {
    const int64_t a = *(const int64_t *)one;
    const int64_t b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static inline int compare_doubles(const void *one, const void *other) {
    const double a = *(const double *)one;
    const double b = *(const double *)other;
    return (a > b) - (a < b);
}
