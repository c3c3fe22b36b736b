// Single values: from a scalar's text to what its key's type asks for.
#pragma once

#include "input/node.h"

// Converts a scalar and checks it against its key. A bad value ends the run, here and below.
void value_convert(Input *node, const Key *key);

// Ends the run if there is an error in the scalar's text, pointing at the word.
void value_report(const Input *node, const FormulaError *error);

// The value of a constant formula in another scope than the document's.
double value_in_scope(const Input *node, Scope *scope);

// Gives the entry's name to its formula, for the formulas that follow.
void value_define(const Input *entry, FormulaKind kind);

// What a key takes, such as "a positive number". Release it with free().
char *value_describe(const Key *key);
