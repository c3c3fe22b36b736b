// Finds the particles that explode in a step, and takes the ejecta from them.
#pragma once

#include "feedback/event.h"
#include "feedback/rate.h"
#include "particles/view.h"

typedef struct {
    EventRules rules;
    Rate rate;
    Grid grid;
    ParticleView view;
    const double *birth_time;
    const double *initial_mass;
    double last_start; // of the step before; -INFINITY for the first
    double start;
    double dt;
    int64_t step;
    uint64_t stream;
    int rank;
    Event *events; // with room for one from every particle
    EventCounts *counts;
} Drawing;

// Over slots. Events are appended in no particular order.
void events_draw(int64_t count, const Drawing *args);
