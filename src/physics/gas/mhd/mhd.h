// The magnetic field's part in the gas module. Only mhd_is_wanted() is called in a run with no
// field.
#pragma once

#include "physics/gas/gas.h"
#include "physics/gas/mhd/step.h"

typedef struct {
    Field *faces;       // NULL in a run with no field
    Field *mass_fluxes; // see MhdStep; NULL without species
    bool from_file;
    double seam_rounding;      // see FieldFormulas
    double density_per_energy; // see MhdStep
    ExactSum *energy;
    uint64_t *edited; // stands in for GasField.fastest in other modules, so is 0 until one writes
} Mhd;

// A dataset that the checkpoints of magnetised gas hold.
#define MHD_SAVED_FACES "state/gas/magnetic_x"

// The components at the centres of cells, as the writers and gas.file know them.
extern const GridProduct magnetic_quantities[3];

// Whether the section, its file or the checkpoint gives the gas a field. Collective.
bool mhd_is_wanted(const World *world, const Input *section);

// These follow the gas's own, in the functions of its Module.
void mhd_create(Gas *gas);
void mhd_allocate(Gas *gas);
void mhd_initialise(Gas *gas);
void mhd_refresh(Gas *gas, const Change *change);

// The present state, with the settings of the step.
MhdStep mhd_step(const Gas *gas);

// Makes the field's ghost cells current, but for those beyond inflow faces. Collective.
void mhd_exchange(const Gas *gas);

// Raises the gas's signal rate to that of every cell, with its field. The second does so only if
// another module has changed a cell.
void mhd_raise_signals(const Gas *gas);
void mhd_follow_edits(const Gas *gas);

// Over the whole box. The divergence is times the finest spacing.
typedef struct {
    double energy;
    double strongest;
    double divergence;
    uint64_t too_divergent; // see grid_describe_raised(); 0 if no cell is above the tolerance
} FieldMeasures;

// Collective.
FieldMeasures mhd_measure(const Gas *gas, double tolerance);

// The faces' `fill_fresh`.
void mhd_set_fresh_faces(void *owner, const Box *boxes, int box_count);
