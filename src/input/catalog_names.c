#include "input/catalog_names.h"

#include "core/memory.h"

#include <stdlib.h>

void offer_name(Offer *offer, char *name, Quantity quantity) {
    for (int i = 0; i < offer->count; i++) {
        if (strcmp(offer->names[i], name) == 0) {
            free(name);
            return;
        }
    }
    offer->names = host_resize(offer->names, offer->count + 1, sizeof name);
    offer->quantities = host_resize(offer->quantities, offer->count + 1, sizeof quantity);
    offer->names[offer->count] = name;
    offer->quantities[offer->count++] = quantity;
}

void offer_fields(Offer *offer, const Catalog *catalog) {
    for (int place = 0; place < catalog->field_count; place++) {
        if (strcmp(catalog->fields[place].name, "solid") != 0) {
            offer_name(offer, text_format("%s", catalog->fields[place].name), (Quantity){place});
        }
    }
}

// The spellings of particle files.
static void offer_short_names(Offer *offer) {
    static const char *const spellings[][2] = {{"velocity_x", "vx"}, {"velocity_y", "vy"},
                                               {"velocity_z", "vz"}, {"dipole_x", "mx"},
                                               {"dipole_y", "my"},   {"dipole_z", "mz"}};
    for (int i = offer->count - 1; i >= 0; i--) {
        for (int pair = 0; pair < LENGTH_OF(spellings); pair++) {
            if (strcmp(offer->names[i], spellings[pair][0]) == 0) {
                offer_name(offer, text_format("%s", spellings[pair][1]), offer->quantities[i]);
            }
        }
    }
}

NamedQuantities offer_compile(Offer *offer, const Input *const *nodes, Formula *formulas,
                              int count) {
    offer_short_names(offer);
    Variables variables = {(const char *const *)offer->names, offer->count};
    for (int i = 0; i < count; i++) {
        formulas[i] = nodes[i] ? input_formula_over(nodes[i], &variables) : formulas[i];
    }
    NamedQuantities named = {.count = variables.used_count};
    for (int i = 0; i < offer->count; i++) {
        for (int used = 0; used < named.count; used++) {
            if (variables.used[used] == i) {
                named.quantities[used] = offer->quantities[i];
            }
        }
        free(offer->names[i]);
    }
    free(offer->names);
    free(offer->quantities);
    return named;
}

void named_fields_fill(const Catalog *catalog, const NamedQuantities *named, Box box,
                       int64_t stride, double *values) {
    for (int i = 0; i < named->count; i++) {
        const GridProduct *field = &catalog->fields[named->quantities[i].place];
        field->fill(field->owner, field->which, box, values + i * stride);
    }
}
