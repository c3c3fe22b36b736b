// The names by which formulas of the output refer to the catalogue's fields and columns. The
// history's sums and the images share them.
#pragma once

#include "input/input.h"
#include "mesh/catalog.h"

// Where a variable's values are: a field of the catalogue, or a component of a set's column.
typedef struct {
    int place;
    int component;
} Quantity;

// All that some formulas may name. Start it as {0}.
typedef struct {
    char **names;
    Quantity *quantities;
    int count;
} Offer;

// What those formulas do name, in the order of their variables.
typedef struct {
    Quantity quantities[MAX_VARIABLES];
    int count;
} NamedQuantities;

// Takes `name`. A name that is there already keeps its meaning.
void offer_name(Offer *offer, char *name, Quantity quantity);

// All the grid fields but the mask of solid cells, in which no formula is evaluated.
void offer_fields(Offer *offer, const Catalog *catalog);

// Compiles `count` nodes, which may also use short names such as vx, and releases the offer. A NULL
// node leaves its formula as it is.
NamedQuantities offer_compile(Offer *offer, const Input *const *nodes, Formula *formulas,
                              int count);

// Writes the named grid fields over `box` to device memory, each `stride` values after the last.
void named_fields_fill(const Catalog *catalog, const NamedQuantities *named, Box box,
                       int64_t stride, double *values);
