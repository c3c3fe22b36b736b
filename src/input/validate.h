// Checking the tree against the tables of keys, and filling in defaults. A mistake ends the run.
#pragma once

#include "input/node.h"

// Refuses the keys of a map that the table lacks, and drops those that are null.
void validate_names(Input *map, const Key *keys);

// Checks one key of a map whose names are checked, or adds its default. Returns its node, or NULL.
Input *validate_key(Input *map, const Key *key);
