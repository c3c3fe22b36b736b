// A coarse lattice over the box, from which the potential on open faces is found. An open axis has
// a node on each face.
#pragma once

#include "core/grid.h"

typedef struct {
    Layout nodes;
    int intervals[3];
    double spacing[3];
} Lattice;

Lattice lattice_over(const Grid *grid);

// For each difference between two nodes' indices, the potential whose Laplacian is a unit point
// source, repeated along the periodic axes. In host memory, to free().
double *lattice_green(const Lattice *lattice, const Grid *grid);
