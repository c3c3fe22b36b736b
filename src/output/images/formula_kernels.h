// Evaluates an image's formula over a slab of cells.
#pragma once

#include "formula/evaluate.h"

typedef struct {
    Formula formula;
    Grid grid;
    double time;
    Layout slab;
    int variable_count;
    const double *variables; // each over the slab
    bool masked;             // `values` begins as the mask of solid cells, which get 0
    double *values;
} SlabFormula;

void slab_evaluate(Box box, const SlabFormula *args);
