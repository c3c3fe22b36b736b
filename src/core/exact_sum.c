#include "core/exact_sum.h"

#include "core/device.h"
#include "core/exact_sum_kernels.h"
#include "core/memory.h"

#include <stdlib.h>

static struct {
    SumArray *arrays;
    int count;
} live;

ExactSum *exact_sums_create(int count) {
    ExactSum *sums = device_allocate_zeroed(count, sizeof *sums);
    live.arrays = host_resize(live.arrays, live.count + 1, sizeof *live.arrays);
    live.arrays[live.count++] = (SumArray){sums, count};
    return sums;
}

void exact_sums_clear(ExactSum *sums, int count) {
    device_fill(sums, 0, count, sizeof *sums);
}

void exact_sums_destroy(ExactSum *sums) {
    for (int i = 0; i < live.count; i++) {
        if (live.arrays[i].sums == sums) {
            live.arrays[i] = live.arrays[--live.count];
            break;
        }
    }
    device_release(sums);
}

void exact_sums_carry_all(void) {
    for (int i = 0; i < live.count; i++) {
        exact_sums_carry((int64_t)live.arrays[i].count * SUM_COPIES, &live.arrays[i]);
    }
}

WideNumber exact_sum_read(const ExactSum *sum) {
    ExactSum *host = host_allocate(1, sizeof *host);
    device_download(host, sum, 1, sizeof *host);
    WideNumber total = {0};
    for (int copy = 0; copy < SUM_COPIES; copy++) {
        wide_carry(&host->copy[copy]);
        for (int place = 0; place < SUM_DIGITS; place++) {
            total.digit[place] += host->copy[copy].digit[place];
        }
        total.not_finite += host->copy[copy].not_finite;
    }
    free(host);
    wide_carry(&total);
    return total;
}

double wide_to_double(WideNumber number) {
    if (number.not_finite > 0) {
        return NAN;
    }
    wide_carry(&number);
    const bool negative = number.digit[SUM_DIGITS - 1] < 0;
    if (negative) {
        for (int place = 0; place < SUM_DIGITS; place++) {
            number.digit[place] = -number.digit[place];
        }
        wide_carry(&number);
    }
    double magnitude = 0;
    for (int place = 0; place < SUM_DIGITS; place++) {
        magnitude += ldexp((double)number.digit[place], place * SUM_DIGIT_BITS - 1074);
    }
    return negative ? -magnitude : magnitude;
}
