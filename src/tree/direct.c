#include "tree/direct.h"

#include "core/memory.h"
#include "tree/direct_kernels.h"

#include <stdlib.h>

enum { ID_BITS = 63 };

void direct_accelerate(Direct *direct, GravityLaw law, const Body *bodies, int64_t count,
                       Share share, Pull *pulls) {
    DirectSum sum = {
        .bodies = bodies,
        .count = (int)count,
        .ids = device_reserve(&direct->ids, 2 * count, sizeof *sum.ids),
        .places = device_reserve(&direct->places, 2 * count, sizeof *sum.places),
        .points = device_reserve(&direct->points, count, sizeof *sum.points),
        .law = law,
        .share = share,
        .pulls = pulls,
    };
    sum.origin = sum.places + count;
    direct_list_ids(count, &sum);
    device_sort(sum.ids + count, sum.origin, sum.ids, sum.places, count, ID_BITS);
    direct_gather(count, &sum);
    direct_sum(share_count(share, count), &sum);
}

void direct_release(Direct *direct) {
    device_buffer_release(&direct->ids);
    device_buffer_release(&direct->places);
    device_buffer_release(&direct->points);
}

// The direct sum on the host, with NaN for the bodies outside the share.
static Pull *sample_pulls(GravityLaw law, const Body *bodies, int64_t count, Share share) {
    Direct direct = {0};
    Pull *pulls = device_allocate(count, sizeof *pulls);
    device_fill(pulls, 0xff, count, sizeof *pulls);
    direct_accelerate(&direct, law, bodies, count, share, pulls);
    Pull *sampled = host_allocate(count, sizeof *sampled);
    device_download(sampled, pulls, count, sizeof *pulls);
    device_release(pulls);
    direct_release(&direct);
    return sampled;
}

static int ascending(const void *one, const void *other) {
    const double a = *(const double *)one;
    const double b = *(const double *)other;
    return (a > b) - (a < b);
}

// In ascending order, so that the order of the bodies does not show.
static double root_sum_square(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        total = hypot(total, values[i]);
    }
    return total;
}

static double relative_error(double error, double size) {
    return error == 0 ? 0 : error / size;
}

ForceError direct_compare(GravityLaw law, const Body *bodies, int64_t count, const Pull *pulls,
                          int64_t sample) {
    if (count == 0) {
        return (ForceError){0, 0};
    }
    const Share share = {0, greater_integer(count / sample, 1)};
    Pull *exact = sample_pulls(law, bodies, count, share);
    Pull *found = host_allocate(count, sizeof *found);
    device_download(found, pulls, count, sizeof *found);

    const int64_t most = share_count(share, count);
    double *errors = host_allocate(3 * most, sizeof *errors);
    double *sizes = errors + most;
    double *ratios = sizes + most;
    int64_t taken = 0;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(exact[i].potential)) {
            continue;
        }
        for (int axis = 0; axis < 3; axis++) {
            found[i].acceleration[axis] -= exact[i].acceleration[axis];
        }
        errors[taken] = pull_magnitude(&found[i]);
        sizes[taken] = pull_magnitude(&exact[i]);
        ratios[taken] = relative_error(errors[taken], sizes[taken]);
        taken++;
    }
    qsort(ratios, (size_t)taken, sizeof *ratios, ascending);
    const ForceError error = {
        relative_error(root_sum_square(errors, taken), root_sum_square(sizes, taken)),
        ratios[taken * 99 / 100]};
    free(errors);
    free(found);
    free(exact);
    return error;
}
