#include "gravity/external_kernels.h"

#include "core/kernel.h"

// From a potential, the difference across `span`.
KERNEL_FUNCTION double pull_along(const ExternalField *field, const Grid *grid, FieldPoint point,
                                  int axis, double span) {
    if (!field->from_potential) {
        return field_evaluate(&field->component[axis], &point);
    }
    if (!grid_uses_axis(grid, axis)) {
        return 0;
    }
    const double lower = point.position[axis] - 0.5 * span;
    const double upper = point.position[axis] + 0.5 * span;
    point.position[axis] = lower;
    const double behind = field_evaluate(&field->potential, &point);
    point.position[axis] = upper;
    return (behind - field_evaluate(&field->potential, &point)) / (upper - lower);
}

// A ghost cell takes the pull of the cell that it stands for, mirrored at a wall, so that the two
// sides of a periodic or reflecting face agree exactly. Beyond an open face the edge cell's holds.
KERNEL_FUNCTION void fill_cell(const ExternalOnCells *fill, const int cell[3]) {
    const Grid *grid = &fill->grid;
    FieldPoint point = {{0}, fill->time};
    int source[3];
    double sign = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int index = fill->layout.stride[axis] ? grid_wrap(grid, axis, cell[axis]) : 0;
        const int edge = index < 0 ? 0 : (int)lesser_integer(index, grid->cells[axis] - 1);
        source[axis] = edge;
        if (index != edge && grid->boundary[axis][index > 0] == BOUNDARY_REFLECTING) {
            source[axis] = 2 * edge - index + (index > 0 ? 1 : -1);
            sign = axis == fill->axis ? -sign : sign;
        }
        point.position[axis] = grid_coordinate(grid, axis, source[axis], 0);
    }
    grid_to_input_frame(grid, point.position);
    point.subject = grid_place_number(grid, grid_box(grid), source);
    const double spacing = grid->spacing[fill->axis];
    const double pull = sign * pull_along(&fill->field, grid, point, fill->axis, spacing);
    fill->values[layout_index(&fill->layout, cell)] = pull;
    if (!isfinite(pull)) {
        atomic_raise(fill->fault, ~(uint64_t)grid_cell_number(grid, source));
    } else if (grid_uses_axis(grid, fill->axis)) {
        atomic_raise_magnitude(fill->strongest, pull / spacing);
    }
}
CELL_KERNEL(external_fill_cells, ExternalOnCells, fill_cell)

KERNEL_FUNCTION FieldPoint particle_point(const ExternalOnParticles *args, int64_t slot) {
    FieldPoint point = {{0}, args->time, (uint64_t)args->view.id[slot]};
    particle_position(&args->view, &args->grid, slot, point.position);
    grid_to_input_frame(&args->grid, point.position);
    return point;
}

KERNEL_FUNCTION void pull_particle(const ExternalOnParticles *args, int64_t slot) {
    if (!particle_exists(&args->view, slot)) {
        return;
    }
    const FieldPoint point = particle_point(args, slot);
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        // An orbit may be far smaller than a cell. With this span, truncation and rounding are both
        // below 1e-5 for a potential that varies over anything from 1/400 of a cell to 1e5 cells.
        const double span = 1e-5 * args->grid.spacing[axis];
        const double mutual = args->add ? args->acceleration[axis][slot] : 0;
        const double total = mutual + pull_along(&args->field, &args->grid, point, axis, span);
        args->acceleration[axis][slot] = total;
        square += total * total;
    }
    if (args->potential) {
        const double mutual = args->add ? args->potential[slot] : 0;
        args->potential[slot] = mutual + field_evaluate(&args->field.potential, &point);
    }
    if (isfinite(square)) {
        atomic_raise_magnitude(args->strongest, sqrt(square));
    } else {
        atomic_raise(args->fault, ~point.subject);
    }
}
ITEM_KERNEL(external_pull_particles, ExternalOnParticles, pull_particle)

// The mutual potential counts half and the external one whole; the column holds their sum.
KERNEL_FUNCTION void sum_energy(const ExternalOnParticles *args, int64_t slot) {
    if (particle_exists(&args->view, slot)) {
        const FieldPoint point = particle_point(args, slot);
        const double external = field_evaluate(&args->field.potential, &point);
        exact_sum_add(args->energy,
                      0.5 * args->view.mass[slot] * (args->potential[slot] + external));
    }
}
ITEM_KERNEL(gravity_sum_energy, ExternalOnParticles, sum_energy)
