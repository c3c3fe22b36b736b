// Chooses how the gas's sweep is launched: the leanest copy of the kernel (gas_march.cuh) that has
// the step's features, the tallest patch of it that fits the card, and the planes for each block.
#include "gpu/gas_flat.cuh"
#include "gpu/gas_march.cuh"

#include <algorithm>

extern "C" {
#include "physics/gas/plain_kernels.h"
}

namespace {

template <int ROWS, int FEATURES> bool launch_sweep(const GasStep *step, Box box) {
    const auto kernel = gas_sweep<ROWS, FEATURES>;
    const size_t shared_bytes = sizeof(Shared<ROWS, FEATURES>);
    if (shared_bytes > gpu_properties().sharedMemPerBlockOptin) {
        return false;
    }
    GasSweep sweep = {*step, box, deal_patches(box, ROWS - 2, MAY_FOLD<FEATURES>)};
    sweep.scalars = scalars_of(step);
    const int64_t patches = sweep.patches.blocks;
    sweep.planes = choose_planes(patches, box_extent(box, 2), step->grid.tile[2],
                                 resident_blocks(kernel, WARP * ROWS, shared_bytes));
    launch("gas_sweep", kernel, patches * divide_up(box_extent(box, 2), sweep.planes), WARP * ROWS,
           sweep, shared_bytes);
    return true;
}

bool needs_sources(const GasStep *step) {
    return has_sources(step) || grid_has_boundary(&step->grid, BOUNDARY_OUTFLOW) ||
           grid_has_boundary(&step->grid, BOUNDARY_INFLOW);
}

bool has_walls_or_species(const GasStep *step) {
    return step->old.walled || step->old.species > 0;
}

// Each copy lists its patches from the tallest down: for an H100, an A100 and an L40. A card for
// which it lists none takes a more general copy.
template <int FEATURES, int... ROWS> bool launch_tallest(const GasStep *step, Box box) {
    static_assert(((sizeof(Shared<ROWS, FEATURES>) <= A100_SHARED_BYTES) || ...),
                  "an A100 has a patch of every copy");
    return (launch_sweep<ROWS, FEATURES>(step, box) || ...);
}

bool launch_with_species(const GasStep *step, Box box) {
    constexpr int SOURCES = WITH_SOURCES | WITH_SPECIES;
    const GravityKind gravity = gravity_kind(step);
    const bool mixed = std::any_of(step->mixtures, step->mixtures + step->old.species,
                                   [](uint32_t members) { return members != 0; });
    if (step->old.walled || mixed) {
        return gravity == NO_GRAVITY &&
               launch_tallest<WITH_ALL & ~WITH_GRAVITY, ROOMY_ROWS>(step, box);
    }
    if (!needs_sources(step)) {
        return (step->old.species == 1 &&
                launch_sweep<WIDE_ROWS, WITH_SPECIES | ONE_SPECIES>(step, box)) ||
               launch_tallest<WITH_SPECIES, WIDE_ROWS, ROOMY_ROWS, 8>(step, box);
    }
    switch (gravity) {
    case NO_GRAVITY:
        return (!has_sources(step) && step->old.species == 1 &&
                launch_sweep<WIDE_ROWS, WITH_OPEN_FACES | WITH_SPECIES | ONE_SPECIES>(step, box)) ||
               launch_tallest<SOURCES, WIDE_ROWS, ROOMY_ROWS>(step, box);
    case VERTICAL_GRAVITY:
        return launch_tallest<SOURCES | WITH_VERTICAL_GRAVITY, WIDE_ROWS, ROOMY_ROWS>(step, box);
    case MESH_GRAVITY:
        return launch_tallest<SOURCES | WITH_MESH_GRAVITY, ROOMY_ROWS>(step, box);
    default:
        return false;
    }
}

bool launch_specialised(const GasStep *step, Box box) {
    if (has_walls_or_species(step)) {
        return launch_with_species(step, box);
    }
    switch (gravity_kind(step)) {
    case NO_GRAVITY:
        if (!needs_sources(step) && step->old.eos.fixed_heat > 0 &&
            launch_sweep<WIDE_ROWS, ISOTHERMAL>(step, box)) {
            return true;
        }
        return needs_sources(step)
                   ? launch_tallest<WITH_SOURCES, WIDE_ROWS, ROOMY_ROWS, 9>(step, box)
                   : launch_tallest<0, WIDE_ROWS, 11>(step, box);
    case VERTICAL_GRAVITY:
        return launch_tallest<WITH_SOURCES | WITH_VERTICAL_GRAVITY, WIDE_ROWS, ROOMY_ROWS>(step,
                                                                                           box);
    case MESH_GRAVITY:
        return launch_tallest<WITH_SOURCES | WITH_MESH_GRAVITY, ROOMY_ROWS>(step, box);
    default:
        return false;
    }
}

static_assert(sizeof(Shared<11, 0>) <= L40_SHARED_BYTES &&
                  sizeof(Shared<9, WITH_SOURCES>) <= L40_SHARED_BYTES &&
                  sizeof(Shared<8, WITH_SPECIES>) <= L40_SHARED_BYTES &&
                  sizeof(Shared<8, WITH_SOURCES | WITH_GRAVITY>) <= L40_SHARED_BYTES &&
                  sizeof(Shared<7, WITH_ALL>) <= L40_SHARED_BYTES,
              "an L40 holds the patches that are listed for it");

// Four rows fit in the 64 KiB of the smallest cards.
bool launch_general(const GasStep *step, Box box) {
    return (!has_walls_or_species(step) &&
            launch_tallest<WITH_SOURCES | WITH_GRAVITY, ROOMY_ROWS, 8>(step, box)) ||
           launch_tallest<WITH_ALL, ROOMY_ROWS, 7, 4>(step, box);
}

bool launch_parabolic(const GasStep *step, Box box) {
    const bool bare = !needs_sources(step) && !has_walls_or_species(step);
    return (bare && launch_sweep<ROOMY_ROWS, PARABOLIC>(step, box)) ||
           launch_tallest<PARABOLIC | WITH_ALL, 8>(step, box);
}

} // namespace

// No patch of PPM fits a card with less shared memory than an A100, so that takes the plain
// driver.
void gas_sweep_gpu(const GasStep *step, Box box) {
    if (gas_flat_suits(step)) {
        gas_sweep_flat(step, box, needs_sources(step));
    } else if (step->parabolic) {
        if (!launch_parabolic(step, box)) {
            gas_sweep_plain(box, step);
        }
    } else if (!launch_specialised(step, box) && !launch_general(step, box)) {
        fail_alone("this GPU has too little shared memory for the gas");
    }
}
