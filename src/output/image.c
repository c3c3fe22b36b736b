#include "output/image.h"

#include "core/memory.h"
#include "mpi/ranks.h"
#include "output/display_unit.h"
#include "output/fields.h"
#include "output/figure.h"
#include "output/plane.h"

#include <stdlib.h>

enum {
    MOST_PIXELS = 1536,          // along a side; more cells than this are averaged in blocks
    PARTICLE_BINS = 256,         // along the longer side
    MOST_DOTS_ON_COUNTS = 10000, // more would hide the map of their own number
};

static const char *const axis_names[] = {"x", "y", "z"};

// The numbers of a picture, in code units, and what they are.
typedef struct {
    Plane plane;
    double *values;
    Dimensions dimensions;
    const char *name;
    char *method;
} Reading;

static double box_length(const Grid *grid, int axis) {
    return grid->upper[axis] - grid->lower[axis];
}

// Such as "2.5 Myr". Release it with free().
static char *quantity_text(const World *world, double value, Dimensions dimensions) {
    const DisplayUnit unit = display_unit(&world->units, dimensions);
    return text_format("%.4g%s%s", value * unit.factor, *unit.name ? " " : "", unit.name);
}

static void take_slice(const World *world, const Image *image, Reading *reading) {
    const Grid *grid = &world->grid;
    const int axis = image->axis;
    const double place = (image->at - grid->lower[axis]) / box_length(grid, axis);
    Box layer = grid_box(grid);
    layer.lower[axis] = (int)lesser(place * grid->cells[axis], grid->cells[axis] - 1);
    layer.upper[axis] = layer.lower[axis] + 1;
    reading->values = plane_mean(world, &reading->plane, layer, image->field, NULL);
    char *at = quantity_text(world, image->at, (Dimensions){.length = 1});
    reading->method = grid_uses_axis(grid, axis)
                          ? text_format("slice at %s = %s", axis_names[axis], at)
                          : text_format("%s", "");
    free(at);
}

// A density adds up along the line of sight. Anything else is averaged, by mass where there is gas.
static void take_projection(const World *world, const Image *image, Reading *reading) {
    const Dimensions of = image->field->dimensions;
    const bool adds = of.length == -3 && of.time == 0;
    const GridProduct *weight = adds ? NULL : field_find(&world->catalog, "density");
    reading->values =
        plane_mean(world, &reading->plane, grid_box(&world->grid), image->field, weight);
    if (adds) {
        for (int64_t pixel = 0; pixel < plane_pixels(&reading->plane); pixel++) {
            reading->values[pixel] *= box_length(&world->grid, image->axis);
        }
        reading->dimensions.length++;
    }
    const char *how = adds ? "integral" : weight ? "mass-weighted mean" : "mean";
    reading->method = text_format("%s along %s", how, axis_names[image->axis]);
}

static Reading read_field(const World *world, const Image *image) {
    Reading reading = {.plane = plane_create(&world->grid, image->axis, MOST_PIXELS),
                       .dimensions = image->field->dimensions,
                       .name = image->field->name};
    if (image->projected) {
        take_projection(world, image, &reading);
    } else {
        take_slice(world, image, &reading);
    }
    return reading;
}

// Particles have bins of their own, near to square, since the grid may be coarse.
static Reading read_particles(const World *world, const Image *image) {
    const Grid *grid = &world->grid;
    Reading reading = {.plane = plane_create(grid, image->axis, MOST_PIXELS), .name = "particles"};
    Plane *plane = &reading.plane;
    const bool flat = plane->size[1] == 1;
    const double sides[] = {box_length(grid, plane->across[0]),
                            flat ? 0 : box_length(grid, plane->across[1])};
    for (int side = 0; side < 2 - flat; side++) {
        plane->size[side] =
            (int)greater(PARTICLE_BINS * sides[side] / greater(sides[0], sides[1]), 2);
    }
    reading.values = plane_count_particles(world, plane);
    double bin_size = 1;
    for (int side = 0; side < 2 - flat; side++) {
        bin_size *= sides[side] / plane->size[side];
        reading.dimensions.length--;
    }
    for (int64_t pixel = 0; pixel < plane_pixels(plane); pixel++) {
        reading.values[pixel] /= bin_size;
    }
    reading.method = text_format("number per %s", flat ? "length" : "area");
    return reading;
}

// Sets the scale and the colours of values that have been multiplied by `factor`.
static void choose_scale(const Image *image, const Reading *reading, double factor,
                         Figure *figure) {
    const bool curve = reading->plane.size[1] == 1;
    const bool counts = !image->field && !curve;
    const double range[] = {image->range[0] * factor, image->range[1] * factor};
    Scale scale = scale_fit(
        image->ranged ? range : reading->values, image->ranged ? 2 : plane_pixels(&reading->plane),
        counts && image->scale == SCALE_AUTO && !image->ranged ? SCALE_LOG : image->scale);
    const bool both_signs = scale.low < 0 && scale.high > 0 && !curve;
    if (image->ranged) {
        scale = (Scale){range[0], range[1], scale.logarithmic};
    } else if (curve) {
        const double margin =
            scale.logarithmic ? pow(scale.high / scale.low, 0.05) : 0.05 * (scale.high - scale.low);
        scale.low = scale.logarithmic ? scale.low / margin : scale.low - margin;
        scale.high = scale.logarithmic ? scale.high * margin : scale.high + margin;
    } else if (counts) {
        // A bin with one particle must not be as dark as an empty one.
        scale.low /= 3;
    } else if (both_signs) {
        scale.high = greater(scale.high, -scale.low);
        scale.low = -scale.high;
    }
    figure->quantity.scale = scale;
    const bool thermal = reading->dimensions.temperature != 0 || reading->dimensions.time == -2;
    figure->colours = both_signs && scale.low == -scale.high ? COLOURS_DIVERGING
                      : thermal                              ? COLOURS_EMBER
                                                             : COLOURS_OCEAN;
}

static void set_axes(const Grid *grid, const Image *image, const Plane *plane,
                     const DisplayUnit *length, Figure *figure) {
    for (int side = 0; side < 2; side++) {
        const int axis = plane->across[side];
        const Scale scale = {grid->lower[axis] * length->factor,
                             grid->upper[axis] * length->factor};
        figure->axis[side] = (FigureAxis){axis_names[axis], length->name, scale};
        figure->size[side] = plane->size[side];
        figure->span[side] =
            image->field ? (double)grid->cells[axis] / plane->bin[side] : plane->size[side];
    }
    figure_frame(plane->size,
                 box_length(grid, plane->across[1]) / box_length(grid, plane->across[0]),
                 figure->frame);
}

// Collective; only the first rank has a canvas.
static void add_particles(const World *world, const Image *image, Plane plane, const Figure *figure,
                          Canvas *canvas) {
    plane.size[0] = figure->frame[0];
    plane.size[1] = figure->frame[1];
    for (int i = 0; i < world->catalog.set_count; i++) {
        const ParticleProduct *set = &world->catalog.sets[i];
        const int64_t count = ranks_sum_one(set->count(set->owner));
        if (!image->field && count > MOST_DOTS_ON_COUNTS) {
            continue;
        }
        const DotStyle style = figure_dot_style(i, count);
        double *cover = plane_cover_with_dots(world, &plane, set, style.radius);
        if (ranks_self() == 0) {
            figure_add_dots(figure, canvas, cover, style);
        }
        free(cover);
    }
}

int64_t image_memory_needed(const World *world, const Image *image) {
    const Plane plane = plane_create(&world->grid, image->axis, MOST_PIXELS);
    return image->field ? plane_memory_needed(world, &plane) : 0;
}

void image_write(const World *world, const Image *image, const char *path) {
    const Reading reading = image->field ? read_field(world, image) : read_particles(world, image);
    const DisplayUnit unit = display_unit(&world->units, reading.dimensions);
    const DisplayUnit length = display_unit(&world->units, (Dimensions){.length = 1});
    for (int64_t pixel = 0; pixel < plane_pixels(&reading.plane); pixel++) {
        reading.values[pixel] *= unit.factor;
    }
    char *time = quantity_text(world, world->clock.time, (Dimensions){.time = 1});
    char *remark = text_format("t = %s    %s", time, reading.method);
    Figure figure = {
        .values = reading.values, .quantity = {reading.name, unit.name}, .remark = remark};
    set_axes(&world->grid, image, &reading.plane, &length, &figure);
    choose_scale(image, &reading, unit.factor, &figure);

    Canvas canvas = ranks_self() == 0 ? figure_draw(&figure) : (Canvas){0};
    if (image->dots) {
        add_particles(world, image, reading.plane, &figure, &canvas);
    }
    if (ranks_self() == 0) {
        canvas_save(&canvas, path);
    }
    canvas_release(&canvas);
    free(remark);
    free(time);
    free(reading.method);
    free(reading.values);
}
