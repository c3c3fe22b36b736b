#include "solvers/multigrid/near_kernels.h"

#include "core/kernel.h"

#ifdef __cplusplus
enum { STRIP = 1 };
#else
enum { STRIP = CPU_STRIP };
#endif

// The cells in the strip that starts at `first`, in a row that ends at `end`.
KERNEL_FUNCTION int strip_length(int first, int end) {
    return STRIP > 1 ? (int)min_int(STRIP, end - first) : 1;
}

KERNEL_FUNCTION void add_strip(double sums[STRIP], int length, double weight, const double *values,
                               int64_t stride) {
    for (int i = 0; i < length; i++) {
        sums[i] = multiply_add(weight, values[i * stride], sums[i]);
    }
}

// Each tile's part is rounded to fixed point by itself, so the ranks do not change the total.
KERNEL_FUNCTION void sum_layers(const NearArgs *args, const int item[3]) {
    const NearFace *face = &args->faces[item[2] / args->terms];
    const FaceAxes axes = face->axes;
    const Box *brick = &args->grid.brick;
    const Sheet *sheet = &args->sheets[item[2]];
    const int cells = args->grid.cells[axes.normal];
    const int tile = args->grid.tile[axes.normal];
    const int lowest =
        (int)max_int(brick->lower[axes.normal], axes.side ? cells - sheet->depth : 0);
    const int end = (int)min_int(brick->upper[axes.normal], axes.side ? cells : sheet->depth);
    const int u = brick->lower[axes.u] + item[0] * STRIP;
    const int v = brick->lower[axes.v] + item[1];
    if (!face->reached || lowest >= end || u >= brick->upper[axes.u] || v >= brick->upper[axes.v]) {
        return;
    }
    const int length = strip_length(u, brick->upper[axes.u]);
    const Layout *layout = &args->layout;
    const int64_t along = layout->stride[axes.u];
    const int64_t inward = layout->stride[axes.normal];
    const double *source = args->source + (u - layout->box.lower[axes.u]) * along +
                           (v - layout->box.lower[axes.v]) * layout->stride[axes.v] +
                           (lowest - layout->box.lower[axes.normal]) * inward;
    const double *taps = args->taps + sheet->taps[2];
    int64_t totals[STRIP] = {0};
    for (int layer = lowest, edge = lowest - lowest % tile + tile; layer < end; edge += tile) {
        double sums[STRIP] = {0};
        for (const int stop = (int)min_int(edge, end); layer < stop; layer++) {
            add_strip(sums, length, taps[axes.side ? cells - 1 - layer : layer], source, along);
            source += inward;
        }
        for (int i = 0; i < length; i++) {
            totals[i] += (int64_t)(sums[i] * args->scale);
        }
    }
    int64_t *window = (int64_t *)args->sums + window_index(sheet, u, v);
    for (int i = 0; i < length; i++) {
        window[i] = totals[i];
    }
}
CELL_KERNEL(near_sum_normal, NearArgs, sum_layers)

KERNEL_FUNCTION void pack_sum(const NearMoves *args, int64_t item) {
    args->values[item] = args->sums[args->indices[item]];
}
ITEM_KERNEL(near_pack, NearMoves, pack_sum)

KERNEL_FUNCTION void add_sum(const NearMoves *args, int64_t item) {
    atomic_add(&args->sums[args->indices[item]], args->values[item]);
}
ITEM_KERNEL(near_add, NearMoves, add_sum)

KERNEL_FUNCTION void convert_sum(const NearArgs *args, int64_t item) {
    args->sums[item] = (double)(int64_t)double_to_bits(args->sums[item]);
}
ITEM_KERNEL(near_convert, NearArgs, convert_sum)

// 0 where this rank has no potential to find.
KERNEL_FUNCTION int patch_width(const NearFace *face) {
    return face->reached && face->patch.size > 0 ? box_extent(face->patch.box, face->axes.u) : 0;
}

// Where a row of the patch's width begins, among those blurred along u.
KERNEL_FUNCTION double *blurred_row(const NearArgs *args, const Sheet *sheet, int width, int v) {
    return args->rows + sheet->rows + (int64_t)(v - sheet->lower[1]) * width;
}

KERNEL_FUNCTION void blur_row(const NearArgs *args, const int item[3]) {
    const Sheet *sheet = &args->sheets[item[2]];
    const int v = sheet->lower[1] + item[1];
    const int width = patch_width(&args->faces[item[2] / args->terms]);
    const int first = item[0] * STRIP;
    if (v >= sheet->upper[1] || first >= width) {
        return;
    }
    const int length = strip_length(first, width);
    const double *values = args->sums + window_index(sheet, sheet->lower[0] + first, v);
    const double *taps = args->taps + sheet->taps[0];
    double sums[STRIP] = {0};
    for (int tap = 0, last = 2 * sheet->reach[0]; tap <= last; tap++) {
        add_strip(sums, length, taps[tap], values + tap, 1);
    }
    double *row = blurred_row(args, sheet, width, v) + first;
    for (int i = 0; i < length; i++) {
        row[i] = sums[i];
    }
}
CELL_KERNEL(near_blur_rows, NearArgs, blur_row)

KERNEL_FUNCTION void blur_columns(const NearArgs *args, const int item[3]) {
    const NearFace *face = &args->faces[item[2]];
    const FaceAxes axes = face->axes;
    const int width = patch_width(face);
    const int first = item[0] * STRIP;
    const int length = strip_length(first, width);
    const int v = face->patch.box.lower[axes.v] + item[1];
    if (first >= width || v >= face->patch.box.upper[axes.v]) {
        return;
    }
    double sums[STRIP] = {0};
    for (int term = 0; term < args->terms; term++) {
        const Sheet *sheet = &args->sheets[item[2] * args->terms + term];
        const int lowest = (int)max_int(v - sheet->reach[1], sheet->lower[1]);
        const int end = (int)min_int(v + sheet->reach[1] + 1, sheet->upper[1]);
        const double *taps = args->taps + sheet->taps[1] + (lowest - v + sheet->reach[1]);
        const double *rows = blurred_row(args, sheet, width, lowest) + first;
        for (int row = 0; row < end - lowest; row++, rows += width) {
            add_strip(sums, length, taps[row], rows, 1);
        }
    }
    double *potential = face->potential + item[1] * face->patch.stride[axes.v];
    for (int i = 0; i < length; i++) {
        potential[(first + i) * face->patch.stride[axes.u]] = sums[i] / args->scale;
    }
}
CELL_KERNEL(near_blur_columns, NearArgs, blur_columns)
