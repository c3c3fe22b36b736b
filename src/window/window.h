// domain.window: a box that slides over the problem at a fixed speed, or changes its frame to
// follow a species. It moves the world's grid, and each module catches up in its own `slide`.
#pragma once

#include "core/module.h"
#include "input/input.h"

typedef struct Window Window;

extern const Key window_keys[];
extern const Module window_module;

// Takes the window through the clock's step. Collective.
void window_move(Window *window);

// The node domain.window.speed or .follow, or NULL. Any module may ask, from its create on.
static inline const Input *window_key(const World *world, const char *key) {
    return input_get(input_get(input_get(world->input, "domain"), "window"), key);
}

// Whether a move of the window changes any field at or below `node` on the cells.
static inline bool window_changes(const World *world, const Input *node) {
    const unsigned draws = window_key(world, "speed") ? FIELD_USES_DRAWS : 0;
    return input_fields_use(node) & (1U << world->grid.window.axis | draws);
}
