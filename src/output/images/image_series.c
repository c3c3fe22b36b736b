#include "output/images/image_series.h"

#include "core/memory.h"
#include "output/fields.h"
#include "output/files.h"
#include "output/images/field_lines.h"
#include "output/images/grains.h"

#include <stdlib.h>

#define IMAGE_SUFFIX "%s.%05ld.png"
#define DATA_SUFFIX "%s.%05ld.data.h5"

const Key image_keys[] = {
    {"every", KEY_NUMBER, .quantity = QUANTITY_TIME, .range = RANGE_POSITIVE,
     .help = "time between pictures; without it, the first and last states only"},
    {"fields", KEY_NAMED, SHAPE_LIST,
     .help = "grid fields, {NAME: STATE FIELD}, `particles` (their number), `grains` or "
             "`grain_speed`; without it, density or else particles"},
    {"kind", KEY_CHOICE, .fallback = "slice", .choices = "slice projection integral",
     .help = "a projection integrates a density, and averages other fields by mass; an integral "
             "integrates any"},
    {"axis", KEY_CHOICE, .choices = "x y z",
     .help = "the line of sight; without it, an unused axis or else y"},
    {"at", KEY_NUMBER, .quantity = QUANTITY_LENGTH,
     .help = "a slice's coordinate along the axis; without it, the middle"},
    {"scale", KEY_CHOICE, .fallback = "auto", .choices = "auto linear log",
     .help = "auto is log where the values are positive and differ widely"},
    {"range", KEY_NUMBER, SHAPE_PAIR, .quantity = QUANTITY_ANY,
     .help = "the ends of the colour bar, in code units; without it, each picture's own extremes"},
    {"particles", KEY_BOOLEAN, .fallback = "true",
     .help = "draw the particles on top, as dots or at their true size"},
    {"lines", KEY_CHOICE, .choices = "magnetic",
     .help = "draw evenly spaced lines along the field in the plane of a slice"},
    {"data", KEY_BOOLEAN, .help = "true also saves the numbers, in code units, as HDF5"},
    {0},
};

// Seen along y, a disc in the x-y plane is edge-on and z points up.
static int read_axis(const Grid *grid, const Input *entry) {
    const Input *given = input_get(entry, "axis");
    int axis = 1;
    for (int other = 0; other < 3; other++) {
        axis = grid_uses_axis(grid, other) ? axis : other;
    }
    axis = given ? input_choice(given) : axis;
    if (grid_dimensions(grid) - grid_uses_axis(grid, axis) == 0) {
        input_fail(given ? given : entry, "seen along %c, the grid is a single cell", "xyz"[axis]);
    }
    return axis;
}

static void read_place(const Grid *grid, const Input *entry, Image *image) {
    const Input *at = input_get(entry, "at");
    const double lower = grid->lower[image->axis];
    const double upper = grid->upper[image->axis];
    image->at = at ? input_number(at) : 0.5 * (lower + upper);
    if (at && image->projected) {
        input_fail(at, "only a slice has a place; a projection goes through the whole box");
    }
    if (at && (image->at < lower || image->at > upper)) {
        input_fail(at, "%g is outside the box, whose %c runs from %g to %g", image->at,
                   "xyz"[image->axis], lower, upper);
    }
}

static void read_range(const Input *range, Image *image) {
    image->ranged = true;
    image->range[0] = input_number(input_item(range, 0));
    image->range[1] = input_number(input_item(range, 1));
    if (image->range[0] >= image->range[1]) {
        input_fail(range, "the first number must be below the second");
    }
    const Scale fitted = scale_fit(image->range, 2, SCALE_LINEAR);
    if (fitted.low != image->range[0] || fitted.high != image->range[1]) {
        input_fail(range, "the two numbers are too close to label a colour bar");
    }
    if (image->scale == SCALE_LOG && image->range[0] <= 0) {
        input_fail(range, "a log scale needs positive ends; give values, not their logarithms");
    }
}

static Image read_image(const Grid *grid, const Input *entry) {
    const char *kind = input_text(input_get(entry, "kind"));
    Image image = {.axis = read_axis(grid, entry),
                   .projected = strcmp(kind, "slice") != 0,
                   .integrated = strcmp(kind, "integral") == 0,
                   .scale = (ScaleKind)input_choice(input_get(entry, "scale")),
                   .dots = input_boolean(input_get(entry, "particles")),
                   .lines = input_get(entry, "lines") != NULL,
                   .data = input_boolean(input_get(entry, "data"))};
    read_place(grid, entry, &image);
    if (input_get(entry, "range")) {
        read_range(input_get(entry, "range"), &image);
    }
    return image;
}

static void check_grains(const World *world, const Input *entry, const Input *name,
                         const Image *image) {
    bool any = false;
    for (int i = 0; i < world->catalog.set_count; i++) {
        any |= set_has_radius(&world->catalog.sets[i]);
    }
    if (!any) {
        input_fail(name, "no particle set has a `radius`, so there are no grains to draw");
    }
    if (grid_dimensions(&world->grid) - grid_uses_axis(&world->grid, image->axis) < 2) {
        input_fail(name,
                   "grains need a picture of two used axes; `particles` draws them on a line");
    }
    const Input *range = input_get(entry, "range");
    if (range && image->subject == SHOW_SETS && input_count(input_get(entry, "fields")) == 1) {
        input_fail(range, "`grains` are coloured by set; `grain_speed` takes a range");
    }
    if (image->data && input_count(input_get(entry, "fields")) == 1) {
        input_fail(input_get(entry, "data"), "a picture of grains has no map of numbers to save; "
                                             "snapshots hold their places");
    }
}

// `name` is NULL for the default.
static void read_subject(const World *world, const Input *entry, const Input *name, Image *image) {
    const Catalog *catalog = &world->catalog;
    image->subject = name || catalog->field_count > 0 ? SHOW_FIELD : SHOW_COUNTS;
    for (int subject = 0; name && subject < SHOW_FIELD; subject++) {
        if (strcmp(input_text(name), subject_names[subject]) == 0) {
            image->subject = (Subject)subject;
        }
    }
    image->field = NULL;
    if (image->subject == SHOW_FIELD) {
        image->field =
            name ? field_named_by(catalog, name, subject_names, SHOW_FIELD) : &catalog->fields[0];
    } else if (catalog->set_count == 0) {
        input_fail(name ? name : entry, "this run has no particles to draw");
    } else if (image->subject != SHOW_COUNTS) {
        check_grains(world, entry, name, image);
    } else if (input_get(entry, "at")) {
        input_fail(input_get(entry, "at"),
                   "particles are counted through the whole box; `fields: grains` has slices");
    }
}

static void check_lines(const World *world, const Input *lines, const Image *image) {
    if (!field_lines_component(&world->catalog, 0)) {
        input_fail(lines, "this run has no magnetic field; gas.magnetic_field or "
                          "gas.vector_potential gives it one");
    }
    if (image->projected) {
        input_fail(lines, "field lines are drawn on a slice, not on a projection");
    }
    if (image->subject == SHOW_COUNTS) {
        input_fail(lines, "field lines are drawn on a slice, but `particles` are counted through "
                          "the whole box");
    }
    if (grid_dimensions(&world->grid) - grid_uses_axis(&world->grid, image->axis) < 2) {
        input_fail(lines, "field lines need a picture of two used axes, and this one is a curve");
    }
}

static const char *name_of(const Image *image) {
    return image->field ? image->field->name : subject_names[image->subject];
}

// The second series of a name is labelled NAME-2, and so on. The series takes `formula`.
static void add_series(ImageList *list, const World *world, Image image, FormulaField *formula,
                       const Input *entry) {
    if (image.lines) {
        check_lines(world, input_get(entry, "lines"), &image);
    }
    const char *name = name_of(&image);
    int number = 1;
    for (int i = 0; i < list->count; i++) {
        number += strcmp(name_of(&list->series[i].image), name) == 0;
    }
    list->series = host_resize(list->series, list->count + 1, sizeof *list->series);
    list->series[list->count++] = (ImageSeries){
        .image = image,
        .formula = formula,
        .label = number > 1 ? text_format("%s-%d", name, number) : text_format("%s", name),
        .cadence = cadence_create(input_get(entry, "every"))};
}

// `item` is one of the entry's `fields`: a name, a map of formulas, or NULL for the default.
static void add_item(ImageList *list, const World *world, const Input *entry, const Input *item) {
    Image image = read_image(&world->grid, entry);
    if (!input_is_map(item)) {
        read_subject(world, entry, item, &image);
        add_series(list, world, image, NULL, entry);
        return;
    }
    if (input_count(item) == 0) {
        input_fail(item, "is empty; write {NAME: FORMULA}");
    }
    for (int i = 0; i < input_count(item); i++) {
        FormulaField *formula = formula_field_create(world, input_item(item, i));
        image.subject = SHOW_FIELD;
        image.field = &formula->product;
        add_series(list, world, image, formula, entry);
    }
}

ImageList image_list_create(const World *world, const Input *entries) {
    ImageList list = {0};
    for (int i = 0; i < input_count(entries); i++) {
        const Input *entry = input_item(entries, i);
        const Input *items = input_get(entry, "fields");
        if (items && input_count(items) == 0) {
            input_fail(items, "is empty; name a field, or leave the key out");
        }
        for (int item = 0; item < (items ? input_count(items) : 1); item++) {
            add_item(&list, world, entry, items ? input_item(items, item) : NULL);
        }
    }
    return list;
}

void image_list_release(ImageList *list) {
    for (int i = 0; i < list->count; i++) {
        free(list->series[i].formula);
        free(list->series[i].label);
    }
    free(list->series);
}

int64_t image_list_memory_needed(const ImageList *list, const World *world) {
    int64_t bytes = 0;
    for (const ImageSeries *series = list->series; series < list->series + list->count; series++) {
        const int64_t formula = series->formula ? formula_field_memory_needed(series->formula) : 0;
        bytes = max_int(bytes, image_memory_needed(world, &series->image) + formula);
    }
    return bytes;
}

void image_list_state(ImageList *list, SavedState *state) {
    for (int i = 0; i < list->count; i++) {
        char *name = text_format("images/%s", list->series[i].label);
        cadence_list_state(&list->series[i].cadence, state, name);
        free(name);
    }
}

void image_list_resume(ImageList *list, const World *world) {
    for (ImageSeries *series = list->series; series < list->series + list->count; series++) {
        cadence_resume(&series->cadence, &world->clock);
    }
}

void image_list_move_later(const ImageList *list, Aside *aside) {
    for (const ImageSeries *series = list->series; series < list->series + list->count; series++) {
        char *prefix = text_format("%s.", series->label);
        aside_move_series(aside, prefix, "png", series->cadence.counted);
        aside_move_series(aside, prefix, "data.h5", series->cadence.counted);
        free(prefix);
    }
}

bool image_list_take(ImageList *list, const Clock *clock, Ending ending) {
    bool any = false;
    for (int i = 0; i < list->count; i++) {
        list->series[i].due = cadence_take(&list->series[i].cadence, clock, ending);
        any |= list->series[i].due;
    }
    return any;
}

void image_list_write(ImageList *list, const World *world) {
    for (int i = 0; i < list->count; i++) {
        ImageSeries *series = &list->series[i];
        if (series->due) {
            char *path = file_path(world, IMAGE_SUFFIX, series->label, series->cadence.number);
            char *data = file_path(world, DATA_SUFFIX, series->label, series->cadence.number);
            Image image = series->image;
            // A slice keeps its place in a moving window.
            image.at +=
                (double)grid_cells_slid(&world->grid, image.axis) * world->grid.spacing[image.axis];
            image_write(world, &image, path, data);
            free(data);
            free(path);
        }
    }
}
