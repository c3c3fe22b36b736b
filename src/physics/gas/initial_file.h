// The gas's initial state from `gas.file`, whose grid may be coarser or finer than the run's. All
// are collective, and end the run on bad input.
#pragma once

#include "physics/gas/instance.h"

// Checks all but the values, and reads nothing of the grid's size.
void gas_file_check(const World *world, const Input *section);

// Puts the brick's primitive variables into the spare buffer. Returns the quantity that stands in
// the pressure's place: PRESSURE, or TEMPERATURE for a file on the same grid that has only that.
int gas_file_read(const Gas *gas);

// Whether there is a file, with a magnetic field. A restart asks its checkpoint instead, as the
// file may be gone.
bool gas_file_has_field(const World *world, const Input *section);

// Puts this rank's faces into the present field.
void gas_file_read_faces(const Gas *gas);
