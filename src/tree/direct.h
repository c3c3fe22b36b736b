// Gravity as the sum over all pairs, in double precision and in order of id: the tree's oracle.
#pragma once

#include "core/device.h"
#include "tree/body.h"

// Working memory, kept between sums. Start it as {0}.
typedef struct {
    DeviceBuffer ids;
    DeviceBuffer places;
    DeviceBuffer points;
} Direct;

enum { DIRECT_BYTES_PER_BODY = 68 }; // with the sort's own

// Sets pulls[i] for each bodies[i] in the share, whose pieces are the bodies in order of id. Both
// arrays are on the device. A body that sits on another with no softening gets a pull that is not
// finite.
void direct_accelerate(Direct *direct, GravityLaw law, const Body *bodies, int64_t count,
                       Share share, Pull *pulls);
void direct_release(Direct *direct);

typedef struct {
    double rms;  // rms |error| over rms |acceleration|
    double tail; // the 99th percentile of |error| / |acceleration|
} ForceError;

// How far `pulls` are from the direct sum, on at least `sample` bodies spread evenly over the ids,
// or on all if there are fewer.
ForceError direct_compare(GravityLaw law, const Body *bodies, int64_t count, const Pull *pulls,
                          int64_t sample);
