#include "output/history.h"

#include "core/memory.h"
#include "mpi/ranks.h"
#include "output/files.h"

#include <csv.h>
#include <stdlib.h>

enum { USUAL_EVERY_STEPS = 10 };

// The formulas are text until the run's quantities are known.
static const Key sum_keys[] = {
    {"of", KEY_TEXT, .fallback = "grid", .help = "grid, for a volume integral, or a particle set"},
    {"value", KEY_TEXT, .required = true,
     .help = "a field that may also use t, and the grid's fields or the set's columns"},
    {"where", KEY_TEXT, .help = "a region, with the same names; by default everywhere"},
    {0},
};

const Key history_keys[] = {
    {"every_steps", KEY_INTEGER, .range = RANGE_POSITIVE,
     .help = "steps between rows; 10 unless `every` is given"},
    {"every", KEY_NUMBER, .range = RANGE_POSITIVE,
     .help = "time between rows; each comes at the first step at or after its time"},
    {"sums", KEY_NAMED, .keys = sum_keys, .help = "columns of your own"},
    {0},
};

static void add_name(History *history, char *name, const Input *section) {
    bool taken = strcmp(name, "step") == 0 || strcmp(name, "time") == 0 || strcmp(name, "dt") == 0;
    for (int i = 0; i < history->name_count; i++) {
        taken = taken || strcmp(history->names[i], name) == 0;
    }
    if (taken) {
        const Input *sum = input_get(input_get(section, "sums"), name);
        input_fail(sum ? sum : section, "two columns would be named '%s'; rename the %s", name,
                   sum ? "sum" : "particle set");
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
        history.cadence.every_steps = every_steps ? input_integer(every_steps) : USUAL_EVERY_STEPS;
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

// Names are quoted only where they must be, since NumPy's readers would keep the quotes.
static char *header_of(const History *history) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fputs("step,time,dt", stream);
    for (int i = 0; i < history->name_count; i++) {
        const char *name = history->names[i];
        fputc(',', stream);
        if (strpbrk(name, ",\"\r\n")) {
            csv_fwrite(stream, name, strlen(name));
        } else {
            fputs(name, stream);
        }
    }
    fputc('\n', stream);
    fclose(stream);
    return text;
}

static void open_history(History *history, const char *mode) {
    history->stream = file_open(history->path, mode);
    if (ftell(history->stream) == 0) {
        char *header = header_of(history);
        fputs(header, history->stream);
        file_flush(history->stream, history->path);
        free(header);
    }
}

// True too if there is no whole header to compare.
static bool has_same_columns(const History *history) {
    FILE *stream = fopen(history->path, "r");
    if (!stream) {
        return true;
    }
    char *header = header_of(history);
    char *line = NULL;
    size_t room = 0;
    const ssize_t length = getline(&line, &room, stream);
    const bool same = length <= 0 || line[length - 1] != '\n' || strcmp(line, header) == 0;
    free(line);
    free(header);
    fclose(stream);
    return same;
}

void history_check_columns(const History *history) {
    if (ranks_any(ranks_self() == 0 && !has_same_columns(history))) {
        fail_together(STATUS_BAD_INPUT,
                      "%s has other columns than this run would add to it; move it away, or change "
                      "output.directory",
                      history->path);
    }
}

void history_resume(History *history, const World *world) {
    cadence_resume(&history->cadence, &world->clock);
    if (ranks_self() == 0) {
        file_trim_steps(history->path, 1, history->cadence.last_step);
        open_history(history, "a");
    }
}

static void write_row(History *history, const Clock *clock, const double *values) {
    if (!history->stream) {
        open_history(history, "w");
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
