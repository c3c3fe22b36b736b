// The external field, from the user's formulas, on cells and on particles.
#pragma once

#include "core/exact_sum.h"
#include "particles/view.h"
#include "physics/gravity/external.h"

typedef struct {
    ExternalField field;
    Grid grid;
    double time;
    int axis;
    double *values;
    Layout layout;
    uint64_t *strongest; // maximum: |g| / dx
    uint64_t *fault; // maximum: the complement of the number of the first cell that is not finite
} ExternalOnCells;

// One component, over the cells that are stored.
void external_fill_cells(Box box, const ExternalOnCells *args);

// The largest error of a particle's energy over the step squared, from the other particles and from
// the external field; and the steepest tide.
enum { ACCURACY_MUTUAL, ACCURACY_EXTERNAL, ACCURACY_TIDE, ACCURACY_MAXIMA };

typedef struct {
    ExternalField field;
    Grid grid;
    double time;
    bool add; // to the mutual part, which is in the columns
    ParticleView view;
    double *acceleration[3];
    double *potential;   // may be NULL
    uint64_t *strongest; // maximum: |a|
    uint64_t *fault; // maximum: the complement of the lowest id whose acceleration is not finite
    ExactSum *energy;

    // For the limit of accuracy.h.
    uint64_t *accuracy;   // its maxima
    bool measures_mutual; // whether the other particles count, and the external field
    bool measures_external;
    bool few;              // so few particles that no other stands in for one whose tide is missed
    double kick_time;      // the closing half kick, which the velocities still lack
    double constant;       // G
    double total_mass;     // 0 if the potential column is not the particles' alone
    double self_potential; // to leave out, for each unit of a particle's mass
    double spacing;        // the finest
} ExternalOnParticles;

// These are over slots. The second is for a field that external_is_uniform().
void external_accelerate_particles(int64_t count, const ExternalOnParticles *args);
void external_accelerate_uniformly(int64_t count, const ExternalOnParticles *args);
void gravity_sum_energy(int64_t count, const ExternalOnParticles *args);
