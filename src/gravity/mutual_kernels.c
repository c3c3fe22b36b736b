#include "gravity/mutual_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void collect_body(const Transfer *transfer, int64_t slot) {
    if (!particle_exists(&transfer->view, slot)) {
        return;
    }
    Body body;
    particle_position(&transfer->view, &transfer->grid, slot, body.point.position);
    body.point.mass = transfer->view.mass[slot];
    body.id = transfer->view.id[slot];
    body.last_pull = transfer->last_pull[slot];
    const int64_t place = atomic_add(&transfer->transit->bodies, 1);
    transfer->bodies[place] = body;
    transfer->slots[place] = slot;
}
ITEM_KERNEL(mutual_collect, Transfer, collect_body)

KERNEL_FUNCTION void deliver_pull(const Transfer *transfer, int64_t item) {
    const int64_t slot = transfer->slots[transfer->first + item];
    const Pull pull = transfer->pulls[transfer->first + item];
    const double magnitude = pull_magnitude(&pull);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        transfer->acceleration[axis][slot] = pull.acceleration[axis];
    }
    transfer->potential[slot] = pull.potential;
    transfer->last_pull[slot] = magnitude;
    if (!isfinite(magnitude) || !isfinite(pull.potential)) {
        atomic_raise(&transfer->transit->culprit, ~(uint64_t)transfer->view.id[slot]);
    }
}
ITEM_KERNEL(mutual_deliver, Transfer, deliver_pull)
