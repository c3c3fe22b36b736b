// The history: a CSV file with one row of totals every few steps.
#pragma once

#include "output/cadence.h"

#include "core/module.h"

typedef struct {
    Cadence cadence;
    int64_t every_steps; // 0 when the rows go by time
    char **names;        // of the catalogue's columns
    int name_count;
    char *path;
    FILE *stream; // on the first rank, from the first row on
} History;

extern const Key history_keys[];

History history_create(const World *world, const Input *section);
void history_release(History *history);

// Whether a row is due now. Ask once a step.
bool history_take(History *history, const Clock *clock, bool last);

// Collective.
void history_write(History *history, const World *world);
