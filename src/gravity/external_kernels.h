// The external field, from the user's formulas, on cells and on particles.
#pragma once

#include "core/exact_sum.h"
#include "formula/field.h"
#include "particles/view.h"

// Three components or a potential; the other is zero.
typedef struct {
    bool from_potential;
    Field component[3];
    Field potential;
} ExternalField;

typedef struct {
    ExternalField field;
    Grid grid;
    double time;
    int axis;
    double *values;
    Layout layout;
    uint64_t *strongest; // gauge: |g| / dx
    uint64_t *fault;     // gauge: the complement of the number of the first cell that is not finite
} ExternalOnCells;

// One component, over the cells that are stored.
void external_fill_cells(Box box, const ExternalOnCells *args);

typedef struct {
    ExternalField field;
    Grid grid;
    double time;
    bool add; // to the mutual part, which is in the columns
    ParticleView view;
    double *acceleration[3];
    double *potential;   // may be NULL
    uint64_t *strongest; // gauge: |a|
    uint64_t *fault;     // gauge: the complement of the lowest id whose pull is not finite
    ExactSum *energy;
} ExternalOnParticles;

// Both are over slots.
void external_pull_particles(int64_t count, const ExternalOnParticles *args);
void gravity_sum_energy(int64_t count, const ExternalOnParticles *args);
