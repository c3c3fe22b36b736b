// YAML text to a tree of nodes, by libyaml.
#pragma once

#include "input/node.h"

// Fills `node`, which already has its name, parent and origin, with the text's one document. Bad
// YAML ends the run.
void yaml_tree_read(Input *node, const char *text, int64_t bytes);
