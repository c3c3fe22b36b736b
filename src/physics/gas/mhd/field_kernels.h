// Kernels over the magnetic field outside its update: the initial state, what a window uncovers,
// and what is measured for output.
#pragma once

#include "core/exact_sum.h"
#include "formula/evaluate.h"
#include "physics/gas/inflow.h"
#include "physics/gas/mhd/faces.h"

// The input's field: `given` at the centre of each face, plus the circulation of `potential` round
// its edges.
typedef struct {
    Formula given[3];
    Formula potential[3];
    // A potential may jump across a periodic face, as that of a uniform field does. A jump of up to
    // this much is rounding, and is taken out, or it would leave a divergence.
    double seam_rounding;
} FieldFormulas;

typedef struct {
    FaceField field;
    double *spare;
    GasField gas;
    Grid grid;
    FieldFormulas formulas;
    uint64_t *fastest_inflow; // raised to the signal rate of the ghost cells
    int way;                  // in which a window has slid
    ExactSum *left;           // the gas's tally of the energy that has left the box
    InflowMoment moment;
} FieldStart;

// Over the field's own grid: sets the box's faces.
void mhd_set_faces(Box box, const FieldStart *args);

// Sets those of the faces that lie beyond inflow faces, in both arrays. The gas there must be set.
void mhd_set_inflow(Box box, const FieldStart *args);

// Over the layer that a window has uncovered. The face that it shares with the rest keeps its
// field, and the one opposite takes what leaves no divergence.
void mhd_set_fresh_layer(Box box, const FieldStart *args);

// Over the layer that is about to fall off the window's back.
void mhd_tally_lost_layer(Box box, const FieldStart *args);

typedef struct {
    FaceField field;
    Grid grid;
    int axis;
    int side;
} FieldBeyond;

// Over the first layer of ghost cells beyond a reflecting or outflow face, once they are filled. A
// plain copy of the field along the face would put a current there, and push even a potential
// field. So beyond an outflow face it goes on with no current, and beyond a wall that it threads,
// with its slope. A wall that it does not thread stays a mirror.
void mhd_extend_field(Box box, const FieldBeyond *args);

// The maxima of a FieldSurvey. The last is the complement of the first such cell's number.
enum { SURVEY_FIELD, SURVEY_DIVERGENCE, SURVEY_TOO_DIVERGENT, SURVEY_MAXIMA };

typedef struct {
    FaceField field;
    Grid grid;
    double per_spacing[3]; // times the finest spacing
    double tolerance;      // of the divergence, which is times that too
    ExactSum *energy;
    uint64_t *maxima;
} FieldSurvey;

// Over tiles, each of which is added up in a fixed order.
void mhd_survey_tiles(Box box, const FieldSurvey *args);

typedef struct {
    FaceField field;
    int axis;
    Layout layout;
    double *values;
} FieldExtract;

// One component at the centres of cells.
void mhd_extract(Box box, const FieldExtract *args);
