#include "unit.h"

#include "core/device.h"
#include "core/exact_sum.h"
#include "core/random.h"
#include "mpi/ranks.h"

#include <float.h>
#include <stdlib.h>

static double total_of(const double *terms, int count) {
    ExactSum *host = calloc(1, sizeof *host);
    for (int i = 0; i < count; i++) {
        exact_sum_add(host, terms[i]);
    }
    ExactSum *sum = exact_sums_create(1);
    device_upload(sum, host, 1, sizeof *host);
    free(host);
    double before;
    double after;
    ranks_total(sum, 1, &before);
    exact_sums_carry_all();
    ranks_total(sum, 1, &after);
    exact_sums_destroy(sum);
    ck_assert(double_to_bits(before) == double_to_bits(after));
    return after;
}

TEST(any_one_double_comes_back_unchanged) {
    const double extremes[] = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, -DBL_TRUE_MIN, 0, -1};
    for (int i = 0; i < 200; i++) {
        const double value = i < LENGTH_OF(extremes) ? extremes[i] : bits_to_double(random_mix(i));
        ck_assert(!isfinite(value) || total_of(&value, 1) == value);
    }
}
END_TEST

TEST(huge_terms_cancel_and_leave_a_tiny_one) {
    enum { PAIRS = 500 };
    double terms[2 * PAIRS + 1] = {-3e-300};
    for (int i = 1; i <= PAIRS; i++) {
        const RandomPair random = random_pair(1, i, 0);
        terms[i] = (random.first - 0.5) * pow(10, 300 * random.second);
        terms[PAIRS + i] = -terms[i];
    }
    ck_assert(total_of(terms, LENGTH_OF(terms)) == -3e-300);
}
END_TEST

TEST(a_term_that_is_not_finite_shows) {
    const double terms[] = {1, INFINITY, 2};
    ck_assert(isnan(total_of(terms, LENGTH_OF(terms))));
}
END_TEST
