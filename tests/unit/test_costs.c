// What the summary says that a run cost.
#include "unit.h"

#include "core/device.h"
#include "core/host_ledger.h"
#include "core/memory.h"
#include "core/timer.h"

#include <stdlib.h>

TEST(the_host_peak_follows_allocation_resizing_and_release) {
    enum { MB = 1000000 };
    // Whatever is held already is in every peak below.
    void *first = host_allocate(1, MB);
    const int64_t before = host_peak_bytes() - MB;
    free(first);
    free(text_format("not in the ledger"));

    void *kept = host_allocate(2, MB);
    free(host_allocate(3, MB));
    ck_assert_int_eq(host_peak_bytes() - before, 5L * MB);
    kept = host_resize(kept, 6, MB);
    ck_assert_int_eq(host_peak_bytes() - before, 6L * MB);
    for (int round = 0; round < 2; round++) {
        device->release_staging(device->allocate_staging(MB));
        ck_assert_int_eq(host_peak_bytes() - before, 7L * MB);
    }
    free(kept);
    free(host_allocate(8, MB));
    ck_assert_int_eq(host_peak_bytes() - before, 8L * MB);
}

// Step n takes n ms.
static void take_steps(int count) {
    timer_end_step(0);
    for (int step = 1; step <= count; step++) {
        timer_end_step(step * 1e-3);
    }
}

TEST(medians_are_of_the_last_steps_and_of_all) {
    take_steps(300);
    ck_assert_double_eq_tol(timer_step_median(), 250.5, 1e-9);
    ck_assert_double_eq_tol(timer_whole_run_median(), 150.5, 1e-9);
}

// The median of 1,000 uniform draws has a standard error of 1.6% of their range.
TEST(a_long_run_is_sampled_evenly) {
    take_steps(100000);
    ck_assert_double_eq_tol(timer_whole_run_median(), 50000, 3 * 1600);
}
