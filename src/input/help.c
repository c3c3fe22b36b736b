// The reference of keys that --help prints, from their tables.
#include "core/memory.h"
#include "input/top_level.h"
#include "input/value.h"

#include <stdlib.h>

static void print_key(FILE *stream, const char *above, const Key *key) {
    static const char *const shapes[] = {
        [SHAPE_ONE] = "",
        [SHAPE_PAIR] = "a list of two, each ",
        [SHAPE_TRIPLE] = "[x, y, z], each ",
        [SHAPE_PER_AXIS] = "one value or [x, y, z], each ",
        [SHAPE_PER_FACE] = "one value, or one or a [lower, upper] pair per axis, each ",
        [SHAPE_LIST] = "a list, each item ",
    };
    char *type = value_describe(key);
    fprintf(stream, "%s%s: %s%s", above, key->name, shapes[key->shape], type);
    free(type);
    if (key->required) {
        fputs("; required", stream);
    } else if (key->fallback) {
        fprintf(stream, "; default %s", key->fallback);
    }
    fputc('\n', stream);
    if (key->help) {
        fprintf(stream, "    %s\n", key->help);
    }
    const char *between = key->type == KEY_NAMED ? "NAME." : key->shape == SHAPE_LIST ? "N." : "";
    char *path = text_format("%s%s.%s", above, key->name, between);
    for (const Key *below = key->keys; below && below->name; below++) {
        print_key(stream, path, below);
    }
    free(path);
}

bool input_help(FILE *stream, const char *section, const Key *const *sections, int section_count) {
    Key *keys = top_level_keys(sections, section_count);
    bool found = !section;
    for (const Key *key = keys; key->name; key++) {
        if (!section) {
            fprintf(stream, "  %-16s%s\n", key->name, key->help ? key->help : "");
        } else if (strcmp(section, key->name) == 0) {
            print_key(stream, "", key);
            found = true;
        }
    }
    free(keys);
    return found;
}
