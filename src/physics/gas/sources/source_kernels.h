// Applies the user's sources to the cells of the brick.
#pragma once

#include "core/exact_sum.h"
#include "mesh/runs.h"
#include "physics/gas/state_field.h"

// One entry of the list. Both arrays are in the order of the primitive variables.
typedef struct {
    Formula where;
    Formula rate[GAS_VARIABLES]; // of mass, velocity and heat
    Formula relax_time;
    Formula target[GAS_VARIABLES];
    unsigned relaxed; // a bit for each target that is given
    bool has_rates;
    bool in_kelvin; // the last target is a temperature
} GasSource;

enum { SOURCE_MASS, SOURCE_ENERGY, SOURCE_TALLIES };

typedef enum { FLAW_NOT_FINITE, FLAW_TIME, FLAW_TARGET, FLAW_EMPTIED, SOURCE_FLAWS } SourceFlaw;

// The fastest relative change of the state, the strongest acceleration, the fastest signal of a
// target, and the complement of a number made of the first bad cell's, its source and its flaw. A
// word for each source follows, which a pass with no span raises if that source has a cell.
enum { SOURCE_PACE, SOURCE_PULL, SOURCE_SIGNAL, SOURCE_FAULT, SOURCE_MAXIMA };

typedef struct {
    Runs runs;
    StateView view;
    const GasSource *sources;
    int count;
    double span;   // of time
    bool measures; // raises the maxima that limit the next step
    bool turns;    // an acceleration depends on the state
    ExactSum *tallies;
    ExactSum *species_tallies;
    ExactSum *left_potential; // the gas's own tally
    uint64_t *maxima;
} SourcePass;

// An item is a run.
void gas_apply_sources(int64_t count, const SourcePass *args);
