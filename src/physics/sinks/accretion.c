// A sink takes as much gas as Bondi's flow would carry through a shell near its radius, given the
// density and the speed of sound there. That is the right condition whether or not the grid
// resolves the Bondi radius. It also takes whatever gas in its sphere is unresolved.
#include "core/memory.h"
#include "mpi/ranks.h"
#include "physics/sinks/bondi.h"
#include "physics/sinks/instance.h"

#include <stdlib.h>

// A core that has been drained below this share of the shell's density is not drained faster.
static const double thinnest_core = 0.5;

// This rank's patches, and their places among those of all ranks.
typedef struct {
    SinkPatch *own;
    int64_t *places;
    int64_t count;
    int64_t room;
    int64_t *first; // for each sink, the place of its first patch; and then the number of all
} Patches;

// Along one axis, the cells of the sphere that follow `*next` and lie in one tile. False if there
// are none before `end`. Those two are not wrapped.
static bool next_stretch(const Grid *grid, int axis, int *next, int end, Box *cells) {
    if (*next >= end) {
        return false;
    }
    const int lower = grid_wrap(grid, axis, *next);
    const int tile_end = axis == 2 ? lower + 1 : (lower / grid->tile[axis] + 1) * grid->tile[axis];
    cells->lower[axis] = lower;
    cells->upper[axis] = (int)min_int(min_int(tile_end, grid->cells[axis]), lower + end - *next);
    *next += box_extent(*cells, axis);
    return true;
}

static Box bounding_box(const Grid *grid, const SinkPlace *place, double radius) {
    Box box;
    for (int axis = 0; axis < 3; axis++) {
        const double reach = radius / grid->spacing[axis];
        box.lower[axis] = place->cell[axis] + (int)floor(place->offset[axis] - reach) + 1;
        box.upper[axis] = place->cell[axis] + (int)ceil(place->offset[axis] + reach);
        if (!grid_is_periodic(grid, axis)) {
            box.lower[axis] = (int)max_int(box.lower[axis], 0);
            box.upper[axis] = (int)min_int(box.upper[axis], grid->cells[axis]);
        }
    }
    return box;
}

static void add_patch(Patches *patches, SinkPatch patch, int64_t place) {
    if (patches->count == patches->room) {
        patches->room = 2 * patches->room + 64;
        patches->own = host_resize(patches->own, patches->room, sizeof *patches->own);
        patches->places = host_resize(patches->places, patches->room, sizeof *patches->places);
    }
    patches->own[patches->count] = patch;
    patches->places[patches->count++] = place;
}

// Their transfers follow the first `*transfers`, which grows.
static Patches list_patches(const Roster *roster, double radius, int64_t *transfers) {
    const Grid *grid = &roster->grid;
    Patches patches = {.first = host_allocate(roster->count + 1, sizeof *patches.first)};
    int64_t place = 0;
    for (int64_t sink = 0; sink < roster->count; sink++) {
        const Box box = bounding_box(grid, &roster->sinks[sink].place, radius);
        Box cells = {0};
        for (int z = box.lower[2]; next_stretch(grid, 2, &z, box.upper[2], &cells);) {
            for (int y = box.lower[1]; next_stretch(grid, 1, &y, box.upper[1], &cells);) {
                for (int x = box.lower[0]; next_stretch(grid, 0, &x, box.upper[0], &cells);
                     place++) {
                    if (box_contains(grid->brick, cells.lower)) {
                        add_patch(&patches, (SinkPatch){cells, sink, *transfers}, place);
                        *transfers += box_volume(cells);
                    }
                }
            }
        }
        patches.first[sink + 1] = place;
    }
    return patches;
}

static void *upload(DeviceBuffer *buffer, const void *host, int64_t count, size_t size) {
    void *memory = device_reserve(buffer, count, size);
    device_upload(memory, host, count, size);
    return memory;
}

// Also puts their rivals on the device. Release them with free().
static SinkSphere *list_spheres(Sinks *sinks, const Roster *roster) {
    int64_t count;
    // With a margin, so that no rounding gives a cell to two sinks.
    SinkPair *pairs = roster_pairs(roster, 2.001 * sinks->radius, &count);
    SinkSphere *spheres = host_allocate(roster->count, sizeof *spheres);
    for (int64_t i = 0; i < count; i++) {
        spheres[pairs[i].one].rivals++;
        spheres[pairs[i].other].rivals++;
    }
    for (int64_t i = 0, end = 0; i < roster->count; i++) {
        end += spheres[i].rivals;
        spheres[i].place = roster->sinks[i].place;
        spheres[i].first_rival = end;
    }
    int64_t *rivals = host_resize(NULL, 2 * count, sizeof *rivals);
    for (int64_t i = 0; i < count; i++) {
        rivals[--spheres[pairs[i].one].first_rival] = pairs[i].other;
        rivals[--spheres[pairs[i].other].first_rival] = pairs[i].one;
    }
    upload(&sinks->rivals, rivals, 2 * count, sizeof *rivals);
    free(rivals);
    free(pairs);
    return spheres;
}

// The sums of a pass for each sink. Only one rank has a patch, so adding their bits as integers
// hands it to all. Release them with free().
static PatchSums *add_up_patches(const SpherePass *pass, const Patches *patches, int64_t count) {
    PatchSums *own = host_resize(NULL, patches->count, sizeof *own);
    device_download(own, pass->sums, patches->count, sizeof *own);
    int64_t *bits = host_allocate(patches->first[count], sizeof *own);
    for (int64_t i = 0; i < patches->count; i++) {
        memcpy(&bits[patches->places[i] * PATCH_SUMS], &own[i], sizeof *own);
    }
    free(own);
    ranks_sum(bits, patches->first[count] * PATCH_SUMS);
    PatchSums *totals = host_allocate(count, sizeof *totals);
    for (int64_t sink = 0; sink < count; sink++) {
        for (int64_t i = patches->first[sink] * PATCH_SUMS;
             i < patches->first[sink + 1] * PATCH_SUMS; i++) {
            totals[sink].of[i % PATCH_SUMS] += bits_to_double((uint64_t)bits[i]);
        }
    }
    free(bits);
    return totals;
}

// It rests on means alone, so a sphere that a face or a rival cuts takes its part of the whole.
static double accretion_rate(const Sinks *sinks, const Grid *grid, const Sink *sink,
                             const double *sums) {
    if (!(sums[SHELL_PRESSURE] > 0 && sums[CORE_DENSITY] > 0)) {
        return 0;
    }
    const double radius = sums[SHELL_RADIUS] / sums[SHELL_WEIGHT];
    double drift[3];
    for (int axis = 0; axis < 3; axis++) {
        const double mean = sums[SHELL_MOMENTUM + axis] / sums[SHELL_DENSITY];
        drift[axis] = lies_in_mirror(grid, &sink->place, axis) ? 0 : mean - sink->velocity[axis];
    }
    const double mass = sink->mass * copies_in_mirrors(grid, &sink->place);
    const double speed = bondi_speed((BondiShell){
        .depth = sinks->world->traits.gravity_constant * mass / radius,
        .signal_square = (sums[SHELL_STIFFNESS] + 2 * sums[SHELL_MAGNETIC]) / sums[SHELL_DENSITY],
        .drift_square = dot_product(drift, drift),
        .index = sums[SHELL_STIFFNESS] / sums[SHELL_PRESSURE]});
    const double core =
        (sums[CORE_DENSITY] / sums[CORE_WEIGHT]) / (sums[SHELL_DENSITY] / sums[SHELL_WEIGHT]);
    return 4 * PI * radius * radius * speed /
           (CORE_VOLUME * pow(sinks->radius, 3) * max_real(core, thinnest_core));
}

static void take_gas(Sinks *sinks, Roster *roster, const SpherePass *pass, const Patches *patches) {
    spheres_take(patches->count, pass);
    PatchSums *taken = add_up_patches(pass, patches, roster->count);
    for (int64_t i = 0; i < roster->count; i++) {
        const double *sums = taken[i].of;
        sink_absorb(&roster->grid, &roster->sinks[i], sums[TAKEN_MASS], &sums[TAKEN_MOMENTUM],
                    &sums[TAKEN_MOMENT]);
        sinks->tallies[ACCRETED_MASS] += sums[TAKEN_MASS];
        sinks->tallies[ACCRETED_ENERGY] += sums[TAKEN_ENERGY];
    }
    free(taken);
}

void sinks_accrete(Sinks *sinks, Roster *roster, double dt) {
    SinkSphere *spheres = list_spheres(sinks, roster);
    int64_t transfers = sinks->transfer_count;
    const Patches patches = list_patches(roster, sinks->radius, &transfers);
    SpherePass pass = {.grid = roster->grid,
                       .medium = sinks_medium(sinks),
                       .radius = sinks->radius,
                       .spheres = upload(&sinks->spheres, spheres, roster->count, sizeof *spheres),
                       .rivals = sinks->rivals.memory,
                       .patches =
                           upload(&sinks->patches, patches.own, patches.count, sizeof *patches.own),
                       .sums = device_reserve(&sinks->patch_sums, patches.count, sizeof(PatchSums)),
                       .dt = dt,
                       .external = gas_acceleration(sinks->gas),
                       .species = &sinks->sums[1]};
    spheres_survey(patches.count, &pass);
    PatchSums *surveys = add_up_patches(&pass, &patches, roster->count);
    sinks->fastest = 0;
    for (int64_t i = 0; i < roster->count; i++) {
        spheres[i].rate = accretion_rate(sinks, &roster->grid, &roster->sinks[i], surveys[i].of);
        sinks->fastest = max_real(sinks->fastest, spheres[i].rate);
    }
    free(surveys);
    if (dt > 0) {
        pass.spheres = upload(&sinks->spheres, spheres, roster->count, sizeof *spheres);
        pass.transfers = device_extend(&sinks->transfers, sinks->transfer_count, transfers,
                                       sizeof(MassTransfer));
        sinks->transfer_count = transfers;
        take_gas(sinks, roster, &pass, &patches);
    }
    free(spheres);
    free(patches.own);
    free(patches.places);
    free(patches.first);
}
