// Applies a step's events to the gas, with the result of taking them one by one in order of id.
#pragma once

#include "core/device.h"
#include "feedback/blast.h"

// Device memory that is reused from step to step. Start it as {0}.
typedef struct {
    DeviceBuffer claims;
    DeviceBuffer shared_events;
    DeviceBuffer copied;
    DeviceBuffer copy;
} FireWorkspace;

// Fires those of the events, in device memory, that have not been fired.
void events_fire(FireWorkspace *workspace, const Blast *blast, Event *events, int64_t count);

// Fires the events that straddle ranks, and all that must go before them, and marks them as fired
// in this rank's list, whose order it may change. Collective.
void events_fire_shared(FireWorkspace *workspace, const Blast *blast, Event *events, int64_t count);

int64_t events_memory_needed(int64_t count);
void fire_workspace_release(FireWorkspace *workspace);
