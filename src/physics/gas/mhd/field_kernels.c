#include "physics/gas/mhd/field_kernels.h"

#include "core/kernel.h"
#include "formula/cell_point.h"

// Moves a cell's point by `offset` cells. The difference of two coordinates is exact, so cells that
// share an edge agree on where it is.
KERNEL_FUNCTION void move_point(const Grid *grid, const int cell[3], int axis, double offset,
                                FormulaPoint *point) {
    const int index = grid_wrap(grid, axis, cell[axis]);
    point->position[axis] +=
        grid_coordinate(grid, axis, index, offset) - grid_coordinate(grid, axis, index, 0);
}

// The centre of a cell's lower face; or of the cell, on an unused axis.
KERNEL_FUNCTION FormulaPoint face_point(const Grid *grid, const int cell[3], int normal) {
    FormulaPoint point = initial_point(grid, cell);
    move_point(grid, cell, normal, grid_uses_axis(grid, normal) ? -0.5 : 0, &point);
    return point;
}

// The potential on the edge of a cell's lower face that lies on one `side` along `axis`. An edge
// has the random draws of the cell above it.
KERNEL_SUBROUTINE double edge_potential(const FieldStart *start, const int cell[3], int normal,
                                        int axis, int side) {
    const Grid *grid = &start->grid;
    const Formula *formula = &start->formulas.potential[3 - normal - axis];
    int above[3] = {cell[0], cell[1], cell[2]};
    above[axis] += side;
    FormulaPoint own = face_point(grid, above, normal);
    move_point(grid, above, axis, -0.5, &own);
    FormulaPoint point = face_point(grid, cell, normal);
    move_point(grid, cell, axis, side - 0.5, &point);
    point.subject = own.subject;
    const double value = formula_evaluate(formula, &point);
    const double shared = formula_evaluate(formula, &own);
    return fabs(value - shared) <= start->formulas.seam_rounding ? shared : value;
}

KERNEL_SUBROUTINE double initial_face(const FieldStart *start, const int cell[3], int normal) {
    double gradient[2] = {0, 0};
    for (int turn = 0; turn < 2; turn++) {
        const int axis = (normal + 1 + turn) % 3;
        if (!start->formulas.potential[3 - normal - axis].code) {
            continue;
        }
        gradient[turn] = (edge_potential(start, cell, normal, axis, 1) -
                          edge_potential(start, cell, normal, axis, 0)) /
                         start->grid.spacing[axis];
    }
    const FormulaPoint point = face_point(&start->grid, cell, normal);
    return inflow_value(&start->formulas.given[normal], &start->grid, cell, point, start->moment) +
           (gradient[0] - gradient[1]);
}

KERNEL_FUNCTION CellFaces initial_faces(const FieldStart *start, const int cell[3]) {
    CellFaces faces;
    for (int face = 0; face < 6; face++) {
        int above[3] = {cell[0], cell[1], cell[2]};
        above[face / 2] += face % 2;
        faces.along[face / 2][face % 2] = initial_face(start, above, face / 2);
    }
    return faces;
}

KERNEL_FUNCTION int64_t face_index(const FaceField *field, const int cell[3], int normal) {
    return normal * field->layout.size + layout_index(&field->layout, cell);
}

KERNEL_FUNCTION void set_faces(const FieldStart *start, const int cell[3]) {
    for (int normal = 0; normal < 3; normal++) {
        start->field.values[face_index(&start->field, cell, normal)] =
            initial_face(start, cell, normal);
    }
}
CELL_KERNEL(mhd_set_faces, FieldStart, set_faces)

KERNEL_FUNCTION void set_inflow(const FieldStart *start, const int cell[3]) {
    const Grid *grid = &start->grid;
    for (int normal = 0; normal < 3; normal++) {
        // The box's upper face belongs with the cell below it.
        int owner[3] = {cell[0], cell[1], cell[2]};
        owner[normal] -= cell[normal] == grid->cells[normal];
        if (is_inflow_ghost(grid, owner)) {
            const int64_t index = face_index(&start->field, cell, normal);
            start->field.values[index] = start->spare[index] = initial_face(start, cell, normal);
        }
    }
    const GasField *gas = &start->gas;
    if (is_inflow_ghost(grid, cell) && box_contains(gas->layout.box, cell)) {
        const GasVector state =
            gas_load(gas->values, gas->layout.size, layout_index(&gas->layout, cell));
        atomic_raise_magnitude(
            start->fastest_inflow,
            mhd_signal_rate(state, centre_field(initial_faces(start, cell)), gas));
    }
}
CELL_KERNEL(mhd_set_inflow, FieldStart, set_inflow)

KERNEL_FUNCTION void set_fresh_cell(const FieldStart *start, const int cell[3]) {
    const Grid *grid = &start->grid;
    const FaceField *field = &start->field;
    const int axis = grid->window.axis;
    const int outer = start->way > 0;
    CellFaces faces = initial_faces(start, cell);
    double spreading = 0;
    for (int t = 0; t < 2; t++) {
        const int other = across(axis, t);
        const double *pair = faces.along[other];
        spreading += (pair[1] - pair[0]) * start->gas.inverse_spacing[other];
        double *lower = field->values + face_index(field, cell, other);
        lower[0] = pair[0];
        if (cell[other] + 1 == grid->cells[other] && !grid_is_periodic(grid, other)) {
            lower[field->reach[other]] = pair[1];
        }
    }
    double *lower = field->values + face_index(field, cell, axis);
    double *pair = faces.along[axis];
    pair[1 - outer] = lower[(1 - outer) * field->reach[axis]];
    pair[outer] = pair[1 - outer] - start->way * grid->spacing[axis] * spreading;
    lower[outer * field->reach[axis]] = pair[outer];
    exact_sum_add(start->left, -magnetic_energy(centre_field(faces)));
}
CELL_KERNEL(mhd_set_fresh_layer, FieldStart, set_fresh_cell)

KERNEL_FUNCTION void tally_lost_cell(const FieldStart *start, const int cell[3]) {
    exact_sum_add(start->left, magnetic_energy(field_in_cell(&start->field, cell)));
}
CELL_KERNEL(mhd_tally_lost_layer, FieldStart, tally_lost_cell)

// The change from the first cell inside to the second, but at most twice that to the third.
KERNEL_FUNCTION double inward_slope(const double *first, int64_t inward) {
    const double near = first[inward] - first[0];
    const double far = first[2 * inward] - first[inward];
    return near * far <= 0 ? 0 : fabs(near) < 2 * fabs(far) ? near : 2 * far;
}

KERNEL_FUNCTION void extend_ghost(const FieldBeyond *beyond, const int cell[3]) {
    const double rounding = 1e-10;
    const FaceField *field = &beyond->field;
    const Grid *grid = &beyond->grid;
    const int axis = beyond->axis;
    const int outward = 2 * beyond->side - 1;
    const int64_t inward = -outward * field->reach[axis];
    const double *normal =
        field->values + face_index(field, cell, axis) + (outward > 0 ? 0 : inward);
    for (int t = 0; t < 2; t++) {
        const int other = across(axis, t);
        if (field->reach[other] && cell[other] == field->layout.box.lower[other]) {
            continue; // no prediction reads this face
        }
        double *ghost = field->values + face_index(field, cell, other);
        const double edge = ghost[inward];
        const double beside[2] = {normal[-field->reach[other]], normal[0]};
        if (grid->boundary[axis][beyond->side] == BOUNDARY_OUTFLOW) {
            *ghost = edge + outward * (beside[1] - beside[0]) *
                                (grid->spacing[axis] / grid->spacing[other]);
        } else if (grid->cells[axis] > 2 &&
                   fabs(beside[0]) + fabs(beside[1]) > rounding * fabs(edge)) {
            *ghost = edge - inward_slope(ghost + inward, inward);
        }
    }
}
CELL_KERNEL(mhd_extend_field, FieldBeyond, extend_ghost)

KERNEL_FUNCTION void survey_tile(const FieldSurvey *survey, const int tile[3]) {
    const Box box = grid_tile_cells(&survey->grid, tile);
    double energy = 0;
    uint64_t maxima[SURVEY_MAXIMA] = {0};
    int cell[3];
    for (cell[2] = box.lower[2]; cell[2] < box.upper[2]; cell[2]++) {
        for (cell[1] = box.lower[1]; cell[1] < box.upper[1]; cell[1]++) {
            for (cell[0] = box.lower[0]; cell[0] < box.upper[0]; cell[0]++) {
                const CellFaces faces = faces_of_cell(&survey->field, cell);
                const double own = magnetic_energy(centre_field(faces));
                const double spread[3] = {faces.along[0][1] - faces.along[0][0],
                                          faces.along[1][1] - faces.along[1][0],
                                          faces.along[2][1] - faces.along[2][0]};
                const double divergence = fabs(dot_axes(spread, survey->per_spacing));
                const bool tolerated = divergence <= survey->tolerance && isfinite(own);
                const uint64_t found[SURVEY_MAXIMA] = {
                    double_to_bits(fabs(sqrt(2 * own))), double_to_bits(divergence),
                    tolerated ? 0 : ~(uint64_t)grid_cell_number(&survey->grid, cell)};
                energy += own;
                UNROLL
                for (int i = 0; i < SURVEY_MAXIMA; i++) {
                    maxima[i] = found[i] > maxima[i] ? found[i] : maxima[i];
                }
            }
        }
    }
    exact_sum_add(survey->energy, energy);
    UNROLL
    for (int i = 0; i < SURVEY_MAXIMA; i++) {
        atomic_raise(&survey->maxima[i], maxima[i]);
    }
}
CELL_KERNEL(mhd_survey_tiles, FieldSurvey, survey_tile)

KERNEL_FUNCTION void extract_field(const FieldExtract *extract, const int cell[3]) {
    const FaceField *field = &extract->field;
    const double *lower = field->values + face_index(field, cell, extract->axis);
    const double faces[2] = {lower[0], lower[field->reach[extract->axis]]};
    extract->values[layout_index(&extract->layout, cell)] = mean_of_faces(faces);
}
CELL_KERNEL(mhd_extract, FieldExtract, extract_field)
