#include "feedback/draw_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION double draw_supernovae(const Drawing *drawing, int64_t slot) {
    const double birth = drawing->birth_time[slot];
    if (drawing->rate.count == 0) {
        return birth > drawing->last_start && birth <= drawing->start;
    }
    const double age = drawing->start - birth;
    const double per_mass = rate_between(&drawing->rate, age, age + drawing->dt);
    const RandomPair random =
        random_pair(drawing->stream, (uint64_t)drawing->view.id[slot], (uint64_t)drawing->step);
    return poisson_draw(per_mass * drawing->initial_mass[slot], random);
}

KERNEL_FUNCTION void draw_event(const Drawing *drawing, int64_t slot) {
    const ParticleView *view = &drawing->view;
    const double supernovae = particle_exists(view, slot) ? draw_supernovae(drawing, slot) : 0;
    if (supernovae == 0) {
        return;
    }
    Event event = {view->id[slot], supernovae,
                   lesser(supernovae * drawing->rules.ejecta_mass, view->mass[slot])};
    event.rank = drawing->rank;
    view->mass[slot] -= event.ejecta_mass;
    particle_position(view, &drawing->grid, slot, event.position);
    particle_place(view, slot, event.cell, event.fraction);
    for (int axis = 0; axis < 3; axis++) {
        event.velocity[axis] = view->velocity[axis][slot];
        event.fraction[axis] = fraction_of_offset(event.fraction[axis]);
    }
    event_keep_inside(&event, &drawing->rules, &drawing->grid);
    drawing->events[atomic_add(&drawing->counts->events, 1)] = event;
    if (event_straddles(&event, &drawing->rules, &drawing->grid)) {
        atomic_add(&drawing->counts->straddling, 1);
    }
}
ITEM_KERNEL(events_draw, Drawing, draw_event)
