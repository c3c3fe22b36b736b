// Seeded systems of bodies, and gravity on arrays in host memory.
#pragma once

#include "tree/direct.h"
#include "tree/tree.h"

typedef enum {
    SYSTEM_PLUMMER,
    SYSTEM_CUBE,
    SYSTEM_LATTICE,
    SYSTEM_CLUMPS,
    SYSTEM_KINDS
} SystemKind;

// About a unit of mass in about a unit of length. The next system overwrites it.
Body *bodies_make(SystemKind kind, int count);

// The results are new arrays; release them with free().
Pull *bodies_direct(GravityLaw law, const Body *bodies, int count);
Pull *bodies_tree(GravityLaw law, TreeAccuracy accuracy, const Body *bodies, int count, int shares,
                  TreeWork *work);

// The rms of the differences over the rms of `exact`.
typedef struct {
    double acceleration;
    double potential;
} Difference;

Difference pulls_difference(const Pull *pulls, const Pull *exact, int count);
