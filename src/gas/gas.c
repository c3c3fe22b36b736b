// The gas module: its input, its memory, its limit on the step and what it offers for output.
#include "core/memory.h"
#include "driving/driving.h"
#include "gas/cooling_input.h"
#include "gas/initial_file.h"
#include "gas/instance.h"
#include "mpi/gauges.h"
#include "mpi/ranks.h"
#include "solid/solid.h"
#include "window/window.h"

#include <stdlib.h>

static const Key floor_keys[] = {
    {"density", KEY_NUMBER, .range = RANGE_POSITIVE, .help = "the least mass density"},
    {"pressure", KEY_NUMBER, .range = RANGE_POSITIVE, .help = "the least pressure"},
    {"temperature", KEY_NUMBER, .range = RANGE_POSITIVE, .help = "the least temperature, in K"},
    {0},
};

static const Key ceiling_keys[] = {
    {"temperature", KEY_NUMBER, .range = RANGE_POSITIVE, .help = "the highest temperature, in K"},
    {0},
};

static const Key cooling_keys[] = {
    {"table", KEY_PATH, .required = true,
     .help = "rows of log n, log T, log cooling and log heating, with T varying fastest"},
    {0},
};

static const Key gas_keys[] = {
    {"gamma", KEY_NUMBER, .fallback = "5/3", .help = "the ratio of specific heats, above 1"},
    {"density", KEY_FIELD, .help = "the initial mass density; required, unless there is a file"},
    {"velocity", KEY_FIELD, SHAPE_TRIPLE, .fallback = "[0, 0, 0]", .help = "the initial velocity"},
    {"pressure", KEY_FIELD, .help = "the initial pressure; or give temperature"},
    {"temperature", KEY_FIELD, .help = "the initial temperature in K; needs units"},
    {"file", KEY_PATH,
     .help = "a snapshot on the same grid to start from; formulas then set only inflow faces"},
    {"mean_molecular_weight", KEY_NUMBER, .fallback = "0.6", .range = RANGE_POSITIVE,
     .help = "the mass of a particle in hydrogen masses, which ties pressure to temperature"},
    {"reconstruction", KEY_CHOICE, .fallback = "linear", .choices = "linear parabolic",
     .help = "the profile inside a cell; parabolic is sharper, and slower"},
    {"floors", KEY_SECTION, .keys = floor_keys, .help = "lower limits; what they add is tallied"},
    {"ceilings", KEY_SECTION, .keys = ceiling_keys,
     .help = "upper limits; what they take is tallied"},
    {"cooling", KEY_CHOICE, .fallback = "none", .choices = "none cie ism", .keys = cooling_keys,
     .help = "radiative cooling and heating; needs units"},
    {"fused", KEY_BOOLEAN, .fallback = "true",
     .help = "false updates each cell on its own: the same gas, far more slowly, as a check"},
    {"dual_energy", KEY_BOOLEAN, .fallback = "false", .range = RANGE_POSITIVE,
     .help = "carry the heat apart where it is under this share of the energy; true is 0.001"},
    {"driving", KEY_SECTION, .keys = driving_keys,
     .help = "a random force that stirs up turbulence"},
    {0},
};

static const Key gas_section = {"gas", KEY_SECTION, .keys = gas_keys,
                                .help = "an ideal gas on the grid"};

static const char *const columns[GAS_TOTALS + GAS_TALLIES] = {
    "mass",      "momentum_x",  "momentum_y",   "momentum_z",   "kinetic",
    "thermal",   "cooled",      "gravity_work", "floored_mass", "floored_energy",
    "left_mass", "left_energy", "dual_energy"};

static const double usual_dual_energy = 1e-3;

// The last one only with dual energy.
static int columns_shown(const Gas *gas) {
    return LENGTH_OF(columns) - (gas->step.dual_energy == 0);
}

static HaloShape mark_halo(const Gas *gas) {
    return (HaloShape){gas->step.ghosts, 1, 1};
}

static HaloShape state_halo(const Gas *gas) {
    return (HaloShape){gas->step.ghosts, GAS_VARIABLES + gas->step.old.species, sizeof(double)};
}

void gas_carry_species(Gas *gas, int count) {
    gas->step.old.species = count;
}

SpeciesField gas_species(const Gas *gas) {
    const GasStep *step = &gas->step;
    const int64_t offset = species_offset(&step->old, 0);
    return (SpeciesField){step->old.values + offset, step->next + offset, step->old.species,
                          step->old.layout, step->species_tallies};
}

GasField gas_field(const Gas *gas) {
    return gas->step.old;
}

double gas_kelvin_per_specific(const Gas *gas) {
    return gas->step.kelvin_per_specific;
}

GasField gas_field_before(const Gas *gas) {
    GasField before = gas->step.old;
    before.values = gas->step.next;
    return before;
}

int gas_ghost_width(const World *world) {
    const Input *choice = input_get(input_get(world->input, "gas"), "reconstruction");
    return choice && strcmp(input_text(choice), "parabolic") == 0 ? PARABOLIC_GHOSTS
                                                                  : LINEAR_GHOSTS;
}

Box gas_stored_cells(const World *world, Box brick) {
    return grid_widen(&world->grid, brick, gas_ghost_width(world));
}

ExactSum *gas_gravity_work(const Gas *gas) {
    return &gas->step.tallies[TALLY_GRAVITY_WORK];
}

void gas_set_pull(Gas *gas, GasPull pull) {
    gas->step.pull = pull;
    gas->step.pulled = pull.values[0] || pull.values[1] || pull.values[2];
}

GasPull gas_pull(const Gas *gas) {
    return gas->step.pull;
}

static void fill_quantity(void *owner, int quantity, Box box, double *values) {
    const Gas *gas = owner;
    const GasExtract extract = {gas->step.old, quantity, gas->step.kelvin_per_specific,
                                box_layout(box), values};
    gas_extract(box, &extract);
}

static void measure(void *owner, double *values) {
    const Gas *gas = owner;
    const GasTotals totals = {gas->step.old, gas->step.grid, gas->totals};
    exact_sums_clear(gas->totals, GAS_TOTALS);
    gas_total_tiles(grid_tiles(&totals.grid), &totals);
    ranks_total(gas->totals, GAS_TOTALS, values);
    ranks_total(gas->step.tallies, columns_shown(gas) - GAS_TOTALS, values + GAS_TOTALS);
    for (int column = 0; column < columns_shown(gas); column++) {
        values[column] *= grid_cell_volume(&totals.grid);
    }
}

const GridProduct gas_quantities[] = {
    {"gas", "density", {.length = -3, .mass = 1}},
    {"gas", "velocity_x", {.length = 1, .time = -1}},
    {"gas", "velocity_y", {.length = 1, .time = -1}},
    {"gas", "velocity_z", {.length = 1, .time = -1}},
    {"gas", "pressure", {.length = -1, .mass = 1, .time = -2}},
    {"gas", "temperature", {.temperature = 1}},
};

static void offer_products(Gas *gas) {
    Catalog *catalog = &gas->world->catalog;
    for (int quantity = 0; quantity < GAS_VARIABLES + gas->world->units.given; quantity++) {
        GridProduct field = gas_quantities[quantity];
        field.fill = fill_quantity;
        field.owner = gas;
        field.which = quantity;
        catalog_add_field(catalog, field);
    }
    catalog_add_history(catalog,
                        (HistoryProduct){"gas_", columns, columns_shown(gas), measure, gas});
    catalog_add_attribute(catalog, (AttributeProduct){"gamma", gas->step.old.law.gamma});
}

// A snapshot has no ghost cells, so an inflow face needs formulas even with a file.
static void check_initial_state(const World *world, const Input *section) {
    const Input *file = input_get(section, "file");
    if (file && !grid_has_boundary(&world->grid, BOUNDARY_INFLOW) && !window_key(world, "speed")) {
        static const char *const formulas[] = {"density", "velocity", "pressure", "temperature"};
        for (int i = 0; i < LENGTH_OF(formulas); i++) {
            if (input_given(input_get(section, formulas[i]))) {
                input_fail(input_get(section, formulas[i]),
                           "would have no effect, since gas.file sets every cell and no face is "
                           "inflow; remove it, or override it with gas.%s=null",
                           formulas[i]);
            }
        }
        return;
    }
    if (!input_get(section, "density")) {
        input_fail(section, "the key density is missing: %s",
                   file ? "gas.file sets the box, but formulas set the gas beyond inflow faces and "
                          "ahead of a window"
                        : "the initial mass density; or give `file`");
    }
    const Input *temperature = input_get(section, "temperature");
    if (!input_get(section, "pressure") == !temperature) {
        input_fail(temperature ? temperature : section,
                   "give one of `pressure` and `temperature`%s", temperature ? ", not both" : "");
    }
}

static void check_section(const World *world, const Input *section) {
    const Input *domain = input_get(world->input, "domain");
    if (!input_get(domain, "cells")) {
        input_fail(domain, "needs `cells`, since the gas lives on the grid");
    }
    check_initial_state(world, section);
    const Input *temperature = input_get(section, "temperature");
    const Input *in_kelvin[] = {temperature, input_get(input_get(section, "floors"), "temperature"),
                                input_get(input_get(section, "ceilings"), "temperature")};
    for (int i = 0; i < LENGTH_OF(in_kelvin); i++) {
        if (in_kelvin[i] && !world->units.given) {
            input_fail(in_kelvin[i], "a temperature needs the section `units`");
        }
    }
    const int dimensions = grid_dimensions(&world->grid);
    if (world->clock.cfl * dimensions > 1) {
        input_fail(input_get(input_get(world->input, "time"), "cfl"),
                   "%g is unstable for gas in %d dimension%s; the most is %.3g", world->clock.cfl,
                   dimensions, dimensions == 1 ? "" : "s", 1.0 / dimensions);
    }
}

static GasLaw read_law(const Grid *grid, const Input *node) {
    const double gamma = input_number(node);
    if (gamma <= 1) {
        input_fail(node, "must be above 1, not %g; for nearly isothermal gas use 1.001", gamma);
    }
    GasLaw law = {gamma, gamma - 1, 1 / (gamma - 1)};
    for (int axis = 0; axis < 3; axis++) {
        law.inverse_spacing[axis] = grid_uses_axis(grid, axis) ? 1 / grid->spacing[axis] : 0;
    }
    return law;
}

static double read_dual_energy(const Input *node) {
    const double threshold = input_number(node);
    if (threshold >= 1) {
        input_fail(node, "is a share of the energy and must be below 1, not %g; or give true",
                   threshold);
    }
    return threshold == 0 && input_boolean(node) ? usual_dual_energy : threshold;
}

// Ghost cells come from the next brick alone, which may be a single tile.
static void check_tiles(const Grid *grid, const Input *node) {
    for (int axis = 0; axis < 3; axis++) {
        if (grid_uses_axis(grid, axis) && grid->tile[axis] < PARABOLIC_GHOSTS) {
            input_fail(node, "parabolic needs domain.cells and domain.tile of at least %d along %c",
                       PARABOLIC_GHOSTS, "xyz"[axis]);
        }
    }
}

static double number_or(const Input *map, const char *key, double absent) {
    return input_get(map, key) ? input_number(input_get(map, key)) : absent;
}

static void read_limits(GasStep *step, const Input *section) {
    const Input *floors = input_get(section, "floors");
    const Input *ceilings = input_get(section, "ceilings");
    const double coldest = number_or(floors, "temperature", 0);
    const double hottest = number_or(ceilings, "temperature", INFINITY);
    if (hottest <= coldest) {
        input_fail(input_get(ceilings, "temperature"), "must be above the floor of %g K", coldest);
    }
    step->limits = (GasLimits){
        .any = input_count(floors) + input_count(ceilings) > 0,
        .density = number_or(floors, "density", 0),
        .thermal = number_or(floors, "pressure", 0) * step->old.law.energy_per_pressure,
        .least_specific = coldest / step->kelvin_per_specific,
        .most_specific = hottest / step->kelvin_per_specific,
    };
    // Gas that cooled through the floor would only be put back, and swell both tallies.
    step->cooling.coldest = greater(step->cooling.coldest, coldest);
}

static void *gas_create(World *world, const Input *section) {
    check_section(world, section);
    const Grid *grid = &world->grid;
    Gas *gas = host_allocate(1, sizeof *gas);
    *gas = (Gas){world, section, .fused = input_boolean(input_get(section, "fused"))};
    GasStep *step = &gas->step;
    step->grid = *grid;
    step->ghosts = gas_ghost_width(world);
    step->parabolic = step->ghosts == PARABOLIC_GHOSTS;
    if (step->parabolic) {
        check_tiles(grid, input_get(section, "reconstruction"));
    }
    step->dual_energy = read_dual_energy(input_get(section, "dual_energy"));
    step->old.walled = world_find(world, &solid_module) != NULL;
    step->old.law = read_law(grid, input_get(section, "gamma"));
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int side = face % 2;
        const Boundary kind = grid->boundary[axis][side];
        const bool open = kind == BOUNDARY_OUTFLOW || kind == BOUNDARY_INFLOW;
        step->open_face[axis][side] = open ? side * grid->cells[axis] : INT32_MIN;
    }

    const double particle_mass =
        input_number(input_get(section, "mean_molecular_weight")) * CGS_HYDROGEN_MASS;
    const double energy_per_kelvin =
        step->old.law.energy_per_pressure * CGS_BOLTZMANN / particle_mass; // erg/g
    step->kelvin_per_specific =
        units_scale(&world->units, (Dimensions){.length = 2, .time = -2}) / energy_per_kelvin;
    step->cooling = cooling_create(input_get(section, "cooling"), &world->units, energy_per_kelvin);
    read_limits(step, section);
    if (input_get(section, "file")) {
        gas_file_check(world, section);
    }
    offer_products(gas);
    return gas;
}

static int64_t gas_memory_needed(const void *self) {
    const Gas *gas = self;
    const World *world = gas->world;
    const Box brick = world->grid.brick;
    const int64_t cell_bytes =
        2 * (int64_t)sizeof(double) * state_halo(gas).components + 1 + (gas->step.old.species > 0);
    return box_volume(gas_stored_cells(world, brick)) * cell_bytes +
           halo_memory_needed(&world->grid, &world->decomposition, state_halo(gas)) +
           halo_memory_needed(&world->grid, &world->decomposition, mark_halo(gas));
}

static void gas_start(void *self) {
    Gas *gas = self;
    GasStep *step = &gas->step;
    step->grid = gas->world->grid; // with its final brick, and where a restart has put the window
    step->old.layout = box_layout(gas_stored_cells(gas->world, step->grid.brick));
    // With a spare row, into which the GPU's driver may read.
    const int64_t words =
        step->old.layout.size * state_halo(gas).components + step->old.layout.stride[1];
    step->old.values = device_allocate(words, sizeof(double));
    step->next = device_allocate(words, sizeof(double));
    step->old.fastest = gauges_create(1);
    step->marks = device_allocate_zeroed(gas_mark_words(&step->old.layout), sizeof(uint64_t));
    if (step->old.species > 0) {
        gas->held = device_allocate_zeroed(gas_mark_words(&step->old.layout), sizeof(uint64_t));
    }
    step->report = (GasReport *)gauges_create(sizeof *step->report / sizeof(uint64_t));
    step->tallies = exact_sums_create(GAS_TALLIES);
    step->species_tallies = exact_sums_create(step->old.species * SPECIES_TALLIES);
    gas->totals = exact_sums_create(GAS_TOTALS);
    gas->halo = halo_create(&step->grid, &gas->world->decomposition, state_halo(gas));
    gas->mark_halo = halo_create(&step->grid, &gas->world->decomposition, mark_halo(gas));
    gas->gauged_gamma = step->old.law.gamma;
    gas_set_initial_state(gas);
}

static void gas_list_state(void *self, SavedState *state) {
    static const char *const variables[] = {"density", "momentum_x", "momentum_y", "momentum_z",
                                            "energy"};
    Gas *gas = self;
    const GasField *field = &gas->step.old;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        saved_add(state,
                  (Saved){SAVED_FIELD, field->values + v * field->layout.size, field->layout},
                  "gas/%s", variables[v]);
    }
    for (int tally = 0; tally < GAS_TALLIES; tally++) {
        const bool optional = tally == TALLY_DUAL_ENERGY;
        saved_add(state, (Saved){SAVED_SUM, &gas->step.tallies[tally], .optional = optional},
                  "gas/%s", columns[GAS_TOTALS + tally]);
    }
    saved_add(state, (Saved){SAVED_GAUGE, field->fastest}, "gas/fastest");
    saved_add(state, (Saved){SAVED_NUMBER, &gas->gauged_gamma}, "gas/gauged_gamma");
}

static StepLimit gas_review(void *self) {
    const Gas *gas = self;
    // For a given thermal energy, the square of the sound speed goes as gamma (gamma - 1).
    const double now = gas->step.old.law.gamma;
    const double then = gas->gauged_gamma;
    const double stiffening = greater(sqrt(now * (now - 1) / (then * (then - 1))), 1);
    const double rate =
        greater(gas->fastest_inflow, stiffening * gauge_magnitude(gas->step.old.fastest));
    return (StepLimit){gas->world->clock.cfl / rate, 1 / (grid_dimensions(&gas->step.grid) * rate),
                       "the gas's fastest wave"};
}

static void gas_destroy(void *self) {
    Gas *gas = self;
    GasStep *step = &gas->step;
    device_release(step->old.values);
    device_release(step->next);
    device_release(step->marks);
    device_release(gas->held);
    exact_sums_destroy(step->tallies);
    exact_sums_destroy(step->species_tallies);
    exact_sums_destroy(gas->totals);
    cooling_release(&step->cooling);
    halo_destroy(gas->halo);
    halo_destroy(gas->mark_halo);
    device_buffer_release(&gas->mend_list);
    free(gas);
}

const Module gas_module = {"gas",      &gas_section, gas_create,     gas_memory_needed, gas_start,
                           gas_review, gas_destroy,  gas_list_state, .slide = gas_slide};
