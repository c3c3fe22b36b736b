// Changes to the input from the command line.
#pragma once

#include "input/node.h"

// Applies "key.path=value" to a tree that is not yet validated.
void override_apply(Input *root, const char *argument);
