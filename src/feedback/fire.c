#include "feedback/fire.h"

#include "feedback/fire_kernels.h"

enum { LEAST_CLAIM_BITS = 5, MOST_CLAIM_BITS = 8 };

// A thousand places an event keep chance meetings in the table rare, and its size follows the
// events and not the grid.
static int claim_bits(int64_t count) {
    int bits = LEAST_CLAIM_BITS;
    while (bits < MOST_CLAIM_BITS && 1LL << 3 * bits < 1024 * count) {
        bits++;
    }
    return bits;
}

// The first word is Firing.waiting.
static int64_t claim_words(int bits) {
    return 1 + (1LL << 3 * bits);
}

void events_fire(FireWorkspace *workspace, const Blast *blast, Event *events, int64_t count) {
    if (count == 0) {
        return;
    }
    Firing firing = {*blast, events, count, .claim_bits = claim_bits(count)};
    if (!blast->rules.ordered) {
        events_fire_unordered(count, &firing);
        return;
    }
    const int64_t had = workspace->claims.bytes;
    firing.waiting = device_reserve(&workspace->claims, claim_words(firing.claim_bits), 8);
    firing.claims = firing.waiting + 1;
    device_fill(firing.waiting, 0, workspace->claims.bytes > had ? workspace->claims.bytes : 8, 1);
    events_fire_ordered(count, &firing);
}

int64_t events_memory_needed(int64_t count) {
    return count * (int64_t)sizeof(Event) + 8 * claim_words(claim_bits(count));
}

void fire_workspace_release(FireWorkspace *workspace) {
    device_buffer_release(&workspace->claims);
    device_buffer_release(&workspace->shared_events);
    device_buffer_release(&workspace->copied);
    device_buffer_release(&workspace->copy);
}
