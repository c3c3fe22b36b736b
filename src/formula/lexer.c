#include "formula/lexer.h"

#include "core/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_MESSAGE = 512 };

void formula_fail(FormulaError *error, int offset, const char *format, ...) {
    if (error->message) {
        return;
    }
    error->message = host_allocate(LONGEST_MESSAGE, 1);
    error->offset = offset;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, LONGEST_MESSAGE, format, arguments);
    va_end(arguments);
}

bool token_is(const Token *token, const char *symbol) {
    return token->kind == TOKEN_SYMBOL && strcmp(token->text, symbol) == 0;
}

static bool is_digit(char letter) {
    return isdigit((unsigned char)letter);
}

int name_length(const char *text) {
    int length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return is_digit(text[0]) ? 0 : length;
}

bool is_plain_word(const char *text) {
    const int length = name_length(text);
    return length > 0 && length <= LONGEST_NAME && !text[length];
}

// Decimal only.
static int number_length(const char *text) {
    if (!is_digit(text[text[0] == '.'])) {
        return 0;
    }
    if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x') {
        return 1;
    }
    char *end = NULL;
    strtod(text, &end);
    return (int)(end - text);
}

static int symbol_length(const char *text) {
    static const char *const pairs[] = {"**", "<=", ">=", "==", "!=", "&&", "||"};
    for (int i = 0; i < LENGTH_OF(pairs); i++) {
        if (strncmp(text, pairs[i], 2) == 0) {
            return 2;
        }
    }
    return strchr("+-*/^<>!?:(),", text[0]) ? 1 : 0;
}

static void refuse_character(const char *text, int offset, FormulaError *error) {
    const char letter = text[offset];
    const char *advice = "";
    if (letter == '=' || letter == '&' || letter == '|') {
        formula_fail(error, offset, "unexpected \"%c\"; write %c%c", letter, letter, letter);
        return;
    }
    int bytes = 1;
    if (!isascii(letter)) {
        advice = "; formulas are plain ASCII, so retype it";
        while ((text[offset + bytes] & 0xc0) == 0x80) {
            bytes++;
        }
    } else if (letter == '%') {
        advice = "; write mod(a, b) for a remainder";
    }
    formula_fail(error, offset, "unexpected \"%.*s\"%s", bytes, text + offset, advice);
}

// Returns the token's length in the text.
static int read_token(const char *text, Token *token, FormulaError *error) {
    const char *start = text + token->offset;
    int length = 0;
    if (number_length(start) > 0) {
        length = number_length(start);
        token->kind = TOKEN_NUMBER;
        token->number = strtod(start, NULL);
        if (!isfinite(token->number)) {
            formula_fail(error, token->offset, "%.*s is too large", length, start);
        }
    } else if (name_length(start) > 0) {
        length = name_length(start);
        token->kind = TOKEN_NAME;
        if (length > LONGEST_NAME) {
            formula_fail(error, token->offset, "a name has at most %d letters", LONGEST_NAME);
        }
    } else if (symbol_length(start) > 0) {
        length = symbol_length(start);
        token->kind = TOKEN_SYMBOL;
    } else {
        refuse_character(text, token->offset, error);
    }
    snprintf(token->text, sizeof token->text, "%.*s", length,
             strncmp(start, "**", 2) ? start : "^");
    return length;
}

Token *lexer_read(const char *text, FormulaError *error) {
    const int length = (int)strnlen(text, LONGEST_FORMULA + 1);
    if (length > LONGEST_FORMULA) {
        formula_fail(error, 0, "a formula has at most %d characters", LONGEST_FORMULA);
    }
    Token *tokens = host_allocate(length + 1, sizeof *tokens);
    int count = 0;
    int offset = 0;
    while (offset < length && !error->message) {
        if (isspace((unsigned char)text[offset])) {
            offset++;
        } else {
            tokens[count].offset = offset;
            offset += read_token(text, &tokens[count++], error);
        }
    }
    tokens[error->message ? 0 : count] = (Token){.kind = TOKEN_END, .offset = offset};
    return tokens;
}
