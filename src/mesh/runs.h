// Cuts a box into runs of cells, for item kernels that carry something from cell to cell. A GPU's
// threads stand side by side in x and march in z, while the CPU's follow the rows.
#pragma once

#include "core/device.h"
#include "mesh/grid.h"

#ifdef __cplusplus
enum { RUN_AXIS = 2 };
#else
enum { RUN_AXIS = 0 };
#endif

enum { LONGEST_CPU_RUN = 1024 };

typedef struct {
    Box box;
    Box starts; // of the runs; along their axis it counts runs from 0
    int length;
} Runs;

static inline Runs runs_over(Box box) {
    // About as many runs as a large GPU has threads, but long enough to be worth their set-up.
    enum { WANTED_RUNS = 1 << 18, LONGEST = 64 };
    const int axis = device_is_gpu() ? 2 : 0;
    const int64_t even = min_int(box_volume(box) / WANTED_RUNS + 1, LONGEST);
    Runs runs = {box, box, device_is_gpu() ? (int)even : LONGEST_CPU_RUN};
    runs.starts.lower[axis] = 0;
    runs.starts.upper[axis] = (int)divide_up(box_extent(box, axis), runs.length);
    return runs;
}

static inline int64_t runs_count(const Runs *runs) {
    return box_volume(runs->starts);
}

// The distance in an array to a run's next cell, or 0 at its end. A GPU's thread prefetches that
// one, or it would wait for memory in every turn.
KERNEL_FUNCTION int64_t run_lead(const Layout *layout, const int cell[3], int end) {
    return cell[RUN_AXIS] + 1 < end ? layout->stride[RUN_AXIS] : 0;
}

// Sets the run's first cell, and returns the index along RUN_AXIS at which it ends.
KERNEL_FUNCTION int run_begin(const Runs *runs, int64_t item, int cell[3]) {
    box_cell(runs->starts, item, cell);
    cell[RUN_AXIS] = runs->box.lower[RUN_AXIS] + cell[RUN_AXIS] * runs->length;
    return (int)min_int(cell[RUN_AXIS] + runs->length, runs->box.upper[RUN_AXIS]);
}
