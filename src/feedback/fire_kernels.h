// Firing a list of events as if one by one in order of id, and the private copy of cells that
// events across ranks work on.
#pragma once

#include "feedback/blast.h"

typedef struct {
    Blast blast;
    Event *events;
    int64_t count;
    uint64_t *claims; // 2^(3 claim_bits) words by folded_place(); zero before and after
    int claim_bits;
    uint64_t *waiting; // zero before; the last pass in which an event had to wait
} Firing;

void events_fire_ordered(int64_t most, const Firing *args);
void events_fire_unordered(int64_t count, const Firing *args);

typedef struct {
    Blast copy;
    GasField brick;
    bool back;
} CellCopy;

// Over the copy's cells. Fills in those of this brick and zeroes the others, or writes them `back`.
void events_copy_cells(int64_t count, const CellCopy *args);
