// The gathered form: every rank holds all bodies and works out a share of the pulls.
#include "gravity/mutual.h"

#include "core/memory.h"
#include "gravity/mutual_kernels.h"
#include "input/input.h"
#include "mpi/ranks.h"
#include "tree/direct.h"
#include "tree/tree.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int acceleration;
    int potential;
    int last_pull;
} Columns;

struct Mutual {
    const World *world;
    const Input *section;
    Particles *particles;
    Columns *columns; // of each set
    GravityLaw law;
    Tree *tree; // NULL for the direct sum
    Direct direct;
    int64_t error_sample;
    ForceError error; // NaN until it is measured
    bool error_known; // for the present forces
    bool begun;       // the initial forces are behind it
    int64_t count;    // of bodies, on all ranks
    DeviceBuffer bodies;
    DeviceBuffer pulls;
    DeviceBuffer slots;
    DeviceBuffer transit;
};

static Columns add_columns(ParticleSet *set) {
    const Dimensions acceleration = {.length = 1, .time = -2};
    const Dimensions potential = {.length = 2, .time = -2};
    Columns columns;
    columns.acceleration =
        particle_set_add_column(set, (ColumnRequest){"acceleration", acceleration, 3});
    columns.potential = particle_set_add_column(set, (ColumnRequest){"potential", potential, 1});
    columns.last_pull =
        particle_set_add_column(set, (ColumnRequest){"last_pull", acceleration, 1, .hidden = true});
    return columns;
}

static void update_error(Mutual *mutual) {
    if (mutual->error_sample && !mutual->error_known) {
        mutual->error = direct_compare(mutual->law, mutual->bodies.memory, mutual->count,
                                       mutual->pulls.memory, mutual->error_sample);
        mutual->error_known = true;
    }
}

static void measure_errors(void *owner, double *values) {
    Mutual *mutual = owner;
    update_error(mutual);
    values[0] = mutual->error.rms;
    values[1] = mutual->error.tail;
}

// A restart may write a row before it takes a step, and has no pulls to measure until then.
void mutual_list_state(Mutual *mutual, SavedState *state) {
    update_error(mutual);
    saved_add(state, (Saved){SAVED_NUMBER, &mutual->error.rms, .optional = true},
              "gravity/error_rms");
    saved_add(state, (Saved){SAVED_NUMBER, &mutual->error.tail, .optional = true},
              "gravity/error_tail");
}

Mutual *mutual_create(World *world, const Input *section, Particles *particles) {
    const Input *constant = input_get(section, "constant");
    const Input *error_sample = input_get(section, "error_sample");
    Mutual *mutual = host_allocate(1, sizeof *mutual);
    *mutual = (Mutual){
        .world = world,
        .section = section,
        .particles = particles,
        .columns = host_allocate(particles_set_count(particles), sizeof(Columns)),
        .law = {constant ? input_number(constant) : units_gravity(&world->units),
                input_number(input_get(section, "softening"))},
        .error_sample = error_sample ? input_integer(error_sample) : 0,
    };
    for (int i = 0; i < particles_set_count(particles); i++) {
        mutual->columns[i] = add_columns(particles_set(particles, i));
    }
    if (strcmp(input_text(input_get(section, "mutual")), "tree") == 0) {
        const TreeAccuracy accuracy = {input_number(input_get(section, "tolerance")),
                                       input_number(input_get(section, "opening_angle"))};
        mutual->tree = tree_create(mutual->law, accuracy);
    }
    if (error_sample) {
        static const char *const names[] = {"error_rms", "error_tail"};
        catalog_add_history(&world->catalog, (HistoryProduct){"gravity_", names, LENGTH_OF(names),
                                                              measure_errors, mutual});
    }
    return mutual;
}

int64_t mutual_memory_needed(const Mutual *mutual) {
    int64_t bytes = sizeof(Body) + sizeof(Pull) + sizeof(int64_t);
    bytes += mutual->tree ? TREE_BYTES_PER_BODY : DIRECT_BYTES_PER_BODY;
    bytes += mutual->error_sample ? DIRECT_BYTES_PER_BODY + sizeof(Pull) : 0;
    int64_t count = 0;
    for (int i = 0; i < particles_set_count(mutual->particles); i++) {
        count += particle_set_expected(particles_set(mutual->particles, i));
    }
    return count * bytes;
}

void mutual_destroy(Mutual *mutual) {
    if (mutual->tree) {
        tree_destroy(mutual->tree);
    }
    direct_release(&mutual->direct);
    device_buffer_release(&mutual->bodies);
    device_buffer_release(&mutual->pulls);
    device_buffer_release(&mutual->slots);
    device_buffer_release(&mutual->transit);
    free(mutual->columns);
    free(mutual);
}

static Transfer transfer_of_set(const Mutual *mutual, int index) {
    const ParticleSet *set = particles_set(mutual->particles, index);
    const Columns columns = mutual->columns[index];
    Transfer transfer = {
        .grid = mutual->world->grid,
        .view = particle_set_view(set),
        .potential = particle_set_column(set, columns.potential, 0),
        .last_pull = particle_set_column(set, columns.last_pull, 0),
        .bodies = mutual->bodies.memory,
        .slots = mutual->slots.memory,
        .transit = mutual->transit.memory,
    };
    for (int axis = 0; axis < 3; axis++) {
        transfer.acceleration[axis] = particle_set_column(set, columns.acceleration, axis);
    }
    return transfer;
}

// This rank's bodies, set after set. Returns how many.
static int64_t collect_bodies(Mutual *mutual) {
    int64_t own = 0;
    for (int i = 0; i < particles_set_count(mutual->particles); i++) {
        own += particle_set_count(particles_set(mutual->particles, i));
    }
    mutual->count = ranks_sum_one(own);
    if (mutual->count > MOST_BODIES) {
        input_fail(input_get(mutual->section, "mutual"),
                   "there are %" PRId64 " particles, and it takes at most %d", mutual->count,
                   MOST_BODIES);
    }
    device_reserve(&mutual->bodies, mutual->count, sizeof(Body));
    device_reserve(&mutual->slots, own, sizeof(int64_t));
    device_fill(device_reserve(&mutual->transit, 1, sizeof(Transit)), 0, 1, sizeof(Transit));
    for (int i = 0; i < particles_set_count(mutual->particles); i++) {
        const Transfer transfer = transfer_of_set(mutual, i);
        mutual_collect(transfer.view.slots, &transfer);
    }
    return own;
}

static void *download(const DeviceBuffer *buffer, int64_t count, size_t size) {
    void *copy = host_resize(NULL, count, size);
    device_download(copy, buffer->memory, count, size);
    return copy;
}

static void gather_bodies(Mutual *mutual, int64_t own) {
    Body *bodies = download(&mutual->bodies, own, sizeof *bodies);
    const Records all = ranks_gather(bodies, own, sizeof *bodies);
    device_upload(mutual->bodies.memory, all.data, all.count, sizeof *bodies);
    free(all.data);
    free(bodies);
}

// Each pull is all zero bits on every rank but one, so a sum of integers passes it on unchanged.
static void merge_pulls(Mutual *mutual) {
    int64_t *words = download(&mutual->pulls, mutual->count, sizeof(Pull));
    ranks_sum(words, mutual->count * (int64_t)(sizeof(Pull) / sizeof *words));
    device_upload(mutual->pulls.memory, words, mutual->count, sizeof(Pull));
    free(words);
}

// `before` bodies belong to earlier ranks.
static void deliver_pulls(const Mutual *mutual, int64_t before) {
    int64_t first = 0;
    for (int i = 0; i < particles_set_count(mutual->particles); i++) {
        const int64_t count = particle_set_count(particles_set(mutual->particles, i));
        Transfer transfer = transfer_of_set(mutual, i);
        transfer.pulls = (const Pull *)mutual->pulls.memory + before;
        transfer.first = first;
        mutual_deliver(count, &transfer);
        first += count;
    }
}

static int by_id(const void *one, const void *other) {
    const int64_t a = ((const Body *)one)->id;
    const int64_t b = ((const Body *)other)->id;
    return (a > b) - (a < b);
}

// Why the pull on a particle is not finite. `bodies` are all of them, in order of id.
static char *explain_failure(const Body *bodies, int64_t count, int64_t id) {
    const Body *victim = bsearch(&(Body){.id = id}, bodies, (size_t)count, sizeof *bodies, by_id);
    const double *place = victim->point.position;
    for (const Body *body = bodies; body < bodies + count; body++) {
        const double *at = body->point.position;
        if (!point_is_sound(&body->point)) {
            return text_format("particle %" PRId64 " has the mass %g and the position (%g, %g, %g)",
                               body->id, body->point.mass, at[0], at[1], at[2]);
        }
    }
    for (const Body *body = bodies; body < bodies + count; body++) {
        const double *at = body->point.position;
        if (body != victim && body->point.mass > 0 && at[0] == place[0] && at[1] == place[1] &&
            at[2] == place[2]) {
            return text_format("particles %" PRId64 " and %" PRId64 " are both at (%g, %g, %g), so "
                               "their pull is infinite; move one, or set gravity.softening",
                               id, body->id, at[0], at[1], at[2]);
        }
    }
    return text_format("the pull on particle %" PRId64 " is too large for a double", id);
}

static void check_pulls(const Mutual *mutual) {
    Transit transit;
    device_download(&transit, mutual->transit.memory, 1, sizeof transit);
    ranks_maximum(&transit.culprit, 1);
    if (transit.culprit == 0) {
        return;
    }
    Body *bodies = download(&mutual->bodies, mutual->count, sizeof *bodies);
    qsort(bodies, (size_t)mutual->count, sizeof *bodies, by_id);
    const char *cause = explain_failure(bodies, mutual->count, (int64_t)~transit.culprit);
    if (!mutual->begun) {
        input_fail(input_get(mutual->section, "mutual"), "%s", cause);
    }
    fail_together(STATUS_FAILED, "gravity, in step %" PRId64 ": %s", mutual->world->clock.step + 1,
                  cause);
}

void mutual_accelerate(Mutual *mutual) {
    const Share share = {ranks_self(), ranks_count()};
    const int64_t own = collect_bodies(mutual);
    const Body *bodies = mutual->bodies.memory;
    Pull *pulls = device_reserve(&mutual->pulls, mutual->count, sizeof *pulls);
    if (ranks_count() > 1) {
        gather_bodies(mutual, own);
        device_fill(pulls, 0, mutual->count, sizeof *pulls);
    }
    if (mutual->tree) {
        tree_accelerate(mutual->tree, bodies, mutual->count, share, pulls);
    } else {
        direct_accelerate(&mutual->direct, mutual->law, bodies, mutual->count, share, pulls);
    }
    if (ranks_count() > 1) {
        merge_pulls(mutual);
    }
    deliver_pulls(mutual, ranks_sum_before(own));
    check_pulls(mutual);
    mutual->error = (ForceError){NAN, NAN};
    mutual->error_known = mutual->world->restarted && !mutual->begun;
    mutual->begun = true;
}
