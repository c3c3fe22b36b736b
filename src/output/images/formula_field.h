// A grid field that an image makes from a formula of the catalogue's fields. It has no dimensions,
// so it is shown in code units.
#pragma once

#include "input/catalog_names.h"
#include "mesh/module.h"

// Release it with free().
typedef struct {
    GridProduct product;
    const World *world;
    Formula formula;
    NamedQuantities named;
} FormulaField;

// `entry` is NAME: FORMULA.
FormulaField *formula_field_create(const World *world, const Input *entry);

bool field_is_formula(const GridProduct *field);

// What its `fill` takes for a while.
int64_t formula_field_memory_needed(const FormulaField *field);
