// The numbers that a picture shows, and the file that `data: true` saves them in.
#pragma once

#include "output/images/image.h"
#include "output/images/plane.h"

// In code units.
typedef struct {
    Plane plane;
    double *values;
    Dimensions dimensions;
    const char *name;
    char *title; // what the picture calls it, where that is not the name
    char *method;
} Reading;

// Collective.
void reading_save(const World *world, const Image *image, const Reading *reading, const char *path);
