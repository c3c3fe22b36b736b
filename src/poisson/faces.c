#include "poisson/faces.h"

#include "core/device.h"
#include "core/fixed_point.h"
#include "core/ghosts.h"
#include "core/memory.h"
#include "mpi/ranks.h"

#include <stdlib.h>

Faces faces_create(const Grid *grid) {
    const Lattice lattice = lattice_over(grid);
    const int64_t nodes = lattice.nodes.size;
    double *green = lattice_green(&lattice, grid);
    const Faces faces = {{.lattice = lattice,
                          .green = device_allocate_copy(green, nodes, sizeof *green),
                          .shares = device_allocate(nodes, sizeof(int64_t)),
                          .strengths = device_allocate(nodes, sizeof(double)),
                          .potential = device_allocate(nodes, sizeof(double))},
                         host_allocate(nodes, sizeof(int64_t))};
    free(green);
    return faces;
}

void faces_release(Faces *faces) {
    device_release((double *)faces->args.green);
    device_release(faces->args.shares);
    device_release(faces->args.strengths);
    device_release(faces->args.potential);
    free(faces->host_shares);
}

void faces_apply(Faces *faces, const Level *level, double total) {
    FaceArgs *args = &faces->args;
    const Grid *grid = &level->grid;
    const Layout *nodes = &args->lattice.nodes;
    args->level = *level;
    args->scale = fixed_point_scale(total);
    device_fill(args->shares, 0, nodes->size, sizeof *args->shares);
    faces_share(grid_tiles(grid), args);
    ranks_sum_on_device(args->shares, faces->host_shares, nodes->size);
    faces_weigh(nodes->box, args);
    faces_sum(2 * (nodes_on_face(args, 0) + nodes_on_face(args, 1) + nodes_on_face(args, 2)), args);
    for (int face = 0; face < 6; face++) {
        args->axis = face / 2;
        args->side = face % 2;
        const int beyond =
            args->side ? grid->brick.upper[args->axis] : grid->brick.lower[args->axis] - 1;
        if (side_beyond(grid, args->axis, beyond) >= 0) {
            faces_fold(box_layers(grid->brick, args->axis, args->side, 1), args);
        }
    }
}
