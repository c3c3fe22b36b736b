// Text tables of numbers under a header, such as cooling curves and supernova rates.
#pragma once

#include "input/input.h"

typedef struct {
    double *values; // [rows][columns], finite
    int *lines;     // each row's line in the file, for messages
    int64_t rows;
    int columns;
} Table;

// Reads the first `columns` numbers of every row of the file that the path `node` names. Lines
// before the first row that do not start with a number are its header. Collective: the first rank
// reads. A bad table ends the run, naming the key, the file and the line.
Table table_read(const Input *node, int columns);
void table_release(Table *table);
