// Sinks merge when they are within one radius of each other, and bound. So does a sink with its
// own image in a mirror.
#include "core/memory.h"
#include "physics/sinks/instance.h"

#include <stdlib.h>

// The motion of one sink relative to another.
typedef struct {
    double way[3];
    double velocity[3];
    double mass; // of both
} SinkOrbit;

static bool is_close_and_bound(const Sinks *sinks, const SinkOrbit *orbit) {
    const double distance = sqrt(dot_product(orbit->way, orbit->way));
    return distance < sinks->radius && dot_product(orbit->velocity, orbit->velocity) * distance <=
                                           2 * sinks->world->traits.gravity_constant * orbit->mass;
}

// Per reduced mass, at the end of the step: the velocity has yet to get its closing kick.
static double orbit_energy(const Sinks *sinks, const SinkOrbit *orbit) {
    const World *world = sinks->world;
    const double softening = gravity_softening(sinks->gravity);
    const double square = dot_product(orbit->way, orbit->way) + softening * softening;
    const double depth =
        square > 0 ? world->traits.gravity_constant * orbit->mass / sqrt(square) : 0;
    double energy = -depth;
    for (int axis = 0; axis < 3 && square > 0; axis++) {
        energy += 0.5 * pow(orbit->velocity[axis] -
                                0.5 * world->clock.dt * depth * orbit->way[axis] / square,
                            2);
    }
    return energy;
}

static void merge_with_images(Sinks *sinks, const Grid *grid, Sink *sink) {
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int side = face % 2;
        SinkOrbit orbit = {.mass = 2 * sink->mass * copies_in_mirrors(grid, &sink->place)};
        orbit.way[axis] = (side ? -2 : 2) * distance_to_face(grid, &sink->place, axis, side) *
                          grid->spacing[axis];
        orbit.velocity[axis] = sink->record < 0 ? 0 : 2 * sink->velocity[axis];
        if (grid->boundary[axis][side] != BOUNDARY_REFLECTING ||
            !is_close_and_bound(sinks, &orbit)) {
            continue;
        }
        // The reduced mass is half the sink's, and half of the orbit's energy is the image's.
        sinks->tallies[ACCRETED_ENERGY] += lies_in_mirror(grid, &sink->place, axis)
                                               ? 0.5 * sink->mass * pow(sink->velocity[axis], 2)
                                               : 0.25 * sink->mass * orbit_energy(sinks, &orbit);
        sink->place.cell[axis] = side ? grid->cells[axis] - 1 : 0;
        sink->place.offset[axis] = side ? LARGEST_OFFSET : -0.5;
        sink->velocity[axis] = 0;
    }
}

// The heavier keeps its id and birth time. False if they are not bound.
static bool merge_pair(Sinks *sinks, const Grid *grid, Sink *one, Sink *other) {
    Sink *kept = other->mass > one->mass ? other : one;
    Sink *lost = kept == one ? other : one;
    SinkOrbit orbit = {.mass = kept->mass * copies_in_mirrors(grid, &kept->place) +
                               lost->mass * copies_in_mirrors(grid, &lost->place)};
    way_between(grid, &kept->place, &lost->place, orbit.way);
    double momentum[3];
    double moment[3];
    for (int axis = 0; axis < 3; axis++) {
        orbit.velocity[axis] = lost->velocity[axis] - kept->velocity[axis];
        momentum[axis] = lost->mass * lost->velocity[axis];
        moment[axis] = lost->mass * orbit.way[axis];
    }
    if (!is_close_and_bound(sinks, &orbit)) {
        return false;
    }
    if (lost->mass > 0) {
        const double reduced =
            lost->mass * (kept->mass * copies_in_mirrors(grid, &kept->place) / orbit.mass);
        sinks->tallies[ACCRETED_ENERGY] += reduced * orbit_energy(sinks, &orbit);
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
