// One picture of the run as it is now: a slice or a projection of a field, or of the particles.
#pragma once

#include "mesh/module.h"
#include "output/images/scale.h"

// What a picture shows: the number of particles, grains coloured by set or by speed, or a field.
typedef enum { SHOW_COUNTS, SHOW_SETS, SHOW_SPEEDS, SHOW_FIELD } Subject;

// As `fields` spells them.
extern const char *const subject_names[SHOW_FIELD];

typedef struct {
    Subject subject;
    const GridProduct *field; // of SHOW_FIELD, else NULL
    int axis;                 // the line of sight
    bool projected;
    bool integrated; // a projection that adds up any field, and not just a density
    double at;       // a slice's coordinate along the axis
    ScaleKind scale;
    bool ranged;
    double range[2]; // in code units
    bool dots;       // draw the particles on top
    bool lines;      // draw the magnetic field's lines on a slice
    bool data;       // save the numbers too
} Image;

int64_t image_memory_needed(const World *world, const Image *image);

// `data_path` gets the numbers, if they are wanted. Collective.
void image_write(const World *world, const Image *image, const char *path, const char *data_path);
