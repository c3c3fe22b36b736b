// The numbered pictures of a run: their keys, names and times.
#pragma once

#include "output/cadence.h"
#include "output/earlier.h"
#include "output/images/formula_field.h"
#include "output/images/image.h"

// One field of one entry of output.images.
typedef struct {
    Image image;
    FormulaField *formula; // that makes the image's field, or NULL
    char *label;           // in the files' names; no two series share one
    Cadence cadence;
    bool due;
} ImageSeries;

typedef struct {
    ImageSeries *series;
    int count;
} ImageList;

extern const Key image_keys[];

// `entries` may be NULL.
ImageList image_list_create(const World *world, const Input *entries);
void image_list_release(ImageList *list);
int64_t image_list_memory_needed(const ImageList *list, const World *world);

void image_list_state(ImageList *list, SavedState *state);

// After a restart: sets when each series is due, and, on one rank, moves its later files away.
void image_list_resume(ImageList *list, const World *world);
void image_list_move_later(const ImageList *list, Aside *aside);

// Marks the series that are due now, and says whether any is. Ask once a step.
bool image_list_take(ImageList *list, const Clock *clock, Ending ending);

// Writes those marked. Collective.
void image_list_write(ImageList *list, const World *world);
