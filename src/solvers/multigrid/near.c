#include "solvers/multigrid/near.h"

#include "core/device.h"
#include "core/memory.h"
#include "mpi/ranks.h"
#include "mpi/route.h"
#include "solvers/multigrid/sheets.h"

#include <stdlib.h>

struct NearField {
    NearArgs args;
    SheetPlan plan;
    Sheet *sheets; // the plan's, on the device
    Route *route;
    // Counts of the sums that are added to other windows: those sent to other ranks, this rank's
    // own periodic and mirror images, and those received.
    int64_t sent;
    int64_t images;
    int64_t received;
    int64_t *values;
    int64_t *from; // indices into the sums, for those sent and the images
    int64_t *to;   // the same for all three kinds; for those sent, on the receiving rank
};

static void plan_moves(NearField *near, const Decomposition *decomposition) {
    const Grid *grid = &near->args.grid;
    SheetMoves moves = {0};
    int64_t *counts = host_allocate(ranks_count(), sizeof *counts);
    for (int rank = 0; rank < ranks_count(); rank++) {
        if (rank != ranks_self()) {
            sheets_list_moves(grid, &near->plan, decomposition_brick(decomposition, rank), &moves);
            counts[rank] = moves.count - near->sent;
            near->sent = moves.count;
        }
    }
    sheets_list_moves(grid, &near->plan, grid->brick, &moves);
    near->images = moves.count - near->sent;
    near->route = route_create();
    near->received = route_plan(near->route, counts);
    near->values = device_allocate(moves.count + near->received, sizeof *near->values);
    near->from = device_allocate_copy(moves.from, moves.count, sizeof *near->from);
    near->to = device_allocate(moves.count + near->received, sizeof *near->to);
    device_upload(near->to, moves.to, moves.count, sizeof *near->to);
    route_send(near->route, near->to + moves.count, near->to, sizeof *near->to);
    free(counts);
    free(moves.from);
    free(moves.to);
}

NearField *near_create(const Grid *grid, const Decomposition *decomposition, Layout source,
                       int terms) {
    NearField *near = host_allocate(1, sizeof *near);
    const SheetPlan plan = sheets_plan(grid, grid->brick, terms);
    double *taps = sheets_taps(grid, &plan);
    near->plan = plan;
    near->sheets = device_allocate_copy(plan.sheets, (int64_t)FACES * terms, sizeof(Sheet));
    near->args = (NearArgs){.grid = *grid,
                            .sheets = near->sheets,
                            .terms = terms,
                            .taps = device_allocate_copy(taps, plan.taps, sizeof *taps),
                            .layout = source,
                            .sums = device_allocate(plan.sums, sizeof(double)),
                            .rows = device_allocate(plan.rows, sizeof(double))};
    free(taps);
    plan_moves(near, decomposition);
    return near;
}

void near_destroy(NearField *near) {
    if (!near) {
        return;
    }
    device_release((double *)near->args.taps);
    device_release(near->args.sums);
    device_release(near->args.rows);
    device_release(near->sheets);
    device_release(near->values);
    device_release(near->from);
    device_release(near->to);
    route_destroy(near->route);
    free(near->plan.sheets);
    free(near);
}

// An upper bound: every sum in a window's margin is assumed to be moved there, at three words each.
int64_t near_memory_needed(const Grid *grid, int terms) {
    const SheetPlan plan = sheets_plan(grid, grid->brick, terms);
    int64_t margins = plan.sums;
    for (int face = 0; face < FACES; face++) {
        if (face_is_open(grid, face / 2, face % 2)) {
            margins -= terms * box_volume(face_patch(grid, grid->brick, face));
        }
    }
    free(plan.sheets);
    return (plan.sums + plan.rows + plan.taps + 3 * margins) * (int64_t)sizeof(double);
}

// The last term's window is the largest. It has no rows if the face is closed or out of reach.
static int max_rows(const NearField *near, int face) {
    const Sheet *last = &near->plan.sheets[(face + 1) * near->plan.terms - 1];
    return last->upper[1] - last->lower[1];
}

// Widens a kernel's box to one face's cells.
static void cover(Box *strips, int width, int rows) {
    strips->upper[0] =
        (int)max_int(strips->upper[0], divide_up(width, device_is_gpu() ? 1 : CPU_STRIP));
    strips->upper[1] = (int)max_int(strips->upper[1], rows);
}

static void fill_windows(const NearField *near) {
    int64_t *sums = (int64_t *)near->args.sums;
    const int64_t packed = near->sent + near->images;
    near_pack(packed, &(NearMoves){sums, near->from, near->values});
    if (near->sent + near->received > 0) {
        route_send(near->route, near->values + packed, near->values, sizeof *near->values);
    }
    near_add(near->images + near->received,
             &(NearMoves){sums, near->to + near->sent, near->values + near->sent});
    near_convert(near->plan.sums, &near->args);
}

void near_sum(NearField *near, const double *source, double scale,
              double *const potentials[FACES]) {
    NearArgs *args = &near->args;
    const Box brick = args->grid.brick;
    args->source = source;
    args->scale = scale;
    Box layers = {{0}, {0, 0, FACES * args->terms}};
    Box rows = layers;
    Box columns = {{0}, {0, 0, FACES}};
    for (int face = 0; face < FACES; face++) {
        const FaceAxes axes = face_axes(&args->grid, face);
        const Box patch = face_patch(&args->grid, brick, face);
        const bool reached = max_rows(near, face) > 0;
        args->faces[face] = (NearFace){reached, axes, box_layout(patch), potentials[face]};
        if (reached) {
            cover(&layers, box_extent(brick, axes.u), box_extent(brick, axes.v));
        }
        if (reached && box_volume(patch) > 0) {
            cover(&rows, box_extent(patch, axes.u), max_rows(near, face));
            cover(&columns, box_extent(patch, axes.u), box_extent(patch, axes.v));
        }
    }
    device_fill(args->sums, 0, near->plan.sums, sizeof(double));
    near_sum_normal(layers, args);
    fill_windows(near);
    near_blur_rows(rows, args);
    near_blur_columns(columns, args);
}
