// Open faces: gives them the potential of an isolated source, repeated along the periodic axes.
#pragma once

#include "poisson/face_kernels.h"

typedef struct {
    FaceArgs args;
    int64_t *host_shares;
} Faces;

Faces faces_create(const Grid *grid);
void faces_release(Faces *faces);

// Changes the source in the cells beside the faces. `total` is its sum over all cells, and no cell
// is negative. Collective.
void faces_apply(Faces *faces, const Level *level, double total);
