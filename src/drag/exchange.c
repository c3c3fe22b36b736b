// One step of drag: the passes over grains and cells, and the messages between them.
#include "core/fixed_point.h"
#include "drag/grain_kernels.h"
#include "drag/instance.h"
#include "mpi/ranks.h"

static GrainPass pass_over(const Drag *drag, DraggedSet *dragged) {
    const ParticleSet *set = dragged->set;
    GrainPass pass = {.coupling = drag->cells.coupling,
                      .law = drag->law,
                      .dt = drag->world->clock.dt,
                      .view = particle_set_view(set),
                      .radius = particle_set_scalar(set, "radius"),
                      .maxima = drag->maxima};
    pass.k = device_reserve(&dragged->k, pass.view.slots, sizeof *pass.k);
    particle_set_vector(set, particle_set_kick_column(set), pass.acceleration);
    return pass;
}

static void for_all_grains(const Drag *drag, void (*kernel)(int64_t, const GrainPass *)) {
    for (int i = 0; i < drag->set_count; i++) {
        const GrainPass pass = pass_over(drag, &drag->sets[i]);
        kernel(pass.view.slots, &pass);
    }
}

// Sets every grain's k, and the scales at which no cell's sum can overflow.
static FixedScales measure(const Drag *drag) {
    const Grid *grid = &drag->world->grid;
    device_fill(drag->maxima, 0, MAXIMA, sizeof *drag->maxima);
    for (int i = 0; i < drag->set_count; i++) {
        const GrainPass pass = pass_over(drag, &drag->sets[i]);
        drag_measure_grains(pass.view.slots, &pass);
        drag_measure_tiles(box_volume(grid_tiles(grid)), &pass);
    }
    uint64_t maxima[MAXIMA];
    ranks_maximum_from_device(maxima, drag->maxima, MAXIMA);
    // Along an axis a cell has its own tile's grains, and at most half of those on either side.
    const double terms =
        ldexp((double)maxima[MOST_IN_TILE] * drag->set_count, grid_dimensions(grid));
    const double coupled = terms * bits_to_double(maxima[MOST_COUPLED]);
    const double speed = bits_to_double(maxima[MOST_SPEED]);
    // A gap to a target is at most twice `speed`, so heat_of_part() stays below 17 a speed^2.
    return (FixedScales){.push = fixed_point_scale(coupled * speed),
                         .share = fixed_point_scale(terms * bits_to_double(maxima[MOST_SHARE])),
                         .coupled = fixed_point_scale(coupled),
                         .heat = fixed_point_scale(17 * coupled * speed * speed)};
}

void drag_exchange(Drag *drag) {
    Coupling *coupling = &drag->cells.coupling;
    coupling->gas = gas_field(drag->gas);
    device_fill(coupling->words, 0, PLANES * coupling->layout.size, sizeof(CellWord));
    halo_copy(drag->halos[HALO_OF_GAS], coupling->gas.values);
    coupling->scales = measure(drag);
    for_all_grains(drag, drag_deposit_grains);
    halo_add(drag->halos[HALO_OF_SUMS], &coupling->words->whole);
    drag_solve_cells(cell_pass_items(&drag->cells), &drag->cells);
    halo_copy(drag->halos[HALO_OF_TARGETS], coupling_word(coupling, PLANE_TARGET, 0));
    for_all_grains(drag, drag_relax_grains);
    halo_add(drag->halos[HALO_OF_HEAT], &coupling_word(coupling, PLANE_GRAIN_HEAT, 0)->whole);
}

void drag_heat_gas(Drag *drag) {
    drag->cells.coupling.gas = gas_field(drag->gas);
    drag_heat_cells(cell_pass_items(&drag->cells), &drag->cells);
}
