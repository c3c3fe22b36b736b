// The CPU's driver, from a row of the old state to the two sides of its cells along each axis.
#include "physics/gas/mhd/sweep_cpu.h"

// On an unused axis a cell is its own neighbour, and is loaded again in that place.
KERNEL_FUNCTION void load_cells(const MhdBlock *block, int j, int k) {
    const GasField gas = block->step->gas.old;
    const FaceField *field = &block->step->old;
    const int margin = 2 * block->reach[0];
    const int cell[3] = {block->box.lower[0] - START, block->reach[1] ? j : 0, k};
    const int64_t origin = layout_index(&gas.layout, cell);
    const double *faces = field->values + layout_index(&field->layout, cell);
    const int64_t size = field->layout.size;
    // The last plane's upper faces are neither stored nor used.
    const int64_t up = k + 1 < field->layout.box.upper[2] ? field->reach[2] : 0;
    const int end = block->end + margin;
    double *row = cell_row(block, j, k)->q;
    INDEPENDENT
    for (int i = START - margin; i < end; i++) {
        gas_store(row, PITCH, i,
                  primitive_of(gas_load(gas.values, gas.layout.size, origin + i), &gas.eos));
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            row[(LOWER_FACES + axis) * PITCH + i] = faces[axis * size + i];
        }
        row[UPPER_Z_FACE * PITCH + i] = faces[2 * size + up + i];
    }
    for (int word = 0; word < CELL_WORDS && !block->reach[0]; word++) {
        for (int i = START - 2; i <= START + 2; i++) {
            row[word * PITCH + i] = row[word * PITCH + START];
        }
    }
}
MHD_ROW_FUNCTION(mhd_load_row, load_cells)

// A row of cells, with those beneath and over it. The rows beside it are its neighbours in memory.
typedef struct {
    const double *planes[3];
} StencilRows;

enum { NEXT_ROW = CELL_WORDS * PITCH };

KERNEL_FUNCTION StencilRows stencil_rows(const MhdBlock *block, int j, int k) {
    return (StencilRows){
        {cell_row(block, j, k - 1)->q, cell_row(block, j, k)->q, cell_row(block, j, k + 1)->q}};
}

KERNEL_FUNCTION MhdStencil stencil_at(StencilRows rows, int64_t i) {
    MhdStencil stencil;
    stencil.cell = gas_load(rows.planes[1], PITCH, i);
    stencil.own = cell_faces_at(rows.planes[1], NEXT_ROW, i);
    UNROLL
    for (int place = 0; place < 6; place++) {
        const int axis = place / 2;
        const int above = place % 2;
        const int way = 2 * above - 1;
        const double *row = rows.planes[axis == 2 ? 1 + way : 1] + (axis == 0   ? way
                                                                    : axis == 1 ? way * NEXT_ROW
                                                                                : 0);
        const CellFaces faces = cell_faces_at(row, NEXT_ROW, i);
        (above ? stencil.around.above : stencil.around.below)[axis] = gas_load(row, PITCH, i);
        UNROLL
        for (int face = 0; face < 4; face++) {
            stencil.beside[axis][above][face / 2][face % 2] =
                faces.along[across(axis, face / 2)][face % 2];
        }
    }
    return stencil;
}

static void load_gravity(const MhdBlock *block, int j, int k) {
    const GasStep *step = &block->step->gas;
    for (int axis = 0; axis < 3; axis++) {
        double *row = fall_row(block, j, k)->q[axis];
        if (!step->gravity.acts[axis]) {
            memset(row, 0, sizeof(double[FALL_WORDS * PITCH]));
            continue;
        }
        for (int i = START - 1; i <= block->end; i++) {
            const int cell[3] = {block->reach[0] ? block->box.lower[0] + i - START : 0, j, k};
            const AxisGravity g = gravity_along(&step->gravity, &step->grid, cell, axis);
            row[i] = g.below;
            row[PITCH + i] = g.own;
            row[2 * PITCH + i] = g.above;
            row[3 * PITCH + i] = g.lower;
            row[4 * PITCH + i] = g.upper;
        }
    }
}

KERNEL_FUNCTION MhdSupport support_at(const double *row, int64_t i) {
    const double *at = row + i;
    return (MhdSupport){
        {0, {at[0], at[PITCH]}, at[2 * PITCH], at[3 * PITCH], 0, at[4 * PITCH], at[5 * PITCH]},
        {at[6 * PITCH], at[7 * PITCH]},
        at[8 * PITCH],
        at[9 * PITCH]};
}

KERNEL_FUNCTION void support_along(const MhdBlock *block, int axis, int j, int k, bool meshed) {
    const StencilRows rows = stencil_rows(block, j, k);
    const double half_spacing = block->step->gas.gravity.half_spacing[axis];
    FallRow *falls = fall_row(block, j, k);
    double *row = block->scratch->support[axis];
    // As open_ends(), in a form that vectorises: the places in the row, or 0 for all and -1 for
    // none.
    const GasStep *step = &block->step->gas;
    const int64_t along_row = axis == 0;
    const int first[3] = {block->box.lower[0], j, k};
    const int last[3] = {block->box.upper[0] - 1, j, k};
    const int64_t lowest = open_ends(step, axis, first[axis]).below ? START * along_row : -1;
    const int64_t highest =
        open_ends(step, axis, last[axis]).above ? (block->end - 1) * along_row : -1;
    const int end = block->end + 1;
    FOR_WHOLE_VECTORS(i, START - 1, end) {
        const MhdStencil stencil = stencil_at(rows, i);
        const MhdSupport found = find_mhd_support(
            stencil.around.below[axis], stencil.cell, stencil.around.above[axis],
            field_across(&stencil, axis), axis, gravity_in_row(falls, i).along[axis], half_spacing,
            meshed, (OpenEnds){i * along_row == lowest, i * along_row == highest});
        double *at = row + i;
        at[0] = found.gas.step[0];
        at[PITCH] = found.gas.step[1];
        at[2 * PITCH] = found.gas.slope;
        at[3 * PITCH] = found.gas.bulge;
        at[4 * PITCH] = found.gas.acceleration;
        at[5 * PITCH] = found.gas.tide;
        at[6 * PITCH] = found.step[0];
        at[7 * PITCH] = found.step[1];
        at[8 * PITCH] = found.slope;
        at[9 * PITCH] = found.bulge;
        falls->q[axis][EXTRA_FORCE * PITCH + i] = found.gas.extra_force;
    }
}

KERNEL_FUNCTION void find_supports(const MhdBlock *block, int j, int k) {
    const GasGravity *gravity = &block->step->gas.gravity;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (!gravity->acts[axis]) {
            memset(block->scratch->support[axis], 0, sizeof block->scratch->support[axis]);
        } else if (gravity->mesh.values) {
            support_along(block, axis, j, k, true);
        } else {
            support_along(block, axis, j, k, false);
        }
    }
}

// The rest of needs_dual_energy(), for the cells that is_cold() has passed.
static void examine_cold_cells(const MhdBlock *block, int j, int k, const double *fall_squared) {
    const GasStep *step = &block->step->gas;
    int64_t *cold = border_row(block, j, k)->cold;
    for (int i = START; i < block->end; i++) {
        if (cold[i]) {
            const MhdStencil stencil = stencil_at(stencil_rows(block, j, k), i);
            const int cell[3] = {block->box.lower[0] + i - START, j, k};
            cold[i] = carries_own_heat(
                examine_cold(stencil.cell, &stencil.around, fall_squared[i], &step->old.eos),
                &step->old, layout_index(&step->old.layout, cell));
        }
    }
}

KERNEL_FUNCTION void predict_cells(const MhdBlock *block, int j, int k, bool accelerated) {
    const GasStep *step = &block->step->gas;
    const Eos eos = step->old.eos;
    const GravityStep falling = gravity_step(step);
    const ColdBar cold_bar = step->cold_bar;
    const StencilRows rows = stencil_rows(block, j, k);
    MhdScratch *scratch = block->scratch;
    const FallRow *falls = fall_row(block, j, k);
    double *const upper[3] = {upper_sides(block, 0, j, k), upper_sides(block, 1, j, k),
                              upper_sides(block, 2, j, k)};
    int64_t *cold = border_row(block, j, k)->cold;
    double *fall_squared = scratch->fall_squared;
    int64_t dwarfed = 0;
    const int end = block->end + 1;
    FOR_WHOLE_VECTORS(i, START - 1, end) {
        const MhdStencil stencil = stencil_at(rows, i);
        const MhdSupport support[3] = {support_at(scratch->support[0], i),
                                       support_at(scratch->support[1], i),
                                       support_at(scratch->support[2], i)};
        const MhdProfile profile = mhd_predict(&stencil, support, accelerated ? 0 : 3,
                                               falling.courant, 0.5 * falling.dt, &eos);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            side_store(scratch->lower[axis].q, PITCH, i, profile_side(&profile, axis, 0));
            side_store(upper[axis], PITCH, i, profile_side(&profile, axis, 1));
        }
        const CellGravity gravity = gravity_in_row(falls, i);
        fall_squared[i] = accelerated ? fall_speed_squared(&gravity, falling.half_spacing, 0) : 0;
        cold[i] = is_cold(stencil.cell, &stencil.around, fall_squared[i], cold_bar);
        dwarfed |= field_dwarfs_heat(&stencil, cold_bar);
    }
    if (!box_contains(block->box, (int[3]){block->box.lower[0], j, k})) {
        return;
    }
    examine_cold_cells(block, j, k, fall_squared);
    FOR_WHOLE_VECTORS(i, START, dwarfed ? end - 1 : START) {
        const MhdStencil stencil = stencil_at(rows, i);
        const bool quiet = field_is_quiet(&stencil);
        cold[i] |= field_dwarfs_heat(&stencil, cold_bar) & quiet;
    }
}

KERNEL_FUNCTION void predict_row(const MhdBlock *block, int j, int k) {
    if (block->step->gas.gravity.any) {
        load_gravity(block, j, k);
        find_supports(block, j, k);
        predict_cells(block, j, k, true);
    } else {
        predict_cells(block, j, k, false);
    }
}
MHD_ROW_FUNCTION(mhd_predict_row, predict_row)
