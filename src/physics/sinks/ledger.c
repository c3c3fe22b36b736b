// The energy that accretion removes: that of the gas which sinks take, less what they gain.
//
// Over a step, the mesh's potential energy changes by the change of each cell's mass times the mean
// of the old and the new potential. So the *transfers* of mass are listed, and weighed in both.
//
// On the mesh a particle also lies in its own potential. That exerts no force, but changes with its
// place in a cell by more than all the energy of a cloud around it. It is left out of the sinks'
// column `potential`, and so of the history.
#include "core/memory.h"
#include "physics/sinks/instance.h"
#include "solvers/multigrid/green.h"

#include <stdlib.h>

// From the Green's function of an endless grid.
NearPotential ledger_near_potential(const World *world) {
    Grid open = world->grid;
    for (int face = 0; face < 6; face++) {
        open.boundary[face / 2][face % 2] = BOUNDARY_OUTFLOW;
    }
    const double source = 4 * PI * world->traits.gravity_constant / grid_cell_volume(&open);
    NearPotential near;
    for (int corner = 0; corner < CORNERS; corner++) {
        double sum = green_constant(&open);
        for (int term = green_term_count(&open) - 1; term >= 0; term--) {
            const GreenTerm at = green_term(&open, term);
            double product = at.weight;
            for (int axis = 0; axis < 3; axis++) {
                product *= heat_at(&(HeatKernel){&open, axis, at.time}, corner >> axis & 1);
            }
            sum += product;
        }
        near.at[corner] = source * sum;
    }
    return near;
}

// Lists the parts of a sink's cloud that lie in this rank's brick, and returns their number.
static int list_cloud(const Grid *grid, const Sink *sink, double sign, MassTransfer *transfers) {
    const SinkPlace *place = &sink->place;
    const Cloud cloud = cloud_at(grid, place->cell, place->offset);
    int count = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        MassTransfer part = {.of_sink = true};
        part.mass = sign * sink->mass * corner_weight(&cloud, corner, part.cell);
        for (int axis = 0; axis < 3; axis++) {
            part.cell[axis] = grid_wrap(grid, axis, part.cell[axis]);
            part.momentum[axis] = part.mass * sink->velocity[axis];
            part.position[axis] =
                grid_coordinate(grid, axis, place->cell[axis], place->offset[axis]);
        }
        if (box_contains(grid->brick, part.cell)) {
            transfers[count++] = part;
        }
    }
    return count;
}

void ledger_enter(Sinks *sinks, const Roster *roster, double sign) {
    MassTransfer *parts = host_resize(NULL, CORNERS * roster->count, sizeof *parts);
    int64_t count = 0;
    double energy = 0;
    for (const Sink *sink = roster->sinks; sink < roster->sinks + roster->count; sink++) {
        count += list_cloud(&roster->grid, sink, sign, &parts[count]);
        const double own = sink->mass * own_potential(&sinks->near, &roster->grid, &sink->place);
        energy += 0.5 * sink->mass * (dot_product(sink->velocity, sink->velocity) - own);
    }
    sinks->tallies[ACCRETED_ENERGY] -= sign * energy;
    const int64_t before = sinks->transfer_count;
    MassTransfer *all = device_extend(&sinks->transfers, before, before + count, sizeof *all);
    if (count > 0) {
        device_upload(all + before, parts, count, sizeof *all);
    }
    sinks->transfer_count += count;
    free(parts);
}

void ledger_weigh_transfers(Sinks *sinks, bool closing) {
    const World *world = sinks->world;
    const Weighing weighing = {.grid = world->grid,
                               .transfers = sinks->transfers.memory,
                               .potential = gravity_mesh_potential(sinks->gravity),
                               .closing = closing,
                               .dt = world->clock.dt,
                               .time = world->clock.time + world->clock.dt,
                               .external = gravity_external(sinks->gravity),
                               .external_on_cells = gas_acceleration(sinks->gas),
                               .lost = &sinks->sums[0]};
    ledger_weigh(sinks->transfer_count, &weighing);
    if (closing) {
        sinks->transfer_count = 0;
    }
}

void ledger_mend_potentials(const Sinks *sinks) {
    if (gravity_between_particles(sinks->gravity) == BETWEEN_ON_MESH) {
        const OwnPotentials args = {gravity_mesh_grid(sinks->gravity), sinks->near,
                                    particle_set_view(sinks->set),
                                    particle_set_scalar(sinks->set, "potential")};
        ledger_drop_own_potential(args.view.slots, &args);
    }
}
