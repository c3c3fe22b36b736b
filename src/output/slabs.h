// Grid fields are fetched a slab at a time, so that output needs little device memory.
#pragma once

#include "core/module.h"
#include "input/input.h"

// A box cut into pieces of one shape; those at the upper faces may be smaller.
typedef struct {
    Box whole;
    int shape[3];
    Box places; // the pieces, counted along each axis
} Slabs;

// The most cells in a slab of this run.
int64_t slab_capacity(const World *world);

Slabs slabs_cut(Box whole, int64_t capacity);

static inline int64_t slabs_count(const Slabs *slabs) {
    return box_volume(slabs->places);
}

// Empty from slabs_count() on, for a rank that has finished before the others.
Box slabs_box(const Slabs *slabs, int64_t index);

// The catalogue's field of that name, or NULL.
const GridProduct *field_find(const Catalog *catalog, const char *name);

// The field that a text node names. Bad input ends the run, with a suggestion.
const GridProduct *field_named_by(const Catalog *catalog, const Input *node);
