#include "input/table.h"

#include "core/memory.h"
#include "input/csv_line.h"
#include "input/text_file.h"

#include <ctype.h>
#include <stdlib.h>

#define BLANKS " \t"
#define QUOTES "\"'"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LONGEST_NUMBER = 64, LARGEST_TABLE_MIB = 256 };

// Cuts the next line out of the text, without its comment and the blanks before it.
static char *take_line(char **rest) {
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    char *comment = line + strcspn(line, "#");
    // Newer and translated spreadsheets have further marks, such as #FIELD! and #WERT!.
    const size_t length = strcspn(comment, BLANKS ",");
    const bool is_mark =
        length > 2 && isupper((unsigned char)comment[1]) && comment[length - 1] == '!';
    if (!is_mark && !csv_is_failed_cell((Span){comment, end})) {
        *comment = '\0';
    }
    return line + strspn(line, BLANKS);
}

// NaN, infinity and quoted numbers count, so that such a first row is refused rather than skipped.
static bool starts_with_number(const char *line) {
    line += strspn(line, QUOTES);
    char *end = NULL;
    strtod(line, &end);
    return end > line && (!isalpha((unsigned char)line[0]) || !isalpha((unsigned char)*end));
}

// Fortran may write an exponent with a D. NaN if the word is not a number.
static double read_number(const char *word) {
    char digits[LONGEST_NUMBER];
    if (snprintf(digits, sizeof digits, "%s", word) >= LONGEST_NUMBER || strpbrk(word, "xX")) {
        return NAN;
    }
    char *exponent = strpbrk(digits, "dD");
    if (exponent) {
        *exponent = 'e';
    }
    char *end = NULL;
    const double value = strtod(digits, &end);
    return end > digits && !end[strspn(end, BLANKS)] ? value : NAN;
}

// Commas separate the columns of a line that has any, and blanks otherwise. A decimal comma thus
// leaves a word that is no number. NULL after the last word.
static const char *take_word(char **rest, bool commas) {
    const char *word = NULL;
    do {
        word = strsep(rest, commas ? "," : BLANKS);
    } while (word && !*word && !commas);
    return word;
}

// Whether the line above the first row, taken for the header, may rather be a row whose first cell
// is damaged into any number of words: whether it ends in numbers where the rows do.
static bool is_damaged_row(char *line, int width, int columns) {
    const bool commas = strchr(line, ',');
    const char **words = host_allocate((int64_t)strlen(line) + 2, sizeof *words);
    int count = 0;
    while ((words[count] = take_word(&line, commas))) {
        count++;
    }
    bool is_row = count >= width;
    for (int column = 1; is_row && column < columns; column++) {
        is_row = !isnan(read_number(words[count - width + column]));
    }
    free(words);
    return is_row;
}

static const char *advice_on_row(const char *line) {
    const bool commas = strchr(line, ',');
    if (strchr(line, ';')) {
        return "the row has semicolons; write numbers as 1234.5, with blanks or commas between "
               "them";
    }
    if (strpbrk(line, QUOTES)) {
        return "the row has quotes; write numbers as 1234.5, without them";
    }
    for (const char *at = line; *at; at++) {
        if (!isascii(*at)) {
            return "the row is not plain ASCII; retype its minus signs and spaces";
        }
        const char *next = isdigit(*at) && isblank(at[1]) ? at + 1 + strspn(at + 1, BLANKS) : "";
        if (commas && (isdigit((unsigned char)*next) || *next == '-')) {
            return "the row seems to have decimal commas; write numbers as 1234.5";
        }
    }
    return "write numbers as 1234.5, and start a line that is no row with #";
}

// Returns how many columns the line has.
static int read_row(const Input *node, char *line, Table *table) {
    const bool commas = strchr(line, ',');
    const char *advice = advice_on_row(line);
    int count = 0;
    for (const char *word; (word = take_word(&line, commas)); count++) {
        if (count < table->columns) {
            const double value = read_number(word);
            if (!isfinite(value)) {
                input_fail(node, "%s:%d: column %d, \"%.*s\", is not a finite number; %s",
                           input_text(node), table->lines[table->rows], count + 1, LONGEST_NUMBER,
                           word, advice);
            }
            table->values[table->rows * table->columns + count] = value;
        }
    }
    return count;
}

static void read_rows(const Input *node, char *text, Table *table) {
    const char *path = input_text(node);
    int64_t room = 0;
    int first_width = 0;
    char *header = NULL; // its last line
    int header_number = 0;
    for (int number = 1; text; number++) {
        char *line = take_line(&text);
        if (!line[strspn(line, BLANKS ",")]) {
            continue;
        }
        if (table->rows == 0 && !starts_with_number(line)) {
            header = line;
            header_number = number;
            continue;
        }
        if (table->rows == room) {
            room = 2 * room + 256;
            table->values = host_resize(table->values, room * table->columns, sizeof(double));
            table->lines = host_resize(table->lines, room, sizeof(int));
        }
        table->lines[table->rows] = number;
        const int width = read_row(node, line, table);
        if (width < table->columns) {
            input_fail(node, "%s:%d: the row has %d of the %d columns needed", path, number, width,
                       table->columns);
        }
        if (table->rows == 0 && header && is_damaged_row(header, width, table->columns)) {
            input_fail(node,
                       "%s:%d: column 1 is not a number; if the line is a header, start it with #",
                       path, header_number);
        }
        // A missing value would shift the columns after it.
        if (table->rows > 0 && width != first_width) {
            input_fail(node, "%s:%d: the row has %d columns, but the first, on line %d, has %d",
                       path, number, width, table->lines[0], first_width);
        }
        first_width = width;
        table->rows++;
    }
}

Table table_read(const Input *node, int columns) {
    const char *path = input_text(node);
    const TextFile file = text_file_read(path, LARGEST_TABLE_MIB);
    if (file.problem) {
        input_fail(node, "cannot read %s: %s", path, file.problem);
    }
    if (strncmp(file.text, "\xff\xfe", 2) == 0 || strncmp(file.text, "\xfe\xff", 2) == 0) {
        input_fail(node, "%s is UTF-16 text; save it as UTF-8", path);
    }
    if ((int64_t)strlen(file.text) != file.bytes) {
        input_fail(node, "%s holds a zero byte; a table must be UTF-8 text", path);
    }
    const size_t mark = strlen(BYTE_ORDER_MARK);
    Table table = {.columns = columns};
    read_rows(node, file.text + (strncmp(file.text, BYTE_ORDER_MARK, mark) ? 0 : mark), &table);
    free(file.text);
    if (table.rows == 0) {
        input_fail(node, "%s has no line that starts with a number", path);
    }
    return table;
}

void table_release(Table *table) {
    free(table->values);
    free(table->lines);
    *table = (Table){0};
}
