// Copies up to 26 boxes of cells between two arrays in one launch, or adds them.
#pragma once

#include "core/portable.h"

enum { MOST_NEIGHBOURS = 26 };

// Where a box lies in an array, in items.
typedef struct {
    int64_t start;
    int64_t row;
    int64_t plane;
    int64_t component;
} Patch;

typedef struct {
    int64_t first; // the cells in the moves before this one
    int extent[2];
    Patch from;
    Patch to;
} Move;

typedef struct {
    const void *from;
    void *to;
    int components;
    int item_bytes;
    bool adding; // int64_t items, to boxes that may overlap
    int count;
    int64_t cells;
    Move moves[MOST_NEIGHBOURS];
} Moves;

// An item is a cell.
void halo_move(int64_t count, const Moves *args);
