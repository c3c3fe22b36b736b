// One picture of the run as it is now: a slice or a projection of a field, or of the particles.
#pragma once

#include "core/module.h"
#include "output/scale.h"

typedef struct {
    const GridProduct *field; // NULL for the number of particles
    int axis;                 // the line of sight
    bool projected;
    double at; // a slice's coordinate along the axis
    ScaleKind scale;
    bool ranged;
    double range[2]; // in code units
    bool dots;       // draw the particles on top
} Image;

int64_t image_memory_needed(const World *world, const Image *image);

// Collective.
void image_write(const World *world, const Image *image, const char *path);
