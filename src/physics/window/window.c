#include "physics/window/window.h"

#include "core/memory.h"
#include "domain/field_window.h"
#include "domain/solid/solid.h"
#include "input/input.h"
#include "mesh/brick_memory.h"
#include "mesh/columns.h"
#include "mpi/ranks.h"
#include "particles/particles.h"
#include "physics/gas/gas.h"
#include "physics/species/species.h"
#include "physics/window/follow_kernels.h"

#include <stdlib.h>

// A travel of a whole number of cells counts as that, however its steps have rounded.
static const double slide_tolerance = 1e-9;

struct Window {
    World *world;
    const Input *section;
    double speed;
    double travelled;

    Gas *gas; // NULL at a fixed speed
    int species;
    double energy;  // that the changes of frame have given the gas
    int attributes; // the first of its two in the catalogue
    ExactSum *sums;
    ExactSum *particle_energy; // that the changes of frame have given the particles
};

static void tell_modules(const World *world, int way) {
    fields_follow_window(world, way);
    world_refresh(world, &(Change){CHANGED_BY_WINDOW, .way = way});
}

static void slide(Window *window) {
    Grid *grid = &window->world->grid;
    window->travelled += window->speed * window->world->clock.dt;
    const int way = window->travelled < 0 ? -1 : 1;
    const double cells = fabs(window->travelled) / grid->spacing[grid->window.axis];
    while ((double)(way * grid->window.cells + 1) <= cells + slide_tolerance) {
        grid_slide_to(grid, grid->window.cells + way);
        tell_modules(window->world, way);
    }
}

static void boost_particles(const Window *window, Boost boost) {
    const Particles *particles = world_find(window->world, &particles_module);
    boost.sums = window->particle_energy;
    for (int i = 0; i < particles_set_count(particles); i++) {
        boost.view = particle_set_view(particles_set(particles, i));
        window_boost_particles(divide_up(boost.view.slots, BOOST_SLOTS_IN_ITEM), &boost);
    }
}

// Once none of the species is left, the frame keeps its speed.
static void follow(Window *window) {
    Grid *grid = &window->world->grid;
    Boost boost = {gas_field_to_kick(window->gas), *grid, window->species, window->sums};
    double sums[FOLLOW_SUMS];
    exact_sums_clear(boost.sums, FOLLOW_SUMS);
    window_measure(grid_columns(grid), &boost);
    ranks_total(boost.sums, FOLLOW_SUMS, sums);
    boost.speed = sums[FOLLOWED_MASS] > 0 ? sums[FOLLOWED_MOMENTUM] / sums[FOLLOWED_MASS] : 0;
    boost.runs = runs_over(grid->brick);
    window_boost_gas(runs_count(&boost.runs), &boost);
    boost_particles(window, boost);
    window->energy += boost.speed * (0.5 * boost.speed * sums[ALL_MASS] - sums[ALL_MOMENTUM]) *
                      grid_cell_volume(grid);
    grid->window.frame_offset += grid->window.frame_speed * window->world->clock.dt;
    grid->window.frame_speed += boost.speed;
    tell_modules(window->world, 0);
}

void window_move(Window *window) {
    if (window->gas) {
        follow(window);
    } else {
        slide(window);
    }
}

double window_particle_work(const Window *window) {
    double work;
    ranks_total(window->particle_energy, 1, &work);
    return work;
}

static void measure_place(void *owner, double *values) {
    const Window *window = owner;
    const Grid *grid = &window->world->grid;
    const WindowPlace *place = &grid->window;
    values[0] = (double)place->cells * grid->spacing[place->axis] + place->frame_offset;
    values[1] = window->speed + place->frame_speed;
    if (window->gas) {
        values[2] = window->energy;
    }
}

static void check_axis(const World *world, const Input *section, bool follows) {
    const Grid *grid = &world->grid;
    const int axis = grid->window.axis;
    if (!grid_uses_axis(grid, axis)) {
        input_fail(input_get(section, "axis"), "%c has one cell, so nothing can move along it",
                   "xyz"[axis]);
    }
    for (int side = 0; side < 2; side++) {
        const Boundary kind = grid->boundary[axis][side];
        if (kind == BOUNDARY_REFLECTING || (kind == BOUNDARY_PERIODIC && !follows)) {
            input_fail(section,
                       "cannot move a %s face; set domain.boundary along %c to outflow or inflow",
                       kind == BOUNDARY_PERIODIC ? "periodic" : "reflecting", "xyz"[axis]);
        }
    }
}

// What is at rest in the input's frame would have to move through the cells.
static void check_nothing_stands(const World *world, const Input *node) {
    const char *still = solid_moves_with_window(world) ? "a domain.solid that varies along the axis"
                                                       : world->traits.at_rest;
    if (still) {
        input_fail(node, "changes the frame, in which %s would move; give the window a `speed`",
                   still);
    }
}

static void read_follow(Window *window, const Input *node) {
    World *world = window->world;
    const Species *species = world_find(world, &species_module);
    window->species = species_find(species, input_text(node));
    if (window->species < 0) {
        input_fail(node, "there is no species \"%s\"%s", input_text(node),
                   species_advice(species, input_text(node)));
    }
    window->gas = world_find(world, &gas_module);
    if (!window->gas) {
        input_fail(node, "takes the velocity of the gas, and there is none; give a `speed`");
    }
    check_nothing_stands(world, node);
    window->attributes = world->catalog.attribute_count;
    catalog_add_attribute(&world->catalog, (AttributeProduct){"window_offset"});
    catalog_add_attribute(&world->catalog, (AttributeProduct){"window_speed"});
}

static void window_declare(World *world, const Input *section) {
    (void)section;
    world->traits.unsteady[world->grid.window.axis] = true;
}

static void *window_create(World *world, const Input *section) {
    static const char *const columns[] = {"offset", "speed", "energy"};
    const Input *speed = input_get(section, "speed");
    const Input *species = input_get(section, "follow");
    if (!speed == !species) {
        input_fail(section, "give one of `speed` and `follow`%s", speed ? ", not both" : "");
    }
    check_axis(world, section, species);
    Window *window = host_allocate(1, sizeof *window);
    *window = (Window){world, section, input_number(speed)};
    if (species) {
        read_follow(window, species);
    }
    catalog_add_history(&world->catalog, (HistoryProduct){"window_", columns, species ? 3 : 2,
                                                          measure_place, window});
    return window;
}

static void window_allocate(void *self) {
    Window *window = self;
    window->sums = brick_sums(FOLLOW_SUMS);
    window->particle_energy = brick_sums(1);
}

// Left to itself, a step takes in at most one layer of cells.
static StepLimit window_check(void *self) {
    const Window *window = self;
    const Grid *grid = &window->world->grid;
    const WindowPlace *place = &grid->window;
    if (window->gas) {
        AttributeProduct *attributes = &window->world->catalog.attributes[window->attributes];
        attributes[0].value = place->frame_offset;
        attributes[1].value = place->frame_speed;
    }
    if (window->speed * window->travelled < 0) {
        input_fail(input_get(window->section, "speed"),
                   "has another sign than in the checkpoint, and the window cannot turn round");
    }
    const double crossing = grid->spacing[place->axis] / fabs(window->speed);
    return (StepLimit){0.99 * crossing, grid->cells[place->axis] * crossing, "the window"};
}

// checkpoint_compare() reads the window's place too, since modules need it to allocate.
static void window_list_state(void *self, SavedState *state) {
    Window *window = self;
    WindowPlace *place = &window->world->grid.window;
    const char axis = "xyz"[place->axis];
    if (window->gas) {
        saved_add(state, (Saved){SAVED_NUMBER, &place->frame_offset}, "window/%c/offset", axis);
        saved_add(state, (Saved){SAVED_NUMBER, &place->frame_speed}, "window/%c/speed", axis);
        saved_add(state, (Saved){SAVED_NUMBER, &window->energy}, "window/energy");
        saved_add(state, (Saved){SAVED_SUM, window->particle_energy}, "window/particle_energy");
    } else {
        saved_add(state, (Saved){SAVED_INTEGER, &place->cells}, "window/%c/cells", axis);
        saved_add(state, (Saved){SAVED_NUMBER, &window->travelled}, "window/travelled");
    }
}

const Module window_module = {
    .key = "domain.window",
    .declare = window_declare,
    .create = window_create,
    .allocate = window_allocate,
    .check = window_check,
    .list_state = window_list_state,
    .destroy = free,
};
