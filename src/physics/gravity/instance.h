// What the files of the gravity module share among themselves.
#pragma once

#include "domain/moving.h"
#include "physics/gas/gas.h"
#include "physics/gravity/accuracy.h"
#include "physics/gravity/external_kernels.h"
#include "physics/gravity/gravity.h"
#include "physics/gravity/mesh.h"
#include "solvers/tree/mutual.h"

struct Gravity {
    World *world;
    const Input *section;
    const Input *external_node; // or NULL
    ExternalField external;
    Gas *gas;
    GasAcceleration acceleration;
    double strongest_on_gas; // |g| / dx, as last filled
    Particles *particles;
    Mutual *mutual;
    double self_potential; // at a unit mass, from its own periodic copies
    Mesh *mesh;
    double length;     // a particle's step is limited by sqrt(length / |a|); 0 for no limit
    bool limits_error; // of the particles' energy, by shortening the step
    Accuracy accuracy;
    bool has_potential;
    bool found_anew; // by the last refresh
    uint64_t *maxima;
    ExactSum *energy;
};

extern const Key gravity_section;

void gravity_declare(World *world, const Input *section);

// Checks the section, and sets the external field, the sum between particles and the mesh.
void gravity_read_input(Gravity *gravity, const Input *section);

// On the cells, which a window that follows a species carries through the field.
static inline bool changes_with_time(const Gravity *gravity) {
    return input_formulas_use(gravity->external_node) & FORMULA_USES_TIME ||
           (gravity->world->grid.window.kind == WINDOW_FOLLOWS &&
            window_changes(gravity->world, gravity->external_node));
}
