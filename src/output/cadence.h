// A series of files or rows that falls due at the start, at the multiples of an interval, and at
// the end.
#pragma once

#include "input/input.h"

#include <math.h>

typedef struct {
    double every; // INFINITY for the start and the end alone
    double next;
} Cadence;

// `every` may be NULL.
static inline Cadence cadence_create(const Input *every) {
    return (Cadence){every ? input_number(every) : INFINITY, 0};
}

// Whether the series is due at `time`; if so, it moves on to the first multiple after it. A time
// that is short of a multiple only by rounding, as 0.3 is of 3 * 0.1, has reached it.
static inline bool cadence_take(Cadence *cadence, double time, bool last) {
    const double reached = time * (1 + 1e-12);
    if (reached < cadence->next && !last) {
        return false;
    }
    cadence->next = (floor(reached / cadence->every) + 1) * cadence->every;
    return true;
}
