#include "gravity/gravity.h"

#include "core/device.h"
#include "core/memory.h"
#include "gas/gas.h"
#include "gravity/external_kernels.h"
#include "gravity/fingerprint.h"
#include "gravity/mesh.h"
#include "input/input.h"
#include "mpi/gauges.h"
#include "mpi/ranks.h"
#include "tree/mutual.h"
#include "window/window.h"

#include <stdlib.h>

static const Key gravity_keys[] = {
    {"external", KEY_FIELD, SHAPE_TRIPLE, .timed = true,
     .help = "an acceleration of gas and particles; or give potential"},
    {"potential", KEY_FIELD, .timed = true, .help = "an external potential"},
    {"mutual", KEY_CHOICE, .fallback = "none", .choices = "none tree direct mesh",
     .help = "how the particles' pull on each other is summed"},
    {"gas", KEY_BOOLEAN, .fallback = "false",
     .help = "the gas pulls itself and the particles, and they pull it, through the mesh"},
    {"constant", KEY_NUMBER, .range = RANGE_POSITIVE,
     .help = "G; by default its value in the units, or 1 without them"},
    {"softening", KEY_NUMBER, .fallback = "0", .range = RANGE_NOT_NEGATIVE,
     .help = "the Plummer length of mutual gravity"},
    {"tolerance", KEY_NUMBER, .fallback = "1e-3", .range = RANGE_POSITIVE,
     .help = "the rms error that the tree aims to stay below, relative to the rms force"},
    {"opening_angle", KEY_NUMBER, .fallback = "1.8", .range = RANGE_POSITIVE, .most = 2,
     .help = "the most that a tree cell's diameter over its distance may be"},
    MUTUAL_KEYS,
    MESH_KEYS,
    {0},
};

static const Key gravity_section = {"gravity", KEY_SECTION, .keys = gravity_keys,
                                    .help = "external gravity, and that of particles and gas"};

enum { STRONGEST_ON_GAS, FAULTY_CELL, STRONGEST_ON_PARTICLES, FAULTY_PARTICLE, GAUGES };

struct Gravity {
    World *world;
    const Input *external_node; // or NULL
    ExternalField external;
    Gas *gas;
    GasPull pull;
    double strongest_on_gas; // |g| / dx, as last filled
    Particles *particles;
    Mutual *mutual;
    Mesh *mesh;
    double length; // a particle's step is limited by sqrt(length / |a|); 0 for no limit
    bool has_potential;
    uint64_t *gauges;
    ExactSum *energy;
    int64_t fingerprint;
    int64_t saved_fingerprint; // which a restart replaces
};

static const ColumnRequest acceleration_column = {"acceleration", {.length = 1, .time = -2}, 3};
static const ColumnRequest potential_column = {"potential", {.length = 2, .time = -2}, 1};

static int set_count(const Gravity *gravity) {
    return gravity->particles ? particles_set_count(gravity->particles) : 0;
}

static const Field *field_behind(const Gravity *gravity, int axis) {
    const ExternalField *external = &gravity->external;
    return external->from_potential ? &external->potential : &external->component[axis];
}

static bool pulls_gas(const Gravity *gravity, int axis) {
    const Field *field = field_behind(gravity, axis);
    if (!gravity->gas) {
        return false;
    }
    if (gravity->external.from_potential) {
        return field->uses & 1U << axis && grid_uses_axis(&gravity->world->grid, axis);
    }
    return field->code || field->constant != 0;
}

// A component is stored only along the axes that it varies on. Its own is always one, since it
// changes sign beyond a wall.
static Layout pull_layout(const Gravity *gravity, int axis, Box brick) {
    const unsigned uses = field_behind(gravity, axis)->uses;
    Box box = gas_stored_cells(gravity->world, brick);
    bool varies[3];
    for (int along = 0; along < 3; along++) {
        varies[along] = along == axis || uses & (1U << along | FIELD_USES_DRAWS);
        box.upper[along] = varies[along] ? box.upper[along] : box.lower[along] + 1;
    }
    Layout layout = box_layout(box);
    for (int along = 0; along < 3; along++) {
        layout.stride[along] *= varies[along];
    }
    return layout;
}

static void fill_pull(Gravity *gravity, double time) {
    Grid grid = gravity->world->grid;
    grid.window.frame_offset += grid.window.frame_speed * (time - gravity->world->clock.time);
    for (int axis = 0; axis < 3; axis++) {
        if (gravity->pull.values[axis]) {
            const ExternalOnCells fill = {gravity->external,
                                          grid,
                                          time,
                                          axis,
                                          gravity->pull.values[axis],
                                          gravity->pull.layout[axis],
                                          &gravity->gauges[STRONGEST_ON_GAS],
                                          &gravity->gauges[FAULTY_CELL]};
            external_fill_cells(fill.layout.box, &fill);
        }
    }
}

// On the cells, which a window that follows a species carries through the field.
static bool changes_with_time(const Gravity *gravity) {
    return input_fields_use(gravity->external_node) & FIELD_USES_TIME ||
           (window_key(gravity->world, "follow") &&
            window_changes(gravity->world, gravity->external_node));
}

void gravity_pull_gas(Gravity *gravity) {
    if (changes_with_time(gravity)) {
        fill_pull(gravity, gravity->world->clock.time + 0.5 * gravity->world->clock.dt);
    }
    if (gravity->mesh) {
        mesh_open_step(gravity->mesh);
    }
}

bool gravity_has_mesh(const Gravity *gravity) {
    return gravity && gravity->mesh;
}

void gravity_solve_mesh(Gravity *gravity) {
    mesh_solve(gravity->mesh);
}

static ExternalOnParticles on_particles(const Gravity *gravity, int index, double time) {
    ParticleSet *set = particles_set(gravity->particles, index);
    ExternalOnParticles args = {.field = gravity->external,
                                .grid = gravity->world->grid,
                                .time = time,
                                .add = gravity->mutual || gravity->mesh,
                                .view = particle_set_view(set),
                                .strongest = &gravity->gauges[STRONGEST_ON_PARTICLES],
                                .fault = &gravity->gauges[FAULTY_PARTICLE],
                                .energy = gravity->energy};
    for (int axis = 0; axis < 3; axis++) {
        args.acceleration[axis] =
            particle_set_column(set, particle_set_add_column(set, acceleration_column), axis);
    }
    if (gravity->has_potential) {
        args.potential =
            particle_set_column(set, particle_set_add_column(set, potential_column), 0);
    }
    return args;
}

void gravity_accelerate(Gravity *gravity) {
    if (gravity->mutual) {
        mutual_evaluate(gravity->mutual);
    }
    if (gravity->mesh) {
        mesh_close_step(gravity->mesh, gravity->mutual);
    }
    const Clock *clock = &gravity->world->clock;
    for (int set = 0; set < set_count(gravity); set++) {
        const ExternalOnParticles args = on_particles(gravity, set, clock->time + clock->dt);
        external_pull_particles(args.view.slots, &args);
    }
}

static void measure_energy(void *owner, double *energy) {
    const Gravity *gravity = owner;
    exact_sums_clear(gravity->energy, 1);
    for (int set = 0; set < set_count(gravity); set++) {
        const ExternalOnParticles args = on_particles(gravity, set, gravity->world->clock.time);
        gravity_sum_energy(args.view.slots, &args);
    }
    ranks_total(gravity->energy, 1, energy);
    if (gravity->mesh) {
        *energy += mesh_gas_energy(gravity->mesh);
    }
}

static bool steps_are_unbounded(const World *world) {
    const Input *steps = input_get(input_get(world->input, "time"), "steps");
    return !world->clock.dt_bounded && (!steps || input_integer(steps) > 0);
}

static void read_external(Gravity *gravity, const Input *section) {
    const Input *components = input_get(section, "external");
    const Input *potential = input_get(section, "potential");
    if (components && potential) {
        input_fail(potential, "give one of `external` and `potential`, not both");
    }
    gravity->external_node = potential ? potential : components;
    gravity->external.from_potential = potential;
    if (potential) {
        gravity->external.potential = input_field(potential);
    }
    for (int axis = 0; axis < input_count(components); axis++) {
        gravity->external.component[axis] = input_field(input_item(components, axis));
    }
    // The pull at a step's start says nothing of how fast it changes, and may well be zero.
    if (changes_with_time(gravity) && !gravity->gas && steps_are_unbounded(gravity->world)) {
        input_fail(
            gravity->external_node,
            "changes with time, which nothing makes the steps follow; set time.dt or time.max_dt");
    }
}

// The list ends with NULL.
static void refuse_given(const Input *section, const char *const *keys, const char *why) {
    for (; *keys; keys++) {
        if (input_given(input_get(section, *keys))) {
            input_fail(input_get(section, *keys), "%s", why);
        }
    }
}

static double read_constant(const Gravity *gravity, const Input *section) {
    const Input *constant = input_get(section, "constant");
    return constant ? input_number(constant) : units_gravity(&gravity->world->units);
}

static void read_mutual(Gravity *gravity, const Input *section) {
    static const char *const of_sums[] = {
        "softening", "tolerance", "opening_angle", "error_sample", "images", "gathered", NULL};
    const Input *node = input_get(section, "mutual");
    const Grid *grid = &gravity->world->grid;
    const bool none = strcmp(input_text(node), "none") == 0;
    if (!none && set_count(gravity) == 0) {
        input_fail(node, "acts between particles, and there are none; for the gas's own gravity, "
                         "set gravity.gas to true");
    }
    if (none || strcmp(input_text(node), "mesh") == 0) {
        if (!input_given(node)) {
            refuse_given(
                section, of_sums,
                "is for gravity between particles; set gravity.mutual to tree, direct or none");
        }
        gravity->length = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            if (grid_uses_axis(grid, axis)) {
                gravity->length = lesser(gravity->length, grid->spacing[axis]);
            }
        }
        return;
    }
    const Law law = {INTERACTION_GRAVITY, read_constant(gravity, section),
                     input_number(input_get(section, "softening"))};
    gravity->mutual = mutual_create(gravity->world, section, node, law);
    gravity->length = law.softening;
    if (gravity->length == 0 && steps_are_unbounded(gravity->world) &&
        !input_get(gravity->world->input, "contacts")) {
        input_fail(node,
                   "with no softening nothing limits the step; set gravity.softening, time.dt "
                   "or time.max_dt");
    }
}

static void read_mesh(Gravity *gravity, const Input *section) {
    static const char *const of_mesh[] = {"mesh_tolerance", "mesh_cycles", "mesh_warm_start",
                                          "mesh_fused", NULL};
    const Input *gas = input_get(section, "gas");
    const Input *mutual = input_get(section, "mutual");
    const MeshRole role = {read_constant(gravity, section), input_boolean(gas),
                           strcmp(input_text(mutual), "mesh") == 0};
    if (role.with_gas && !gravity->gas) {
        input_fail(gas, "makes the gas a source of gravity, and there is no section `gas`");
    }
    if (role.between_particles && !input_get(input_get(gravity->world->input, "domain"), "cells")) {
        input_fail(mutual, "resolves forces to a cell, so it needs domain.cells");
    }
    if (role.with_gas || role.between_particles) {
        gravity->mesh = mesh_create(gravity->world, section, role);
    } else if (!input_given(gas)) {
        refuse_given(section, of_mesh,
                     "is for mesh gravity; set gravity.gas to true, or gravity.mutual to mesh");
    }
}

static void *gravity_create(World *world, const Input *section) {
    Gravity *gravity = host_allocate(1, sizeof *gravity);
    gravity->world = world;
    gravity->gas = world_find(world, &gas_module);
    gravity->particles = world_find(world, &particles_module);
    read_external(gravity, section);
    read_mutual(gravity, section);
    read_mesh(gravity, section);
    gravity->fingerprint = gravity_fingerprint(section, read_constant(gravity, section));
    gravity->saved_fingerprint = gravity->fingerprint;
    gravity->has_potential = gravity->mutual || gravity->mesh ||
                             (set_count(gravity) > 0 && gravity->external.from_potential);
    for (int index = 0; index < set_count(gravity); index++) {
        ParticleSet *set = particles_set(gravity->particles, index);
        particle_set_add_column(set, acceleration_column);
        if (gravity->has_potential) {
            particle_set_add_column(set, potential_column);
        }
    }
    if (gravity->has_potential) {
        static const char *const columns[] = {"gravity_energy"};
        catalog_add_history(&world->catalog,
                            (HistoryProduct){"", columns, 1, measure_energy, gravity});
    }
    return gravity;
}

static int64_t gravity_memory_needed(const void *self) {
    const Gravity *gravity = self;
    const Box brick = gravity->world->grid.brick;
    int64_t bytes = gravity->mutual ? mutual_memory_needed(gravity->mutual) : 0;
    bytes += gravity->mesh ? mesh_memory_needed(gravity->mesh) : 0;
    for (int axis = 0; axis < 3; axis++) {
        if (pulls_gas(gravity, axis)) {
            bytes += pull_layout(gravity, axis, brick).size * (int64_t)sizeof(double);
        }
    }
    return bytes;
}

// At the present time, and with no kick: as at the end of a step of no length.
static void find_pulls(Gravity *gravity) {
    Clock *clock = &gravity->world->clock;
    const double dt = clock->dt;
    clock->dt = 0;
    if (gravity->mesh) {
        mesh_solve(gravity->mesh);
    }
    gravity_accelerate(gravity);
    clock->dt = dt;
}

static void gravity_start(void *self) {
    Gravity *gravity = self;
    gravity->gauges = gauges_create(GAUGES);
    gravity->energy = exact_sums_create(1);
    for (int axis = 0; axis < 3; axis++) {
        if (pulls_gas(gravity, axis)) {
            const Layout layout = pull_layout(gravity, axis, gravity->world->grid.brick);
            gravity->pull.layout[axis] = layout;
            gravity->pull.values[axis] = device_allocate(layout.size, sizeof(double));
        }
    }
    // A restart must see the strength that the last step did, which it has saved.
    if (!gravity->world->restarted || !changes_with_time(gravity)) {
        fill_pull(gravity, gravity->world->clock.time);
    }
    if (gravity->gas) {
        gas_set_pull(gravity->gas, gravity->pull);
    }
    if (gravity->mesh) {
        mesh_start(gravity->mesh);
    }
    if (!gravity->mesh || !gravity->world->restarted) {
        find_pulls(gravity);
    }
}

bool gravity_resume(Gravity *gravity) {
    if (!gravity || gravity->saved_fingerprint == gravity->fingerprint) {
        return false;
    }
    gravity->saved_fingerprint = gravity->fingerprint;
    gravity->strongest_on_gas = 0;
    device_fill(gravity->gauges, 0, GAUGES, sizeof *gravity->gauges);
    fill_pull(gravity, gravity->world->clock.time);
    if (gravity->mesh) {
        mesh_forget_strength(gravity->mesh);
    }
    find_pulls(gravity);
    return true;
}

static void gravity_list_state(void *self, SavedState *state) {
    Gravity *gravity = self;
    saved_add(state, (Saved){SAVED_NUMBER, &gravity->strongest_on_gas}, "gravity/strongest_on_gas");
    saved_add(state, (Saved){SAVED_GAUGE, &gravity->gauges[STRONGEST_ON_PARTICLES]},
              "gravity/strongest_on_particles");
    saved_add(state, (Saved){SAVED_INTEGER, &gravity->saved_fingerprint, .optional = true},
              "gravity/fingerprint");
    if (gravity->mutual) {
        mutual_list_state(gravity->mutual, state);
    }
    if (gravity->mesh) {
        mesh_list_state(gravity->mesh, state);
    }
}

// Before the first step it is the input that is at fault.
static void check_faults(const Gravity *gravity) {
    const World *world = gravity->world;
    const uint64_t cell_fault = gauge_bits(&gravity->gauges[FAULTY_CELL]);
    const uint64_t particle_fault = gauge_bits(&gravity->gauges[FAULTY_PARTICLE]);
    if (!cell_fault && !particle_fault) {
        return;
    }
    int cell[3];
    box_cell(grid_box(&world->grid), cell_fault ? (int64_t)~cell_fault : 0, cell);
    const char *victim = cell_fault ? grid_describe_cell(&world->grid, cell)
                                    : text_format("particle %lu", ~particle_fault);
    const Input *node = gravity->external_node;
    fail_together(world->clock.step == 0 ? STATUS_BAD_INPUT : STATUS_FAILED,
                  "%s: the pull on %s is not a finite number at step %ld",
                  input_where(node ? node : input_get(world->input, "gravity")), victim,
                  world->clock.step);
}

static StepLimit gravity_review(void *self) {
    Gravity *gravity = self;
    check_faults(gravity);
    if (gauge_bits(&gravity->gauges[STRONGEST_ON_GAS])) {
        gravity->strongest_on_gas = gauge_magnitude(&gravity->gauges[STRONGEST_ON_GAS]);
    }
    const double strongest = gauge_magnitude(&gravity->gauges[STRONGEST_ON_PARTICLES]);
    const double on_particles = gravity->length > 0 ? strongest / gravity->length : 0;
    const double on_gas =
        gravity->strongest_on_gas + (gravity->mesh ? mesh_squared_frequency(gravity->mesh) : 0);
    const double fall_time = 1 / sqrt(greater(on_particles, on_gas));
    return (StepLimit){gravity->world->clock.cfl * fall_time, INFINITY, "the strongest gravity"};
}

static void gravity_destroy(void *self) {
    Gravity *gravity = self;
    if (gravity->mutual) {
        mutual_destroy(gravity->mutual);
    }
    if (gravity->mesh) {
        mesh_destroy(gravity->mesh);
    }
    for (int axis = 0; axis < 3; axis++) {
        device_release(gravity->pull.values[axis]);
    }
    exact_sums_destroy(gravity->energy);
    free(gravity);
}

static void gravity_slide(void *self, int way) {
    Gravity *gravity = self;
    if (way && !changes_with_time(gravity) &&
        window_changes(gravity->world, gravity->external_node)) {
        fill_pull(gravity, gravity->world->clock.time);
    }
}

const Module gravity_module = {
    "gravity",      &gravity_section, gravity_create,     gravity_memory_needed, gravity_start,
    gravity_review, gravity_destroy,  gravity_list_state, .slide = gravity_slide};
