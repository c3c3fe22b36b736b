// The history: a CSV file with one row of totals every few steps.
#pragma once

#include "output/cadence.h"

#include "core/module.h"

typedef struct {
    Cadence cadence;
    char **names; // of the catalogue's columns
    int name_count;
    char *path;
    FILE *stream; // on the first rank, from the first row on
} History;

extern const Key history_keys[];

History history_create(const World *world, const Input *section);
void history_release(History *history);

// Before a restart: ends the run if the file has other columns. Collective.
void history_check_columns(const History *history);

// After it: trims the file to the rows up to the checkpoint.
void history_resume(History *history, const World *world);

// Collective.
void history_write(History *history, const World *world);
