// The species module: its input, its arrays and what it offers for output.
#include "physics/species/species.h"

#include "core/device.h"
#include "core/memory.h"
#include "domain/moving.h"
#include "domain/solid/solid.h"
#include "input/input.h"
#include "input/value.h"
#include "mesh/brick_memory.h"
#include "mesh/ghosts.h"
#include "mpi/exchange.h"
#include "mpi/ranks.h"
#include "physics/gas/gas.h"
#include "physics/species/mixtures.h"
#include "physics/species/storage_kernels.h"

#include <stdlib.h>

static const Key fixed_keys[] = {
    {"where", KEY_FORMULA, .required = true, .help = "the region"},
    {"density", KEY_FORMULA, .required = true, .help = "what is held there"},
    {0},
};

static const Key flux_keys[] = {
    {"where", KEY_FORMULA, .required = true, .help = "the cells whose walls feed"},
    {"flux", KEY_FORMULA, .required = true, .help = "the amount fed per area and time"},
    {0},
};

static const Key species_keys[] = {
    {"density", KEY_FORMULA, .help = "the initial amount per volume; by default 0"},
    {"fraction", KEY_FORMULA, .help = "or the initial amount per mass of gas"},
    {"molar_mass", KEY_NUMBER, .quantity = QUANTITY_MASS, .range = RANGE_POSITIVE,
     .help = "turns the amounts in reactions into masses, such as 18 gram/mol"},
    {"diffusivity", KEY_NUMBER, .quantity = QUANTITY_DIFFUSIVITY, .fallback = "0",
     .range = RANGE_NOT_NEGATIVE, .help = "area per time"},
    {"fixed", KEY_SECTION, SHAPE_LIST, .keys = fixed_keys, .lasting = true,
     .help = "regions in which the density is held"},
    {"flux", KEY_SECTION, SHAPE_LIST, .keys = flux_keys, .lasting = true,
     .help = "walls that feed the species"},
    {0},
};

static const Key species_section = {
    "species", KEY_NAMED, .keys = species_keys,
    .help = "densities on the grid that the gas or a flow carries, as passive scalars"};

static const char *const columns[1 + SPECIES_TALLIES] = {"total", "left", "floored", "injected"};

struct Species {
    World *world;
    const Input *section;
    Gas *gas; // which then owns the arrays; or NULL
    Field *field;
    ExactSum *tallies;
    bool in_file[MAX_SPECIES];     // gas.file holds it
    int64_t mixtures[MAX_SPECIES]; // see find_mixtures()
    ExactSum *totals;
    char *column_names[MAX_SPECIES * LENGTH_OF(columns)];
};

int species_count(const Species *species) {
    return species ? input_count(species->section) : 0;
}

static const Input *species_input(const Species *species, int which) {
    return input_item(species->section, which);
}

const char *species_name(const Species *species, int which) {
    return input_name(species_input(species, which));
}

SpeciesFacts species_facts(const Species *species, int which) {
    const Input *entry = species_input(species, which);
    return (SpeciesFacts){
        input_number(input_get(entry, "diffusivity")), input_number(input_get(entry, "molar_mass")),
        input_get(entry, "fraction") != NULL, input_get(entry, "fixed"), input_get(entry, "flux")};
}

int species_find(const Species *species, const char *name) {
    int which = species_count(species) - 1;
    while (which >= 0 && strcmp(species_name(species, which), name) != 0) {
        which--;
    }
    return which;
}

char *species_advice(const Species *species, const char *name) {
    const char *names[MAX_SPECIES];
    for (int which = 0; which < species_count(species); which++) {
        names[which] = species_name(species, which);
    }
    return species ? suggest_ending(name, names, species_count(species))
                   : text_format("; declare it in the section `species`");
}

int species_read_number(const Species *species, const Input *entry, double *number) {
    const int which = species_find(species, input_name(entry));
    if (which < 0) {
        node_fail_at(entry, entry->name_place, "unknown species \"%s\"%s", input_name(entry),
                     species_advice(species, input_name(entry)));
    }
    *number = value_in_scope(entry, entry->document->scope);
    return which;
}

SpeciesField species_field(const Species *species) {
    const Field *field = species->field;
    return (SpeciesField){field_values(field), field_spare(field), field->components, field->layout,
                          species->tallies};
}

void species_swap(Species *species) {
    field_swap(species->field);
}

void species_ghosts_begin(Species *species, double *values) {
    halo_begin(species->field->halo, values);
}

void species_ghosts_finish(Species *species, double *values) {
    halo_finish(species->field->halo, values);
    field_fill_boundaries(species->field, values);
}

static int tallies_shown(const Species *species) {
    return species->gas ? SPECIES_TALLIES : SPECIES_LEFT + 1;
}

static void measure(void *owner, double *values) {
    const Species *species = owner;
    const SpeciesOnGrid args = {species_field(species), species->world->grid, species->totals};
    const int count = args.field.count;
    double totals[MAX_SPECIES];
    double tallies[MAX_SPECIES][SPECIES_TALLIES];
    exact_sums_clear(species->totals, count);
    species_total_tiles(grid_tiles(&args.grid), &args);
    ranks_total(species->totals, count, totals);
    ranks_total(args.field.tallies, count * SPECIES_TALLIES, tallies[0]);
    for (int which = 0; which < count; which++) {
        *values++ = totals[which] * grid_cell_volume(&args.grid);
        for (int tally = 0; tally < tallies_shown(species); tally++) {
            *values++ = tallies[which][tally] * grid_cell_volume(&args.grid);
        }
    }
}

static void offer_history(Species *species) {
    Catalog *catalog = &species->world->catalog;
    int named = 0;
    for (int which = 0; which < species_count(species); which++) {
        const char *name = species_name(species, which);
        for (int column = 0; column <= tallies_shown(species); column++) {
            species->column_names[named++] = text_format("%s_%s", name, columns[column]);
        }
    }
    catalog_add_history(catalog, (HistoryProduct){"", (const char *const *)species->column_names,
                                                  named, measure, species});
}

static void check_species(const Input *entry, bool has_gas) {
    // The output's `fields` and sums would not tell a species from these.
    static const char *const taken[] = {"density",  "velocity_x",  "velocity_y", "velocity_z",
                                        "pressure", "temperature", "potential",  "solid",
                                        "grains",   "grain_speed", "particles",  "vx",
                                        "vy",       "vz"};
    for (int i = 0; i < LENGTH_OF(taken); i++) {
        if (strcmp(input_name(entry), taken[i]) == 0) {
            input_fail(entry, "%s is the name of another field in the output", taken[i]);
        }
    }
    const Input *fraction = input_get(entry, "fraction");
    if (fraction && input_get(entry, "density")) {
        input_fail(fraction, "give one of `density` and `fraction`, not both");
    }
    if (fraction && !has_gas) {
        input_fail(fraction, "is a share of the gas, and there is none; give `density`");
    }
}

// `fraction` or `density`, or NULL.
static const Input *initial_formula(const Species *species, int which) {
    const Input *fraction = input_get(species_input(species, which), "fraction");
    return fraction ? fraction : input_get(species_input(species, which), "density");
}

// As for the gas, formulas then set only what lies beyond inflow faces.
static void look_in_file(Species *species, int which) {
    const GridProduct product = field_product(species->field, which);
    const Input *formula = initial_formula(species, which);
    species->in_file[which] = gas_file_holds(species->gas, &product);
    if (species->in_file[which] && formula &&
        !grid_has_boundary(&species->world->grid, BOUNDARY_INFLOW) &&
        !window_slides(species->world)) {
        input_fail(formula,
                   "would have no effect, since gas.file holds %s and no face is inflow; remove "
                   "it, or rename the species to start it afresh",
                   product.name);
    }
}

static void set_density(Species *species, int which, const Box *boxes, int box_count, bool loaded) {
    const Grid *grid = &species->world->grid;
    const Input *fraction = input_get(species_input(species, which), "fraction");
    const Input *node = initial_formula(species, which);
    const SpeciesStart start = {.field = species_field(species),
                                .which = which,
                                .grid = *grid,
                                .solid = solid_mask(species->world),
                                .formula = input_formula(node),
                                .gas_density = fraction ? gas_field(species->gas).values : NULL,
                                .loaded = loaded,
                                .fault = device_allocate_zeroed(1, sizeof(uint64_t))};
    if (start.loaded) {
        const GridProduct product = field_product(species->field, which);
        gas_file_load(species->gas, &product, start.field.values + which * start.field.layout.size);
    }
    for (int i = 0; i < box_count; i++) {
        species_initialise(boxes[i], &start);
    }
    uint64_t fault;
    ranks_maximum_from_device(&fault, start.fault, 1);
    device_release(start.fault);
    if (fault) {
        int cell[3];
        grid_place_cell(grid, numbering_with_ghosts(grid).box, ~fault, cell);
        const bool inside = box_contains(grid_box(grid), cell);
        const bool from_file = inside && start.loaded;
        input_fail(from_file ? species_input(species, which) : node,
                   "%sis negative or not a finite number in %s%s; densities run from 0 to %g",
                   from_file ? "in gas.file, " : "", grid_describe_cell(grid, cell),
                   inside ? "" : ", beyond an inflow face", MAX_DENSITY);
    }
}

static void set_fresh_cells(void *owner, const Box *boxes, int box_count) {
    for (int which = 0; which < species_count(owner); which++) {
        set_density(owner, which, boxes, box_count, false);
    }
}

static void species_declare(World *world, const Input *section) {
    world->traits.cell_cost += 0.3 * input_count(section);
}

static Field *register_densities(Species *species) {
    Field field = {"species",
                   species_count(species),
                   .flags = FIELD_STATE,
                   .saved_suffix = "/density",
                   .fill_fresh = set_fresh_cells,
                   .owner = species};
    for (int which = 0; which < field.components; which++) {
        const bool by_mass = species->gas || species_facts(species, which).molar_mass > 0;
        field.component[which] =
            (Component){species_name(species, which), {.length = -3, .mass = by_mass}};
    }
    if (species->gas) {
        gas_carry_species(species->gas, &field);
    }
    return field_register(species->world, field);
}

static void *species_create(World *world, const Input *section) {
    if (!input_get(world->domain, "cells")) {
        input_fail(world->domain, "needs `cells`, since species live on the grid");
    }
    const int count = input_count(section);
    if (count == 0) {
        input_fail(section, "names no species; write one as `A: {density: 1}`, or remove it");
    }
    if (count > MAX_SPECIES) {
        input_fail(section, "%d species are more than the limit of %d", count, MAX_SPECIES);
    }
    Species *species = host_allocate(1, sizeof *species);
    *species = (Species){world, section, world_find(world, &gas_module)};
    species->field = register_densities(species);
    for (int which = 0; which < count; which++) {
        check_species(species_input(species, which), species->gas != NULL);
        if (species->gas) {
            if (gas_closure(species->gas).kind != EOS_IDEAL &&
                strcmp(input_name(species_input(species, which)), "sound_speed") == 0) {
                input_fail(species_input(species, which), "names another field in the output");
            }
            look_in_file(species, which);
        }
    }
    offer_history(species);
    return species;
}

static void species_allocate(void *self) {
    Species *species = self;
    const int count = species_count(species);
    species->tallies =
        species->gas ? gas_species_tallies(species->gas) : brick_sums(count * SPECIES_TALLIES);
    species->totals = brick_sums(count);
    for (int which = 0; which < count; which++) {
        species->field->component[which].left =
            species_tally(species->tallies, which, SPECIES_LEFT);
    }
}

static void species_initialise_state(void *self) {
    Species *species = self;
    const SpeciesField field = species_field(species);
    uint32_t fed = 0;
    for (int which = 0; which < field.count; which++) {
        set_density(species, which, &field.layout.box, 1, species->in_file[which]);
        const SpeciesFacts facts = species_facts(species, which);
        fed |= (uint32_t)(facts.fixed || facts.flux) << which;
    }
    if (species->gas && field.count > 1) {
        find_mixtures(&field, &species->world->grid, gas_field(species->gas).values, fed,
                      species->mixtures);
        gas_set_mixtures(species->gas, species->mixtures);
    }
}

// A restart keeps the mixtures that the run began with.
static void species_refresh(void *self, Change *change) {
    const Species *species = self;
    if (species->gas && change->cause == CHANGED_BY_RESTART) {
        gas_set_mixtures(species->gas, species->mixtures);
    }
}

static void species_list_state(void *self, SavedState *state) {
    Species *species = self;
    const SpeciesField field = species_field(species);
    for (int which = 0; which < field.count; which++) {
        const char *name = species_name(species, which);
        saved_add(state, (Saved){SAVED_INTEGER, &species->mixtures[which]}, "species/%s/mixture",
                  name);
        for (int tally = 0; tally < tallies_shown(species); tally++) {
            saved_add(state, (Saved){SAVED_SUM, species_tally(field.tallies, which, tally)},
                      "species/%s/%s", name, columns[1 + tally]);
        }
    }
}

static void species_destroy(void *self) {
    Species *species = self;
    for (int i = 0; i < LENGTH_OF(species->column_names); i++) {
        free(species->column_names[i]);
    }
    free(species);
}

const Module species_module = {
    .key = "species",
    .section = &species_section,
    .declare = species_declare,
    .create = species_create,
    .allocate = species_allocate,
    .initialise = species_initialise_state,
    .refresh = species_refresh,
    .list_state = species_list_state,
    .destroy = species_destroy,
};
