// The CPU's driver, from the sides of a row's lower faces to their fluxes, and on to its edges.
#include "physics/gas/mhd/sweep_cpu.h"

KERNEL_FUNCTION void put_face(double *faces, int64_t i, MhdFace face) {
    gas_store(faces, PITCH, i, face.gas);
    UNROLL
    for (int t = 0; t < 2; t++) {
        faces[(FACE_HEAT + t) * PITCH + i] = face.heat.q[t];
        faces[(FACE_FLUX + t) * PITCH + i] = face.edge[t].flux;
        faces[(FACE_EXTRAPOLATED + t) * PITCH + i] = face.edge[t].extrapolated;
        faces[(FACE_FIELD + t) * PITCH + i] = face.field[t];
    }
    faces[FACE_LEAN * PITCH + i] = face.edge[0].lean;
}

typedef struct {
    const double *below;
    const double *above;
    double *faces;
    int first;
} FacePass;

// Takes again the faces that are flagged, and those on the box's boundary.
static void solve_unusual(const MhdBlock *block, FacePass pass, const int64_t *flagged, int axis,
                          const int row[3]) {
    const MhdStep *step = block->step;
    for (int i = pass.first; i <= block->end; i++) {
        const int face = axis == 0 ? row[0] + i - START : row[axis];
        if (flagged[i] || face_kind(step, axis, face)) {
            put_face(pass.faces, i,
                     solve_face(step, side_load(pass.below, PITCH, i),
                                side_load(pass.above, PITCH, i), axis, face_kind(step, axis, face),
                                false));
        }
    }
}

KERNEL_FUNCTION void solve_along(const MhdBlock *block, int axis, int j, int k) {
    const GasStep *step = &block->step->gas;
    const Eos eos = step->old.eos;
    const double courant = step->courant[axis];
    const FacePass pass = {upper_sides(block, axis, j - (axis == 1), k - (axis == 2)) - (axis == 0),
                           block->scratch->lower[axis].q, border_row(block, j, k)->faces[axis].q,
                           START - (axis != 0)};
    const int64_t end = block->end + 1;
    int64_t *flagged = block->scratch->unusual;
    int64_t any = 0;
    FOR_WHOLE_VECTORS(i, pass.first, end) {
        const MhdSide below = side_load(pass.below, PITCH, i);
        const MhdSide above = side_load(pass.above, PITCH, i);
        const Fan fan = open_fan(below, above, axis, &eos);
        put_face(pass.faces, i,
                 face_from_flux(hlld_flux(&fan, axis), fan.contact, below, above, axis, courant));
        flagged[i] = !suits_hlld(&fan, below, above) & (i < end);
        any |= flagged[i];
    }
    const int row[3] = {block->box.lower[0], j, k};
    const int last = axis == 0 ? block->box.upper[0] : row[axis];
    const bool at_boundary =
        !grid_is_periodic(&step->grid, axis) && (row[axis] == 0 || last == step->grid.cells[axis]);
    if (any || at_boundary) {
        solve_unusual(block, pass, flagged, axis, row);
    }
}

KERNEL_FUNCTION void solve_row(const MhdBlock *block, int axis, int j, int k) {
    axis == 0   ? solve_along(block, 0, j, k)
    : axis == 1 ? solve_along(block, 1, j, k)
                : solve_along(block, 2, j, k);
}
VECTOR_FUNCTION(mhd_solve_row, solve_row, (MhdBlock * block, int axis, int j, int k),
                (block, axis, j, k))

// The faces along `axis` that lie below a row's lower edges along `other`.
KERNEL_FUNCTION const double *faces_before(const MhdBlock *block, int axis, int other, int j,
                                           int k) {
    const int *reach = block->reach;
    return lower_faces(block, axis, j - (other == 1) * reach[1], k - (other == 2) * reach[2]) -
           (other == 0);
}

KERNEL_FUNCTION void find_edges(const MhdBlock *block, int pair, int j, int k) {
    const int low = pair / 2;
    const int high = pair == 0 ? 1 : 2;
    const int64_t low_part = place_across(low, high) * PITCH;
    const int64_t high_part = place_across(high, low) * PITCH;
    const double *faces[4] = {faces_before(block, low, high, j, k), lower_faces(block, low, j, k),
                              faces_before(block, high, low, j, k), lower_faces(block, high, j, k)};
    const int64_t uses_low = block->reach[low];
    const int64_t uses_high = block->reach[high];
    double *edges = border_row(block, j, k)->edges[pair];
    const int end = block->end + 1;
    FOR_WHOLE_VECTORS(i, START, end) {
        EdgePart parts[4];
        UNROLL
        for (int n = 0; n < 4; n++) {
            const double *part = faces[n] + (n < 2 ? low_part : high_part) + i;
            parts[n] = (EdgePart){part[FACE_FLUX * PITCH], part[FACE_EXTRAPOLATED * PITCH],
                                  faces[n][FACE_LEAN * PITCH + i]};
        }
        edges[i] = edge_flux(parts[0], parts[1], parts[2], parts[3], uses_low, uses_high);
    }
    const MhdStep *step = block->step;
    if ((pair != 1 && is_wall_face(step, 1, j)) || (pair != 0 && is_wall_face(step, 2, k))) {
        memset(edges, 0, sizeof(double[PITCH]));
    }
    if (low == 0) {
        edges[START] = is_wall_face(step, 0, block->box.lower[0]) ? 0 : edges[START];
        edges[end - 1] = is_wall_face(step, 0, block->box.upper[0]) ? 0 : edges[end - 1];
    }
}
VECTOR_FUNCTION(mhd_find_edges, find_edges, (MhdBlock * block, int pair, int j, int k),
                (block, pair, j, k))
