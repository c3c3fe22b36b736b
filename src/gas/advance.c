// One step of the gas: the sweep, overlapped with the halo exchange, then the mending of cells that
// it left with no positive density or pressure.
#include "core/memory.h"
#include "gas/instance.h"
#include "gas/plain_kernels.h"
#include "mpi/ranks.h"

#include <stdlib.h>

static void fill_boundaries(const GasStep *step) {
    const GasOnGrid gas = {step->old, step->grid};
    for (int face = 0; face < 6; face++) {
        gas_fill_boundary(copying_ghosts(&step->grid, face, GAS_GHOSTS), &gas);
    }
}

static void sweep(const Gas *gas, Box box) {
    if (box_volume(box) == 0) {
        return;
    }
    if (!gas->fused) {
        gas_sweep_plain(box, &gas->step);
    } else if (device_is_gpu()) {
        gas_sweep_gpu(&gas->step, box);
    } else {
        gas_sweep_cpu(&gas->step, box);
    }
}

// The part of the brick that needs no other rank's cells. It leaves a rim as thick as a block of
// the sweep, since a thinner one would cost as much, and in z it ends on tiles.
static Box inner_box(const Gas *gas) {
    const Grid *grid = &gas->step.grid;
    const int rim[3] = {SWEEP_COLUMNS, SWEEP_ROWS, grid->tile[2]};
    Box inner = grid->brick;
    for (int axis = 0; axis < 3; axis++) {
        if (halo_side_is_remote(gas->halo, axis, 0)) {
            inner.lower[axis] =
                (int)lesser_integer(inner.lower[axis] + rim[axis], inner.upper[axis]);
        }
        if (halo_side_is_remote(gas->halo, axis, 1)) {
            inner.upper[axis] -= rim[axis];
        }
    }
    if (halo_side_is_remote(gas->halo, 2, 1)) {
        inner.upper[2] -= inner.upper[2] % grid->tile[2]; // the brick's last tile may be partial
    }
    return box_volume(inner) > 0 ? inner : box_layers(grid->brick, 2, 0, 0);
}

static void sweep_brick(Gas *gas) {
    const GasStep *step = &gas->step;
    const Box inner = inner_box(gas);
    halo_begin(gas->halo, step->old.values);
    fill_boundaries(step);
    sweep(gas, inner);
    halo_finish(gas->halo, step->old.values);
    if (!halo_is_remote(gas->halo)) {
        return;
    }
    // Again, for the edges where a face of the box meets cells that have only now arrived.
    fill_boundaries(step);
    Box rest = step->grid.brick;
    for (int axis = 2; axis >= 0; axis--) {
        sweep(gas, box_layers(rest, axis, 0, inner.lower[axis] - rest.lower[axis]));
        sweep(gas, box_layers(rest, axis, 1, rest.upper[axis] - inner.upper[axis]));
        rest.lower[axis] = inner.lower[axis];
        rest.upper[axis] = inner.upper[axis];
    }
}

static char *describe_failure(const GasStep *step, const int cell[3]) {
    GasVector state;
    const Layout *layout = &step->old.layout;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        device_download(&state.q[v], step->next + v * layout->size + layout_index(layout, cell), 1,
                        sizeof(double));
    }
    const GasVector primitive = primitive_of(state, &step->old.law);
    const bool finite = isfinite(primitive.q[DENSITY] + primitive.q[PRESSURE]);
    char *where = grid_describe_cell(&step->grid, cell);
    char *message = text_format(
        "the gas in %s has density %.6g and pressure %.6g%s", where, primitive.q[DENSITY],
        primitive.q[PRESSURE],
        finite ? ", even at first order; shorten the step (time.cfl, time.dt) or set gas.floors"
               : ", which is not a finite number");
    free(where);
    return message;
}

// Returns the latest round with marks on any rank. Ends the run if a cell is beyond mending.
static int agree_report(const Gas *gas) {
    const GasStep *step = &gas->step;
    GasReport report;
    device_download(&report, step->report, 1, sizeof report);
    uint64_t words[2] = {report.marked, report.beyond_mending};
    ranks_maximum(words, 2);
    if (words[1]) {
        int cell[3];
        box_cell(grid_box(&step->grid), (int64_t)~words[1], cell);
        const char *own =
            box_contains(step->grid.brick, cell) ? describe_failure(step, cell) : NULL;
        fail_together(STATUS_FAILED, "step %ld: %s", gas->world->clock.step + 1,
                      ranks_first_message(own, 0));
    }
    return (int)words[0];
}

static void mend(Gas *gas, int round) {
    const GasStep *step = &gas->step;
    halo_begin(gas->mark_halo, step->marks);
    halo_finish(gas->mark_halo, step->marks);
    Mending mending = {*step, round};
    int64_t count = 0;
    do {
        mending.list = device_reserve(&gas->mend_list, count, sizeof *mending.list);
        mending.capacity = gas->mend_list.bytes / (int64_t)sizeof *mending.list;
        device_fill(&step->report->listed, 0, 1, sizeof step->report->listed);
        gas_list_marked(gas_mark_words(&step->old.layout), &mending);
        count = device_read_integer(&step->report->listed);
    } while (count > mending.capacity);
    gas_mend(count, &mending);
}

void gas_advance(Gas *gas) {
    GasStep *step = &gas->step;
    step->dt = gas->world->clock.dt;
    for (int axis = 0; axis < 3; axis++) {
        step->courant[axis] = step->dt * step->old.law.inverse_spacing[axis];
    }
    gas->gauged_gamma = step->old.law.gamma;
    sweep_brick(gas);
    int rounds = 0;
    while (agree_report(gas) > rounds) {
        mend(gas, ++rounds);
    }
    if (rounds > 0) {
        device_fill(step->marks, 0, step->old.layout.size, 1);
        device_fill(step->report, 0, 1, sizeof *step->report);
    }
    const SpeciesField species = gas_species(gas);
    device_copy(species.spare, species.values, species.count * species.layout.size, sizeof(double));
    double *spent = step->old.values;
    step->old.values = step->next;
    step->next = spent;
}
