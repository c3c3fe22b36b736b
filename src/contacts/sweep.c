// A phase on the CPU, with a thread to a box.
#include "contacts/sweep.h"

#include "core/device.h"

static bool visit(const Work *work, SweepKind kind, int32_t index) {
    const Pair pair = work->pairs[index];
    const bool at_wall = pair.b < 0;
    const int32_t b = at_wall ? pair.a : pair.b;
    if (kind == SWEEP_POSITION) {
        return visit_position(work, index, at_wall, work->push[index], &work->places[pair.a].place,
                              &work->places[b].place);
    }
    const Contact contact = contact_read(work, index);
    return visit_velocity(work, index, at_wall, kind == SWEEP_WARM, &contact,
                          &work->motions[pair.a].motion, &work->motions[b].motion);
}

void sweep_phase(const Work *work, Phase phase) {
    if (device_is_gpu()) {
        sweep_phase_gpu(work, phase);
        return;
    }
    const int32_t count = work->report->batches[phase.tiling];
    const bool backwards = device_checking();
    bool unsettled = false;
#pragma omp parallel for schedule(dynamic) reduction(| : unsettled) if (count > 1)
    for (int32_t i = 0; i < count; i++) {
        const Batch batch = work->batches[phase.tiling][backwards ? count - 1 - i : i];
        for (int32_t index = batch.first; index < batch.first + batch.count; index++) {
            unsettled |= visit(work, phase.kind, index);
        }
    }
    if (unsettled && phase.kind != SWEEP_WARM) {
        work->report->unsettled[phase.kind] = (uint64_t)phase.number;
    }
}
