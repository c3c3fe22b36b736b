// The magnetic field where no step has set it: at the start, beyond inflow faces, and in the cells
// that a window uncovers.
#include "core/memory.h"
#include "mpi/ranks.h"
#include "physics/gas/initial_file.h"
#include "physics/gas/instance.h"
#include "physics/gas/mhd/field_kernels.h"

// Both are shares of the strongest field. A formula's rounding stays far below them, and the error
// of sampling a field that has no divergence far above.
static const double divergence_tolerance = 1e-10;
static const double seam_tolerance = 1e-10;

static FieldStart field_start(const Gas *gas) {
    FieldStart start = {gas_magnetic_field(gas), field_spare(gas->mhd.faces), gas_beyond_faces(gas),
                        gas->step.grid, .left = &gas->step.tallies[TALLY_LEFT_ENERGY]};
    const Input *given = input_get(gas->section, "magnetic_field");
    const Input *potential = input_get(gas->section, "vector_potential");
    for (int axis = 0; axis < 3; axis++) {
        start.formulas.given[axis] = input_formula_or(given ? input_item(given, axis) : NULL, 0);
        start.formulas.potential[axis] =
            input_formula_or(potential ? input_item(potential, axis) : NULL, 0);
    }
    start.formulas.seam_rounding = gas->mhd.seam_rounding;
    return start;
}

void mhd_set_fresh_faces(void *owner, const Box *boxes, int box_count) {
    Gas *gas = owner;
    if (!grid_has_boundary(&gas->step.grid, BOUNDARY_INFLOW)) {
        return;
    }
    FieldStart start = field_start(gas);
    const Input *inflow = input_at(gas->section, "inflow.magnetic_field");
    for (int axis = 0; inflow && axis < 3; axis++) {
        start.formulas.given[axis] = input_formula(input_item(inflow, axis));
        start.formulas.potential[axis] = (Formula){0};
    }
    start.moment = gas->inflow_moment;
    start.fastest_inflow = device_allocate_zeroed(1, sizeof(uint64_t));
    for (int i = 0; i < box_count; i++) {
        mhd_set_inflow(boxes[i], &start);
    }
    uint64_t fastest;
    ranks_maximum_from_device(&fastest, start.fastest_inflow, 1);
    device_release(start.fastest_inflow);
    gas->fastest_inflow = bits_to_double(fastest);
    if (!isfinite(gas->fastest_inflow)) {
        input_fail(gas->section, "the magnetic field is not a finite number beyond an inflow face");
    }
}

static void fill_ghosts(Gas *gas) {
    mhd_set_fresh_faces(gas, &gas->mhd.faces->layout.box, 1);
    mhd_exchange(gas);
}

static void set_from_formulas(Gas *gas) {
    const FieldStart start = field_start(gas);
    mhd_set_faces(gas->mhd.faces->grid.brick, &start);
}

static void refuse_field(const Gas *gas, FieldMeasures found) {
    const Input *given = input_get(gas->section, "magnetic_field");
    const Input *potential = input_get(gas->section, "vector_potential");
    const Input *file = gas->mhd.from_file ? input_get(gas->section, "file") : NULL;
    const bool varies = input_formulas_use(given) != 0 || !potential;
    const Input *node = file ? file : given && varies ? given : potential;
    const char *where = grid_describe_raised(&gas->step.grid, found.too_divergent);
    if (!isfinite(found.strongest + found.divergence)) {
        input_fail(node, "gives a magnetic field that is not a finite number in %s", where);
    }
    input_fail(node,
               "gives a magnetic field with a divergence in %s, and up to %.2g of the strongest "
               "field over a cell's width; %s",
               where, found.divergence / found.strongest,
               file ? "the file's faces need double precision, and along a periodic axis its field "
                      "must be periodic"
               : node == given
                   ? "give gas.vector_potential instead, whose curl has none on the grid. Along a "
                     "periodic axis, the field must also be periodic"
                   : "along a periodic axis, the potential's curl must be periodic");
}

void mhd_initialise(Gas *gas) {
    Mhd *mhd = &gas->mhd;
    const int64_t items = 3 * mhd->faces->layout.size;
    device_fill(field_values(mhd->faces), 0, items, sizeof(double));
    device_fill(field_spare(mhd->faces), 0, items, sizeof(double));
    if (gas->world->restarted) {
        return;
    }
    mhd->seam_rounding = 0;
    mhd->from_file ? gas_file_read_faces(gas) : set_from_formulas(gas);
    mhd_exchange(gas);
    const double strongest = mhd_measure(gas, INFINITY).strongest;
    const FieldMeasures found =
        mhd_measure(gas, isfinite(strongest) ? divergence_tolerance * strongest : INFINITY);
    if (found.too_divergent) {
        refuse_field(gas, found);
    }
    mhd->seam_rounding = seam_tolerance * strongest * grid_finest_spacing(&gas->step.grid);
    if (!mhd->from_file && input_get(gas->section, "vector_potential")) {
        set_from_formulas(gas);
    }
    fill_ghosts(gas);
    mhd_raise_signals(gas);
}

static Box outermost_layer(const Grid *grid, int side) {
    const int axis = grid->window.axis;
    const bool held =
        side ? grid->brick.upper[axis] == grid->cells[axis] : grid->brick.lower[axis] == 0;
    return box_layers(grid->brick, axis, side, held);
}

// The field as it was before the slide is still in the spare array.
static void follow_slide(Gas *gas, int way) {
    FieldStart start = field_start(gas);
    start.way = way;
    mhd_set_fresh_layer(outermost_layer(&start.grid, way > 0), &start);
    start.field.values = start.spare;
    mhd_tally_lost_layer(outermost_layer(&start.grid, way < 0), &start);
    gas->changed = true;
}

void mhd_refresh(Gas *gas, const Change *change) {
    if (change->cause == CHANGED_BY_RESTART) {
        fill_ghosts(gas);
        return;
    }
    if (change->cause == CHANGED_BY_WINDOW && change->way != 0) {
        follow_slide(gas, change->way);
    }
    mhd_exchange(gas);
}
