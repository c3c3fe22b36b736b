// Paths in the input, which start at the input file's folder or, in an override, at the working
// directory.
#pragma once

#include "input/node.h"

// Sets the path to open. Also rewrites an override's relative path as the input file would have it,
// so that the resolved input does not depend on the working directory. Collective.
void path_resolve(Input *node);
