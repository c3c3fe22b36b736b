#include "feedback/fire_kernels.h"

#include "core/kernel.h"

typedef enum { CLAIM, CHECK, RELEASE } ClaimAction;

// A claim is the complement of an id, so the lowest id raises a word highest and 0 is no claim.
// Returns whether the event holds every cell, for CHECK.
KERNEL_FUNCTION bool visit_claims(const Firing *firing, const Event *event, ClaimAction action) {
    const Box box = event_footprint(event, &firing->blast.rules);
    const uint64_t claim = ~(uint64_t)event->id;
    bool holds = true;
    for (int k = box.lower[2]; k < box.upper[2]; k++) {
        for (int j = box.lower[1]; j < box.upper[1]; j++) {
            for (int i = box.lower[0]; i < box.upper[0]; i++) {
                int cell[3] = {i, j, k};
                wrap_cell(&firing->blast.grid, cell);
                uint64_t *word = &firing->claims[folded_place(cell, firing->claim_bits)];
                if (action == CLAIM) {
                    atomic_raise(word, claim);
                } else if (action == CHECK) {
                    holds = holds && atomic_read(word) == claim;
                } else {
                    atomic_write(word, 0);
                }
            }
        }
    }
    return holds;
}

// In each pass the lowest id around holds all its cells, so there is always one that fires.
KERNEL_FUNCTION void fire_in_passes(const Firing *firing, Team team) {
    for (uint64_t pass = 1;; pass++) {
        for (int64_t i = team.member; i < firing->count; i += team.size) {
            if (!firing->events[i].fired) {
                visit_claims(firing, &firing->events[i], CLAIM);
            }
        }
        team_barrier();
        for (int64_t i = team.member; i < firing->count; i += team.size) {
            Event *event = &firing->events[i];
            if (event->fired) {
                continue;
            }
            if (visit_claims(firing, event, CHECK)) {
                event_fire(&firing->blast, event);
                visit_claims(firing, event, RELEASE);
            } else {
                atomic_raise(firing->waiting, pass);
            }
        }
        team_barrier();
        if (atomic_read(firing->waiting) < pass) {
            return;
        }
    }
}
TEAM_KERNEL(events_fire_ordered, Firing, fire_in_passes)

KERNEL_FUNCTION void fire_at_once(const Firing *firing, int64_t item) {
    if (!firing->events[item].fired) {
        event_fire(&firing->blast, &firing->events[item]);
    }
}
ITEM_KERNEL(events_fire_unordered, Firing, fire_at_once)

KERNEL_FUNCTION void copy_cell(const CellCopy *args, int64_t item) {
    const GasField *copy = &args->copy.gas;
    const GasField *brick = &args->brick;
    int cell[3];
    box_cell(grid_box(&args->copy.grid), args->copy.copied[item], cell);
    const bool own = box_contains(args->copy.grid.brick, cell);
    const int64_t index = layout_index(&brick->layout, cell);
    for (int v = 0; v < GAS_VARIABLES + brick->species; v++) {
        double *copied = &copy->values[v * copy->layout.size + item];
        if (!args->back) {
            *copied = own ? brick->values[v * brick->layout.size + index] : 0;
        } else if (own) {
            brick->values[v * brick->layout.size + index] = *copied;
        }
    }
}
ITEM_KERNEL(events_copy_cells, CellCopy, copy_cell)
