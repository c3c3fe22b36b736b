// A copy of a whole set on every rank's host, for a set of few particles that act on each other.
// Both functions are collective.
#pragma once

#include "particles/particles.h"
#include "particles/tiles.h"

// Records of `words` words each. A column's handle is its place in one.
typedef struct {
    Word *records; // release them with free()
    int64_t count;
    int words;
    CellPacking packing;
} Replica;

// In the order of their ids.
Replica replica_gather(ParticleSet *set);

// The set becomes these particles, which all ranks must agree on. Views and columns must be asked
// for again.
void replica_store(ParticleSet *set, const Replica *replica);
