// What the `contacts` section says: which sets are grains, their materials, the walls and the
// solver's limits.
#pragma once

#include "contacts/work.h"
#include "input/input.h"
#include "particles/particles.h"

extern const Key contacts_section;

typedef struct {
    ParticleSet *set;
    int material;
    int radius; // handles of columns
    int spin;
} GrainSet;

// In host memory.
typedef struct {
    const Input *section;
    GrainSet *sets;
    int set_count;

    // The input's walls, and then the reflecting faces.
    Wall *walls;
    Surface *surfaces;
    char **wall_names;
    int wall_count;
    bool walls_move;

    const char **materials;
    int material_count;
    Law *laws; // for each two materials
    bool frictions_differ;

    // For velocities, and for positions.
    int sweeps[2];
    double tolerance[2];
    bool fused;
} Rules;

// Also makes the sets grains, and gives them their columns.
Rules rules_read(World *world, const Input *section);
void rules_release(Rules *rules);

// Of grains whose masses the input leaves out. A restart has its checkpoint's instead.
void rules_warn_of_masses(const Rules *rules, const World *world);

// Refuses tiles or periods that are too short for grains of this radius.
void rules_check_room(const World *world, double radius);
