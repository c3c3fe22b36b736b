// The cells of one line of CSV, and the numbers in them.
#pragma once

#include <csv.h>
#include <stdbool.h>
#include <stdint.h>

// Part of a text that need not end in NUL.
typedef struct {
    const char *start;
    const char *end;
} Span;

// Start it as {0}. It is reused from line to line.
typedef struct {
    struct csv_parser parser;
    bool ready;
    char *text; // the cells, each ending in NUL
    char **cell;
    int count; // without the empty cells at the line's end
    int64_t used;
    int64_t room;
} CsvLine;

// The first of semicolon, tab and comma that the line has outside quotes; else a space.
char csv_delimiter_of(Span line);

// With a space as the delimiter, a run of blanks counts as one. False if a quote is misplaced.
bool csv_line_split(CsvLine *line, Span text, char delimiter);
void csv_line_release(CsvLine *line);

// How the numbers of a file mark their fractions.
enum {
    MARK_POINT = 1,
    MARK_COMMA = 2,
    MARK_SURE_COMMA = 4, // one that cannot be a thousands separator, as that of 1,234 can
};

// A decimal number with a point or a comma, or NaN or an infinity. Adds to `marks`.
bool csv_number(char *cell, double *value, unsigned *marks);

// An id, from its digits alone: 17, 17.0 or 1.7e+01. Returns NULL, or what is wrong.
const char *csv_id(const char *cell, int64_t *id);

// A spreadsheet's #N/A, #NUM! or #DIV/0! starts a bad row, not a comment.
bool csv_is_failed_cell(Span text);
