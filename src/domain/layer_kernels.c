#include "domain/layer_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void tally_cell(const LayerTally *layer, const int cell[3]) {
    exact_sum_add(layer->tally, layer->sign * layer->array[layout_index(&layer->layout, cell)]);
}
CELL_KERNEL(window_tally, LayerTally, tally_cell)
