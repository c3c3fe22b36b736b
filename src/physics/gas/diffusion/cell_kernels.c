#include "physics/gas/diffusion/cell_kernels.h"

#include "core/exact_batch.h"
#include "core/kernel.h"

KERNEL_FUNCTION FaceLink find_link(const DiffusionPass *pass, const int cell[3], int64_t index,
                                   int axis, int side) {
    const GasField *gas = &pass->view.gas;
    const int way = outward_sign(side);
    const Boundary kind = boundary_passed(&pass->view.grid, axis, cell[axis] + way);
    if (kind == BOUNDARY_REFLECTING) {
        return LINK_MIRROR;
    }
    if (!grid_uses_axis(&pass->view.grid, axis) ||
        (kind != BOUNDARY_PERIODIC && kind != BOUNDARY_INFLOW)) {
        return LINK_OPEN;
    }
    if (gas_is_solid(gas_density(gas, index + way * gas->layout.stride[axis]))) {
        return LINK_SOLID;
    }
    return kind == BOUNDARY_INFLOW ? LINK_INFLOW : LINK_GAS;
}

KERNEL_FUNCTION void link_cell(const DiffusionPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->view.gas.layout, cell);
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        inside = inside && side_beyond(&pass->view.grid, axis, cell[axis]) < 0;
    }
    int32_t links = NOT_GAS;
    if (inside && !gas_is_solid(gas_density(&pass->view.gas, index))) {
        links = 0;
        for (int face = 0; face < 6; face++) {
            links |= (int32_t)find_link(pass, cell, index, face / 2, face % 2) << LINK_BITS * face;
        }
    }
    pass->links[index] = links;
}
CELL_KERNEL(diffusion_link_cells, DiffusionPass, link_cell)

KERNEL_FUNCTION void sum_heat_run(const DiffusionPass *pass, int64_t item) {
    ExactBatch positive = {0};
    ExactBatch negative = {0};
    int cell[3];
    for (const int end = run_begin(&pass->runs, item, cell); cell[RUN_AXIS] < end;
         cell[RUN_AXIS]++) {
        const double heat = pass->heat[layout_index(&pass->view.gas.layout, cell)];
        exact_batch_add(&positive, &pass->heat_sums[HEAT_POSITIVE], max_real(heat, 0));
        exact_batch_add(&negative, &pass->heat_sums[HEAT_NEGATIVE], max_real(-heat, 0));
    }
    exact_batch_finish(&positive, &pass->heat_sums[HEAT_POSITIVE]);
    exact_batch_finish(&negative, &pass->heat_sums[HEAT_NEGATIVE]);
}
ITEM_KERNEL(diffusion_sum_heat, DiffusionPass, sum_heat_run)
