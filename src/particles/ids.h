// Finding an id that two particles share.
#pragma once

#include <stdint.h>

// The lowest id that occurs twice among those of all ranks, or -1. Collective.
int64_t ids_find_repeat(const int64_t *ids, int64_t count);
