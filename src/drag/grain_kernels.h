// The passes of drag over the particles of one set.
#pragma once

#include "drag/coupling.h"
#include "drag/law.h"
#include "particles/view.h"

// The maxima that bound every sum.
enum {
    MOST_COUPLED, // m a
    MOST_SHARE,   // m a^2
    MOST_SPEED,   // of a grain through a cell that it touches, or of its kick
    MOST_IN_TILE, // a count; the others are the bits of magnitudes
    MAXIMA
};

typedef struct {
    Coupling coupling;
    DragLaw law;
    double dt;
    ParticleView view;
    const double *radius;    // NULL if the set has none
    double *acceleration[3]; // likewise
    double *k;               // dt / t_s, over the slots
    uint64_t *maxima;
} GrainPass;

// An item is a slot. In the order of a step:
void drag_measure_grains(int64_t count, const GrainPass *args); // sets k, and raises the maxima
void drag_deposit_grains(int64_t count, const GrainPass *args);
void drag_relax_grains(int64_t count, const GrainPass *args); // once the cells are solved

// An item is a tile.
void drag_measure_tiles(int64_t count, const GrainPass *args);

typedef struct {
    ParticleView view;
    const double *values;
    uint64_t *found; // raised to the complement of the id of a particle whose value is zero
} ZeroSearch;

// An item is a slot.
void drag_find_zero(int64_t count, const ZeroSearch *args);
