// The kernels that sum the narrow terms of the Green's function onto the open faces, cell by cell.
#pragma once

#include "solvers/multigrid/face.h"

// A thread works on a strip of a row: many cells on the CPU, in vectors, and one on a GPU.
enum { CPU_STRIP = 64 };

// One term on one face: the source summed along the normal, over a rectangle of the face, its
// *window*. On a rank at the face, the window covers all that contributes to its patch, images too.
typedef struct {
    int lower[2]; // of the window, along u and v; it may reach beyond the box
    int upper[2];
    int reach[2];    // of the term along them
    int depth;       // the layers from the face that it reaches
    int64_t start;   // of the window, among the sums
    int64_t rows;    // where its rows begin, once they are blurred along u
    int64_t taps[3]; // where its weights begin: along u and v from minus the reach, and by depth
} Sheet;

KERNEL_FUNCTION int64_t window_index(const Sheet *sheet, int u, int v) {
    return sheet->start + (int64_t)(v - sheet->lower[1]) * (sheet->upper[0] - sheet->lower[0]) +
           (u - sheet->lower[0]);
}

typedef struct {
    bool reached; // it is open, and within reach of the brick
    FaceAxes axes;
    Layout patch;
    double *potential; // over the patch
} NearFace;

typedef struct {
    Grid grid;
    NearFace faces[FACES];
    const Sheet *sheets; // by face and term
    int terms;
    const double *taps;
    const double *source;
    Layout layout; // of the source
    double scale;  // units of fixed point in a unit source
    double *sums;  // in fixed point until near_convert
    double *rows;
} NearArgs;

// Each is over strips along x, rows along y and sheets along z, all counted from 0, or faces for
// the last. All faces go at once, since one alone would not fill a GPU. The box must cover the
// largest.
void near_sum_normal(Box box, const NearArgs *args);   // the brick's cells, into the sums
void near_blur_rows(Box box, const NearArgs *args);    // the windows' rows, along u
void near_blur_columns(Box box, const NearArgs *args); // the patch, along v, for all terms at once

// Adds fixed-point sums to the other windows that need them. An item is one sum.
typedef struct {
    int64_t *sums;
    const int64_t *indices;
    int64_t *values;
} NearMoves;

void near_pack(int64_t count, const NearMoves *args);
void near_add(int64_t count, const NearMoves *args);

// An item is a sum, which becomes a double.
void near_convert(int64_t count, const NearArgs *args);
