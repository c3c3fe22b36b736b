#include "output/history.h"

#include "core/memory.h"
#include "mpi/ranks.h"
#include "output/files.h"

#include <csv.h>
#include <stdlib.h>

enum { USUAL_EVERY_STEPS = 10 };

const Key history_keys[] = {
    {"every_steps", KEY_INTEGER, .range = RANGE_POSITIVE,
     .help = "steps between rows; 10 unless `every` is given"},
    {"every", KEY_NUMBER, .range = RANGE_POSITIVE,
     .help = "time between rows; each comes at the first step at or after its time"},
    {"sums", KEY_PLANNED, .help = "columns of your own"},
    {0},
};

static void add_name(History *history, char *name, const Input *section) {
    for (int i = 0; i < history->name_count; i++) {
        if (strcmp(history->names[i], name) == 0) {
            input_fail(section, "two columns would be named '%s'; rename the particle set", name);
        }
    }
    history->names = host_resize(history->names, history->name_count + 1, sizeof name);
    history->names[history->name_count++] = name;
}

History history_create(const World *world, const Input *section) {
    const Input *every = input_get(section, "every");
    const Input *every_steps = input_get(section, "every_steps");
    if (every && every_steps) {
        input_fail(every, "give either every or every_steps, not both");
    }
    History history = {.cadence = cadence_create(every), .path = file_path(world, "history.csv")};
    if (!every) {
        history.every_steps = every_steps ? input_integer(every_steps) : USUAL_EVERY_STEPS;
    }
    for (int i = 0; i < world->catalog.history_count; i++) {
        const HistoryProduct *product = &world->catalog.histories[i];
        for (int column = 0; column < product->count; column++) {
            add_name(&history, text_format("%s%s", product->prefix, product->names[column]),
                     section);
        }
    }
    return history;
}

void history_release(History *history) {
    if (history->stream) {
        file_close(history->stream, history->path);
    }
    for (int i = 0; i < history->name_count; i++) {
        free(history->names[i]);
    }
    free(history->names);
    free(history->path);
}

bool history_take(History *history, const Clock *clock, bool last) {
    return cadence_take(&history->cadence, clock->time, last) ||
           (history->every_steps > 0 && clock->step % history->every_steps == 0);
}

// Names are quoted only where they must be, since NumPy's readers would keep the quotes.
static void write_header(const History *history) {
    fputs("step,time,dt", history->stream);
    for (int i = 0; i < history->name_count; i++) {
        const char *name = history->names[i];
        fputc(',', history->stream);
        if (strpbrk(name, ",\"\r\n")) {
            csv_fwrite(history->stream, name, strlen(name));
        } else {
            fputs(name, history->stream);
        }
    }
    fputc('\n', history->stream);
}

static void write_row(History *history, const Clock *clock, const double *values) {
    if (!history->stream) {
        history->stream = file_open(history->path, "w");
        write_header(history);
    }
    fprintf(history->stream, "%lld,%.17g,%.17g", (long long)clock->step, clock->time, clock->dt);
    for (int i = 0; i < history->name_count; i++) {
        fprintf(history->stream, ",%.17g", values[i]);
    }
    fputc('\n', history->stream);
    file_flush(history->stream, history->path);
}

void history_write(History *history, const World *world) {
    double *values = host_allocate(history->name_count, sizeof *values);
    double *next = values;
    for (int i = 0; i < world->catalog.history_count; i++) {
        const HistoryProduct *product = &world->catalog.histories[i];
        product->measure(product->owner, next);
        next += product->count;
    }
    if (ranks_self() == 0) {
        write_row(history, &world->clock, values);
    }
    free(values);
}
