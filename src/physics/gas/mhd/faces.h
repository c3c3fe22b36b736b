// The magnetic field, which is stored as its normal component on each face of each cell. Its
// pressure is B^2/2.
//
// The gas's `energy` stays the kinetic and thermal energy alone. Only the step adds the field's to
// it, and takes that off again, so nothing else can take magnetic energy for heat.
#pragma once

#include "physics/gas/gravity.h"

// Three arrays, each of the lower faces along its axis. Between steps the ghost cells are current.
typedef struct {
    double *values; // NULL in a run with no field
    Layout layout;
    int64_t reach[3]; // the strides, but 0 on an unused axis, where a cell's two faces are one
} FaceField;

// The field on the lower and the upper face along each axis.
typedef struct {
    double along[3][2];
} CellFaces;

// The first (0) or second (1) of the two other axes, and the reverse.
KERNEL_FUNCTION int across(int axis, int which) {
    return which < axis ? which : which + 1;
}

KERNEL_FUNCTION int place_across(int axis, int other) {
    return other < axis ? other : other - 1;
}

// The dot product of two vectors across an axis. As dot_axes(), it takes x and y alike.
KERNEL_FUNCTION double dot_across(int axis, const double a[2], const double b[2]) {
    return axis == 2 ? a[0] * b[0] + a[1] * b[1] : multiply_add(a[1], b[1], a[0] * b[0]);
}

KERNEL_FUNCTION CellFaces faces_of_cell(const FaceField *field, const int cell[3]) {
    const double *lower = field->values + layout_index(&field->layout, cell);
    CellFaces faces;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        faces.along[axis][0] = lower[axis * field->layout.size];
        faces.along[axis][1] = lower[axis * field->layout.size + field->reach[axis]];
    }
    return faces;
}

KERNEL_FUNCTION double sum_of_faces(const double faces[2]) {
    return faces[0] + faces[1];
}

KERNEL_FUNCTION double mean_of_faces(const double faces[2]) {
    return 0.5 * sum_of_faces(faces);
}

KERNEL_FUNCTION Triple centre_field(CellFaces faces) {
    const Triple field = {{mean_of_faces(faces.along[0]), mean_of_faces(faces.along[1]),
                           mean_of_faces(faces.along[2])}};
    return field;
}

KERNEL_FUNCTION Triple field_in_cell(const FaceField *field, const int cell[3]) {
    return centre_field(faces_of_cell(field, cell));
}

KERNEL_FUNCTION double magnetic_energy(Triple field) {
    return 0.5 * dot_axes(field.value, field.value);
}

// The fast wave's speed across the field, which bounds it in any direction.
KERNEL_FUNCTION double fast_speed(double density, double pressure, double field_squared,
                                  const Eos *eos) {
    return root_of_ratio(multiply_add(eos->gamma, pressure, field_squared), density);
}

// As signal_rate().
KERNEL_FUNCTION double mhd_signal_rate(GasVector conserved, Triple field, const GasField *gas) {
    const double volume = reciprocal(conserved.q[DENSITY]);
    const double fast =
        fast_speed(conserved.q[DENSITY], gas->eos.gamma_less_one * thermal_energy(conserved),
                   dot_axes(field.value, field.value), &gas->eos);
    double rates[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        rates[axis] = multiply_add(fabs(conserved.q[MOMENTUM + axis]), volume, fast) *
                      gas->inverse_spacing[axis];
    }
    return max_real(max_real(rates[0], rates[1]), rates[2]);
}
