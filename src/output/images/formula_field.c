#include "output/images/formula_field.h"

#include "core/device.h"
#include "core/memory.h"
#include "mesh/slabs.h"
#include "output/fields.h"
#include "output/images/formula_kernels.h"

static void fill_from_formula(void *owner, int which, Box box, double *values) {
    (void)which;
    const FormulaField *field = owner;
    const World *world = field->world;
    const GridProduct *solid = field_of_solids(&world->catalog);
    if (solid) {
        solid->fill(solid->owner, solid->which, box, values);
    }
    double *variables = device_allocate(field->named.count * box_volume(box), sizeof *variables);
    named_fields_fill(&world->catalog, &field->named, box, box_volume(box), variables);
    SlabFormula slab = {field->formula,     world->grid, world->clock.time, box_layout(box),
                        field->named.count, variables,   solid != NULL,     values};
    slab.grid.window.frame_offset = 0; // positions are those of the picture's axes
    slab_evaluate(box, &slab);
    device_release(variables);
}

FormulaField *formula_field_create(const World *world, const Input *entry) {
    FormulaField *field = host_allocate(1, sizeof *field);
    field->product =
        (GridProduct){"", input_name(entry), .fill = fill_from_formula, .owner = field};
    field->world = world;
    Offer offer = {0};
    offer_fields(&offer, &world->catalog);
    field->named = offer_compile(&offer, &entry, &field->formula, 1);
    return field;
}

bool field_is_formula(const GridProduct *field) {
    return field->fill == fill_from_formula;
}

int64_t formula_field_memory_needed(const FormulaField *field) {
    return field->named.count * slab_capacity(field->world) * (int64_t)sizeof(double);
}
