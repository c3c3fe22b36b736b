#include "core/box_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void copy_cell(const BoxCopy *copy, const int cell[3]) {
    copy->to[layout_index(&copy->to_layout, cell)] =
        copy->from[layout_index(&copy->from_layout, cell)];
}
CELL_KERNEL(box_copy, BoxCopy, copy_cell)
