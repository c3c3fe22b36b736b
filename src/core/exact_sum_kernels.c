#include "core/exact_sum_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void carry_copy(const SumArray *array, int64_t item) {
    wide_carry(&array->sums[item / SUM_COPIES].copy[item % SUM_COPIES]);
}
ITEM_KERNEL(exact_sums_carry, SumArray, carry_copy)
