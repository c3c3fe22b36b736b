// A user's formula, compiled, as kernels evaluate it.
#pragma once

#include "core/grid.h"

typedef struct Instruction Instruction;

// What a field's value depends on. The first three are 1 << axis; `r` sets all three.
enum {
    FIELD_USES_X = 1,
    FIELD_USES_Y = 2,
    FIELD_USES_Z = 4,
    FIELD_USES_TIME = 8,
    FIELD_USES_DRAWS = 16
};

// {0} is the constant zero.
typedef struct {
    const Instruction *code; // on the device; NULL for a constant
    int length;
    unsigned uses;
    double constant;
} Field;

typedef struct {
    double position[3];
    double time;
    uint64_t subject; // keys the draws: a particle's id or a cell's number
} FieldPoint;

KERNEL_FUNCTION double field_evaluate(const Field *field, const FieldPoint *point) {
    (void)point;
    return field->constant;
}
