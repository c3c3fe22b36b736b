// The grammar of formulas.
#pragma once

#include "formula/scope.h"

// Adds the formula's expressions to the scope, and returns the place of the whole. After an error
// the place is valid but means nothing.
int parser_read(Scope *scope, const char *text, FormulaKind kind, uint64_t stream,
                FormulaError *error);
