// Particles in CSV with named columns, one to a line. A rank takes the lines that start in its
// share of the bytes.
#include "input/particle_format.h"

#include "core/memory.h"
#include "input/csv_line.h"
#include "mpi/ranks.h"

#include <stdlib.h>
#include <strings.h>

// What a column holds, besides the row's values.
enum { COLUMN_ID = ROW_VALUES, COLUMN_SKIPPED };

// Splitting a line takes some 20 bytes for each of its own.
enum { LONGEST_LINE = 1 << 20, LONGEST_QUOTED = 64 };

typedef struct {
    ParticleFile *file;
    CsvLine cells;
    const char *body; // what follows the header
    char delimiter;
    int *meaning; // of each column
    int columns;
    unsigned marks;
    const char *first_comma; // the first line with a decimal comma
} Reader;

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r';
}

// The line at `*at`, which moves to the next. CRLF gives an empty line between the two.
static Span next_line(const ParticleFile *file, const char **at) {
    Span line = {*at, *at};
    const char *end = file->bytes + file->size;
    while (line.end < end && !ends_line(*line.end)) {
        line.end++;
    }
    *at = line.end + (line.end < end);
    return line;
}

static Span trim(Span line, const char *letters) {
    while (line.start < line.end && *line.start && strchr(letters, *line.start)) {
        line.start++;
    }
    return line;
}

static bool holds_no_data(Span line) {
    const Span rest = trim(line, " \t,;\"");
    return rest.start == rest.end || (*rest.start == '#' && trim(line, " \"").start == rest.start &&
                                      !csv_is_failed_cell(rest));
}

// "FILE:LINE: problem", for the line that starts at `line`. Frees the problem.
static char *at_line(const ParticleFile *file, const char *line, char *problem) {
    long long number = 1;
    for (const char *at = file->bytes; at < line; at++) {
        number += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    char *text = text_format("%s:%lld: %s", file->path, number, problem);
    free(problem);
    return text;
}

NEVER_RETURNS static void fail_at(const Reader *reader, Span line, char *problem) {
    input_fail(reader->file->node, "%s", at_line(reader->file, line.start, problem));
}

static int meaning_of(const char *name) {
    for (int i = 0; i < ROW_VALUES; i++) {
        if (strcasecmp(name, row_value_names[i]) == 0) {
            return i;
        }
    }
    return strcasecmp(name, "id") == 0 ? COLUMN_ID : COLUMN_SKIPPED;
}

typedef struct {
    int numbers;
    int axes; // cells that name one
} LineKind;

static char *check_length(Span line) {
    return line.end - line.start > LONGEST_LINE
               ? text_format("the line is longer than the limit of %d bytes", LONGEST_LINE)
               : NULL;
}

// For the lines down to the first row, which every rank reads.
static Span next_common_line(const Reader *reader, const char **at) {
    const Span line = next_line(reader->file, at);
    char *problem = check_length(line);
    if (problem) {
        fail_at(reader, line, problem);
    }
    return line;
}

// Splits a line that may be the header, with or without numpy's "# ".
static LineKind split_heading(Reader *reader, Span line) {
    const Span names = trim(line, "# ");
    LineKind kind = {0};
    if (csv_line_split(&reader->cells, names, csv_delimiter_of(names))) {
        for (int i = 0; i < reader->cells.count; i++) {
            kind.numbers += csv_number(reader->cells.cell[i], &(double){0}, &(unsigned){0});
            kind.axes += meaning_of(reader->cells.cell[i]) < ROW_VELOCITY;
        }
    }
    return kind;
}

// Of the lines above the first row of numbers, the last that names the most axes. Titles and
// comments may name some too.
static Span find_header(Reader *reader) {
    const ParticleFile *file = reader->file;
    const bool has_mark = file->size >= 3 && memcmp(file->bytes, "\xef\xbb\xbf", 3) == 0;
    Span header = {0};
    int most_axes = 1;
    for (const char *at = file->bytes + (has_mark ? 3 : 0); at < file->bytes + file->size;) {
        const Span line = next_common_line(reader, &at);
        const LineKind kind = split_heading(reader, line);
        const bool under_plain_header = header.start && !holds_no_data(header);
        if (kind.numbers == 0 && kind.axes >= most_axes &&
            !(under_plain_header && holds_no_data(line) && kind.axes == most_axes)) {
            header = line;
            most_axes = kind.axes;
        } else if (!holds_no_data(line) && kind.numbers > 0 &&
                   (header.start || kind.numbers == reader->cells.count)) {
            break;
        }
    }
    if (!header.start) {
        input_fail(file->node,
                   "%s has no header above its numbers; start it with the columns' names, such as "
                   "x,y,z,vx,vy,vz,mass",
                   file->path);
    }
    return header;
}

// A column of another name is skipped only when it cannot be a misspelling of one that is missing.
static void check_other_columns(const Reader *reader, Span header, const bool *seen) {
    int missing = 0;
    while (missing <= ROW_MASS && seen[missing]) {
        missing++;
    }
    for (int i = 0; i < reader->columns; i++) {
        const char *name = reader->cells.cell[i];
        if (reader->meaning[i] != COLUMN_SKIPPED || !*name) {
            continue;
        }
        if (missing <= ROW_MASS) {
            fail_at(reader, header,
                    text_format("unknown column '%s', and there is no '%s'; the names are id, x, "
                                "y, z, vx, vy, vz, mass, radius, birth_time, spin_x, spin_y, "
                                "spin_z, mx, my and mz",
                                name, row_value_names[missing]));
        }
        if (reader->file->first_reading) {
            inform("%s: skipping the column '%s'", reader->file->path, name);
        }
    }
}

static void read_header(Reader *reader) {
    const ParticleFile *file = reader->file;
    const Span header = find_header(reader);
    split_heading(reader, header);
    reader->body = header.end;
    reader->columns = reader->cells.count;
    reader->meaning = host_allocate(reader->columns, sizeof *reader->meaning);
    bool seen[COLUMN_SKIPPED + 1] = {0};
    for (int i = 0; i < reader->columns; i++) {
        const int meaning = meaning_of(reader->cells.cell[i]);
        if (seen[meaning] && meaning != COLUMN_SKIPPED) {
            fail_at(reader, header, text_format("two columns are '%s'", reader->cells.cell[i]));
        }
        seen[meaning] = true;
        reader->meaning[i] = meaning;
    }
    check_other_columns(reader, header, seen);

    // numpy.savetxt does not make the header's delimiter match that of the rows.
    Span row = {header.end, header.end};
    for (const char *at = header.end; holds_no_data(row); row = next_common_line(reader, &at)) {
        if (at == file->bytes + file->size) {
            fail_at(reader, header, text_format("there are no rows below the header"));
        }
    }
    reader->delimiter = csv_delimiter_of(row);
    const char comma = ',';
    if (reader->delimiter == comma && csv_line_split(&reader->cells, row, ' ') &&
        reader->cells.count == reader->columns && csv_line_split(&reader->cells, row, comma) &&
        reader->cells.count != reader->columns) {
        reader->delimiter = ' '; // the commas are decimal
    }
}

static char *read_cell(Reader *reader, int meaning, char *cell, ParticleRow *row) {
    if (meaning == COLUMN_ID) {
        const char *problem = csv_id(cell, &row->id);
        return problem ? text_format("id '%.*s' %s", LONGEST_QUOTED, cell, problem) : NULL;
    }
    if (!*cell) {
        return text_format("%s is empty", row_value_names[meaning]);
    }
    if (!csv_number(cell, &row->value[meaning], &reader->marks) || !isfinite(row->value[meaning])) {
        return text_format("%s is '%.*s', which is not a finite number", row_value_names[meaning],
                           LONGEST_QUOTED, cell);
    }
    return NULL;
}

static char *read_row(Reader *reader, Span line) {
    CsvLine *cells = &reader->cells;
    // A crash can leave the rest of a file as zeros, which would silently shorten a number.
    if (memchr(line.start, 0, (size_t)(line.end - line.start))) {
        return text_format("the row holds a zero byte, so the file is damaged");
    }
    if (!csv_line_split(cells, line, reader->delimiter)) {
        return text_format("a quote is misplaced, or is not closed on its line");
    }
    int needed = reader->columns;
    while (reader->meaning[needed - 1] == COLUMN_SKIPPED && reader->delimiter != ' ') {
        needed--;
    }
    if (cells->count < needed || cells->count > reader->columns) {
        return text_format("the row has values up to column %d, but the header names %d columns",
                           cells->count, reader->columns);
    }
    ParticleRow row = particle_row_blank();
    for (int i = 0; i < cells->count; i++) {
        char *problem = reader->meaning[i] == COLUMN_SKIPPED
                            ? NULL
                            : read_cell(reader, reader->meaning[i], cells->cell[i], &row);
        if (problem) {
            return problem;
        }
    }
    return particle_file_offer(reader->file, row);
}

static void record_problem(ParticleFile *file, const char *line, char *problem) {
    file->problem = at_line(file, line, problem);
    file->where_in = line - file->bytes;
}

// Commas were read as decimal. That stands if no number has a point, and semicolons or some number
// show that they do not separate thousands.
static void check_commas(const Reader *reader) {
    if (ranks_any(reader->file->problem != NULL)) {
        return;
    }
    const bool points = ranks_any(reader->marks & MARK_POINT);
    const bool sure = ranks_any(reader->marks & MARK_SURE_COMMA) || reader->delimiter == ';';
    if (reader->first_comma && (points || !sure)) {
        record_problem(reader->file, reader->first_comma,
                       text_format("a number's comma could be decimal or separate thousands; use "
                                   "one decimal mark throughout, and no thousands separators"));
    }
}

void particle_csv_read(ParticleFile *file) {
    Reader reader = {.file = file};
    read_header(&reader);
    int64_t first;
    int64_t end;
    ranks_share(file->bytes + file->size - reader.body, &first, &end);
    const char *at = reader.body + first;
    if (!ends_line(at[-1])) {
        next_line(file, &at);
    }
    while (at < reader.body + end && !file->problem) {
        const Span line = next_line(file, &at);
        char *problem = check_length(line);
        if (!problem && !holds_no_data(line)) {
            problem = read_row(&reader, line);
        }
        if (problem) {
            record_problem(file, line.start, problem);
        }
        if (!reader.first_comma && reader.marks & MARK_COMMA) {
            reader.first_comma = line.start;
        }
    }
    check_commas(&reader);
    csv_line_release(&reader.cells);
    free(reader.meaning);
}
