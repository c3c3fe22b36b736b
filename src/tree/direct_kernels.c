#include "tree/direct_kernels.h"

#include "core/kernel.h"
#include "tree/terms.h"

KERNEL_FUNCTION void list_id(const DirectSum *sum, int64_t body) {
    sum->ids[body] = (uint64_t)sum->bodies[body].id;
    sum->places[body] = (uint32_t)body;
}
ITEM_KERNEL(direct_list_ids, DirectSum, list_id)

KERNEL_FUNCTION void gather_source(const DirectSum *sum, int64_t place) {
    const Body *body = &sum->bodies[sum->origin[place]];
    sum->sources.points[place] = body->point;
    if (sum->law.interaction == INTERACTION_DIPOLES) {
        sum->sources.dipoles[place] = body->dipole;
    }
}
ITEM_KERNEL(direct_gather, DirectSum, gather_source)

KERNEL_FUNCTION Pull exact_pull(const DirectSum *sum, int target) {
    Pull pull = {{0}};
    for (int image = 0; image < images_count(&sum->law.images); image++) {
        if (sum->law.interaction == INTERACTION_GRAVITY) {
            pull_add_range(INTERACTION_GRAVITY, &pull, &sum->sources, target, image, 0, sum->count);
        } else {
            pull_add_range(INTERACTION_DIPOLES, &pull, &sum->sources, target, image, 0, sum->count);
        }
    }
    return pull_scaled(pull, sum->law.constant, sum->law.constant);
}

KERNEL_FUNCTION void sum_pairs(const DirectSum *sum, int64_t item) {
    const int target = (int)(sum->share.first + item * sum->share.stride);
    pull_store(sum->law.interaction, sum->pulls, sum->origin[target], exact_pull(sum, target));
}
ITEM_KERNEL(direct_sum, DirectSum, sum_pairs)

KERNEL_FUNCTION double torque_size(const double m[3], const double field[3]) {
    double torque[3];
    cross_product(m, field, torque);
    return magnitude_of(torque);
}

KERNEL_FUNCTION void measure_miss(const DirectSum *sum, int64_t item) {
    const int target = (int)(sum->share.first + item * sum->share.stride);
    const Pull exact = exact_pull(sum, target);
    Pull error = pull_load(sum->law.interaction, sum->compared, sum->origin[target]);
    UNROLL
    for (int i = 0; i < MOST_PULL_WORDS; i++) {
        error.of[i] -= exact.of[i];
    }
    const Dipole dipole = source_dipole(sum->law.interaction, &sum->sources, target);
    const Miss miss = {magnitude_of(exact.of + PULL_FORCE), magnitude_of(error.of + PULL_FORCE),
                       torque_size(dipole.of, exact.of + PULL_FIELD),
                       torque_size(dipole.of, error.of + PULL_FIELD)};
    sum->misses[item] = miss;
}
ITEM_KERNEL(direct_measure, DirectSum, measure_miss)
