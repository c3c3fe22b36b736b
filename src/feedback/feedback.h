// Supernovae: star particles put mass, momentum and energy into the gas around them.
#pragma once

#include "core/module.h"

typedef struct Feedback Feedback;

extern const Module feedback_module;

// Draws this step's supernovae and applies them, in order of id. Collective.
void feedback_explode(Feedback *feedback);
