#include "unit.h"

#include "core/exact_batch.h"
#include "core/random.h"

#include <stdlib.h>

// On the host: a batch is plain arithmetic, and the history's tests run it on the device.
TEST(terms_of_any_size_cancel_exactly) {
    for (int spread = 1; spread <= 2000; spread *= 4) {
        ExactSum *sum = calloc(1, sizeof *sum);
        ExactBatch batch = {0};
        for (uint64_t i = 0; i < 1000; i++) {
            const RandomPair pair = random_pair(1, i, 0);
            const double term = ldexp(pair.first - 0.5, (int)(spread * pair.second) - 1060);
            exact_batch_add(&batch, sum, term);
            exact_batch_add(&batch, sum, ldexp(term, 1000));
            exact_sum_add(sum, -term);
            exact_sum_add(sum, -ldexp(term, 1000));
        }
        exact_batch_finish(&batch, sum);
        exact_sum_add(sum, 0x1p-1074);
        ck_assert_double_eq(wide_to_double(sum->copy[0]), 0x1p-1074);
        free(sum);
    }
}
END_TEST
