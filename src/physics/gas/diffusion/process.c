#include "physics/gas/diffusion/process.h"

#include "mpi/ranks.h"
#include "physics/gas/diffusion/cell_kernels.h"
#include "physics/gas/diffusion/conduction_kernels.h"
#include "physics/gas/diffusion/resistivity_kernels.h"
#include "physics/gas/diffusion/viscosity_kernels.h"
#include "physics/gas/instance.h"

// A super-step whose heat fluxes need more rounds of limiting than this is taken in shorter ones.
enum { MOST_LIMITING_ROUNDS = 64 };

void process_agree(const DiffusionPass *pass, uint64_t found[FOUND_WORDS]) {
    ranks_maximum_from_device(found, pass->found, FOUND_WORDS);
    device_fill(pass->found, 0, FOUND_WORDS, sizeof *pass->found);
}

static Box brick_of(const DiffusionPass *pass) {
    return pass->view.grid.brick;
}

static Box with_layer_around(const DiffusionPass *pass) {
    return grid_widen(&pass->view.grid, brick_of(pass), 1);
}

// The cells whose lower faces and edges are all of the brick's.
static Box with_layer_above(const DiffusionPass *pass) {
    Box box = with_layer_around(pass);
    memcpy(box.lower, pass->view.grid.brick.lower, sizeof box.lower);
    return box;
}

static double agreed_error(const DiffusionPass *pass) {
    uint64_t found[FOUND_WORDS];
    process_agree(pass, found);
    return bits_to_double(found[FOUND_ERROR]);
}

// For heat_gained().
static void share_heat(DiffusionPass *pass) {
    exact_sums_clear(pass->heat_sums, HEAT_SUMS);
    diffusion_sum_heat(runs_count(&pass->runs), pass);
    double sums[HEAT_SUMS];
    ranks_total(pass->heat_sums, HEAT_SUMS, sums);
    const double net = sums[HEAT_POSITIVE] - sums[HEAT_NEGATIVE];
    pass->heat_kept = net > 0 ? net / sums[HEAT_POSITIVE] : 0;
    pass->heat_owed = net < 0 ? -net / sums[HEAT_NEGATIVE] : 0;
}

static void start_viscosity(const Process *process, DiffusionPass *pass) {
    viscosity_start(with_layer_around(pass), pass);
    halo_copy(process->like_stage->halo, pass->start);
    halo_copy(process->like_cells->halo, pass->heat);
    viscosity_weigh(with_layer_around(pass), pass);
    viscosity_bound_rate(brick_of(pass), pass);
}

static void stage_viscosity(const DiffusionPass *pass) {
    viscosity_stage(brick_of(pass), pass);
}

static double end_viscosity(const Process *process, DiffusionPass *pass) {
    halo_copy(process->like_stage->halo, pass->mean);
    viscosity_end(brick_of(pass), pass);
    return agreed_error(pass);
}

static void apply_viscosity(const Process *process, DiffusionPass *pass) {
    halo_copy(process->like_stage->halo, pass->now);
    viscosity_find_heat(brick_of(pass), pass);
    share_heat(pass);
    viscosity_apply(brick_of(pass), pass);
}

const ProcessMethod viscosity_method = {
    3, 3, start_viscosity, stage_viscosity, end_viscosity, apply_viscosity};

static void start_resistivity(const Process *process, DiffusionPass *pass) {
    device_copy(pass->start, pass->view.field.values, 3 * pass->layout.size, sizeof(double));
    resistivity_start(with_layer_around(pass), pass);
    halo_copy(process->like_cells->halo, pass->coefficient);
}

static void stage_resistivity(const DiffusionPass *pass) {
    resistivity_find_edges(with_layer_above(pass), pass);
    resistivity_stage(with_layer_above(pass), pass);
}

static double end_resistivity(const Process *process, DiffusionPass *pass) {
    halo_copy(process->like_stage->halo, pass->mean);
    resistivity_find_mean_edges(with_layer_above(pass), pass);
    resistivity_end(with_layer_above(pass), pass);
    return agreed_error(pass);
}

static void apply_resistivity(const Process *process, DiffusionPass *pass) {
    halo_copy(process->like_stage->halo, pass->now);
    resistivity_find_heat(brick_of(pass), pass);
    share_heat(pass);
    resistivity_apply_heat(brick_of(pass), pass);
    device_copy(pass->view.field.values, pass->now, 3 * pass->layout.size, sizeof(double));
    mhd_exchange(process->gas);
}

const ProcessMethod resistivity_method = {
    3, 3, start_resistivity, stage_resistivity, end_resistivity, apply_resistivity};

static void start_conduction(const Process *process, DiffusionPass *pass) {
    conduction_start(with_layer_around(pass), pass);
    halo_copy(process->like_stage->halo, pass->start);
    conduction_bound_rate(brick_of(pass), pass);
}

static void stage_conduction(const DiffusionPass *pass) {
    conduction_find_fluxes(with_layer_above(pass), pass);
    conduction_stage(brick_of(pass), pass);
}

static double end_conduction(const Process *process, DiffusionPass *pass) {
    conduction_find_fluxes(with_layer_above(pass), pass);
    for (int round = 0; round < MOST_LIMITING_ROUNDS; round++) {
        conduction_end(brick_of(pass), pass);
        uint64_t found[FOUND_WORDS];
        process_agree(pass, found);
        const double error = bits_to_double(found[FOUND_ERROR]);
        if (!found[FOUND_STRAYING] || !(error <= pass->most_error)) {
            return error;
        }
        halo_copy(process->like_stage->halo, pass->older);
        conduction_limit(with_layer_above(pass), pass);
    }
    return INFINITY;
}

static void apply_conduction(const Process *process, DiffusionPass *pass) {
    (void)process;
    conduction_apply(brick_of(pass), pass);
}

const ProcessMethod conduction_method = {
    1, 2, start_conduction, stage_conduction, end_conduction, apply_conduction};
