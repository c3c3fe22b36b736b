#include "tree/direct_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void list_id(const DirectSum *sum, int64_t body) {
    sum->ids[body] = (uint64_t)sum->bodies[body].id;
    sum->places[body] = (uint32_t)body;
}
ITEM_KERNEL(direct_list_ids, DirectSum, list_id)

KERNEL_FUNCTION void gather_point(const DirectSum *sum, int64_t place) {
    sum->points[place] = sum->bodies[sum->origin[place]].point;
}
ITEM_KERNEL(direct_gather, DirectSum, gather_point)

KERNEL_FUNCTION void sum_pairs(const DirectSum *sum, int64_t item) {
    const int target = (int)(sum->share.first + item * sum->share.stride);
    Pull pull = {{0, 0, 0}, 0};
    pull_add_range(&pull, sum->points, target, 0, sum->count,
                   sum->law.softening * sum->law.softening);
    sum->pulls[sum->origin[target]] = pull_scaled(pull, sum->law.constant, sum->law.constant);
}
ITEM_KERNEL(direct_sum, DirectSum, sum_pairs)
