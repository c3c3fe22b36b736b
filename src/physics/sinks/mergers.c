// Sinks merge when they are within one radius of each other, and bound. So does a sink with its
// own image in a mirror.
#include "core/memory.h"
#include "physics/sinks/instance.h"

#include <stdlib.h>

static bool are_bound(const Sinks *sinks, double mass, double distance, double speed_square) {
    return speed_square * distance <= 2 * sinks->world->traits.gravity_constant * mass;
}

static void merge_with_images(const Sinks *sinks, const Grid *grid, Sink *sink) {
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int side = face % 2;
        const double distance =
            2 * distance_to_face(grid, &sink->place, axis, side) * grid->spacing[axis];
        const double mass = 2 * sink->mass * copies_in_mirrors(grid, &sink->place);
        if (grid->boundary[axis][side] == BOUNDARY_REFLECTING && distance < sinks->radius &&
            (sink->record < 0 ||
             are_bound(sinks, mass, distance, pow(2 * sink->velocity[axis], 2)))) {
            sink->place.cell[axis] = side ? grid->cells[axis] - 1 : 0;
            sink->place.offset[axis] = side ? LARGEST_OFFSET : -0.5;
            sink->velocity[axis] = 0;
        }
    }
}

// The heavier keeps its id and birth time. False if they are not bound.
static bool merge_pair(const Sinks *sinks, const Grid *grid, Sink *one, Sink *other) {
    Sink *kept = other->mass > one->mass ? other : one;
    Sink *lost = kept == one ? other : one;
    double way[3];
    double relative[3];
    double momentum[3];
    double moment[3];
    const double distance = sqrt(way_between(grid, &kept->place, &lost->place, way));
    for (int axis = 0; axis < 3; axis++) {
        relative[axis] = lost->velocity[axis] - kept->velocity[axis];
        momentum[axis] = lost->mass * lost->velocity[axis];
        moment[axis] = lost->mass * way[axis];
    }
    const double mass = kept->mass * copies_in_mirrors(grid, &kept->place) +
                        lost->mass * copies_in_mirrors(grid, &lost->place);
    if (!are_bound(sinks, mass, distance, dot_product(relative, relative))) {
        return false;
    }
    sink_absorb(grid, kept, lost->mass, momentum, moment);
    lost->id = NO_PARTICLE;
    return true;
}

// The nearest pairs go first, and a sink merges at most once in a step.
void sinks_merge(Sinks *sinks, Roster *roster) {
    int64_t count;
    SinkPair *pairs = roster_pairs(roster, sinks->radius, &count);
    bool *merged = host_allocate(roster->count, sizeof *merged);
    for (const SinkPair *pair = pairs; pair < pairs + count; pair++) {
        if (!merged[pair->one] && !merged[pair->other] &&
            merge_pair(sinks, &roster->grid, &roster->sinks[pair->one],
                       &roster->sinks[pair->other])) {
            merged[pair->one] = merged[pair->other] = true;
            sinks->tallies[SINKS_MERGED]++;
        }
    }
    free(merged);
    free(pairs);
    int64_t left = 0;
    for (int64_t i = 0; i < roster->count; i++) {
        if (roster->sinks[i].id != NO_PARTICLE) {
            merge_with_images(sinks, &roster->grid, &roster->sinks[i]);
            roster->sinks[left++] = roster->sinks[i];
        }
    }
    roster->count = left;
}
