// The arrays of `gas.file`, which is a snapshot or plain HDF5: their names, their grid and their
// values. A problem is kept in the reader until gas_file_close() reports it.
#pragma once

#include "input/readers/hdf5_reader.h"
#include "physics/gas/instance.h"
#include "physics/gas/resample.h"

typedef struct {
    const Input *node;
    const Grid *grid; // the run's
    Hdf5Reader *reader;
    bool plain; // not a snapshot
    Units scale;
    int cells[3];
    CellRatio ratio;
    int heat; // PRESSURE or TEMPERATURE
    // The datasets of the primitive variables. NULL for a velocity that plain arrays leave out.
    const char *names[GAS_VARIABLES];
} GasFile;

// Checks the grid and the shapes of the primitive variables.
GasFile gas_file_open(const World *world, const Input *section);

// Ends the run if any rank has met a problem. Collective.
void gas_file_close(const GasFile *file);

// An array has a value for each cell, or for each face across an axis.
enum { IN_CELLS = -1 };

void gas_file_check_shape(const GasFile *file, const char *dataset, int face_axis);

// Reads a box of the file's own cells, in the run's units. Beyond the grid it takes the periodic
// image, or the nearest cell.
void gas_file_read_box(const GasFile *file, const char *dataset, int face_axis,
                       Dimensions dimensions, Box box, double *values);

// What is read from plain arrays, and what is not. Release it with free().
char *gas_file_describe_arrays(const GasFile *file);
