#include "core/catalog.h"

#include "core/memory.h"

#include <stdlib.h>

void catalog_add_field(Catalog *catalog, GridProduct field) {
    catalog->fields = host_resize(catalog->fields, catalog->field_count + 1, sizeof field);
    catalog->fields[catalog->field_count++] = field;
}

void catalog_add_set(Catalog *catalog, ParticleProduct set) {
    catalog->sets = host_resize(catalog->sets, catalog->set_count + 1, sizeof set);
    catalog->sets[catalog->set_count++] = set;
}

void catalog_add_history(Catalog *catalog, HistoryProduct history) {
    catalog->histories =
        host_resize(catalog->histories, catalog->history_count + 1, sizeof history);
    catalog->histories[catalog->history_count++] = history;
}

void catalog_add_attribute(Catalog *catalog, AttributeProduct attribute) {
    catalog->attributes =
        host_resize(catalog->attributes, catalog->attribute_count + 1, sizeof attribute);
    catalog->attributes[catalog->attribute_count++] = attribute;
}

void catalog_release(Catalog *catalog) {
    free(catalog->fields);
    free(catalog->sets);
    free(catalog->histories);
    free(catalog->attributes);
    *catalog = (Catalog){0};
}
