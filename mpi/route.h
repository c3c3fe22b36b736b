// Records that go to the same ranks many times over, as ghost grains do between sweeps. Planning
// tells each rank what to expect, so a send is plain messages between neighbours.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Route Route;

Route *route_create(void);
void route_destroy(Route *route);

// `destinations`, in host memory, gives each record's rank, in rising order. Returns how many
// records each send will bring to this rank. Collective.
int64_t route_plan(Route *route, const uint64_t *destinations, int64_t count);

// From device memory to device memory. What arrives is ordered by source. Collective.
void route_send(Route *route, void *arrivals, const void *records, size_t size);
