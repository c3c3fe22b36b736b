#include "physics/transport/transport_kernels.h"

#include "core/kernel.h"
#include "formula/cell_point.h"

// Less than this stays where it is. Near underflow a product can round up to more than the cell
// has.
KERNEL_FUNCTION double movable(double density) {
    return density > 1e-280 ? density : 0;
}

KERNEL_FUNCTION void sample_face(const FlowSampling *flow, const int cell[3]) {
    const int axis = flow->axis;
    FormulaPoint point = cell_point(&flow->grid, cell);
    point.position[axis] =
        grid_coordinate(&flow->grid, axis, grid_wrap(&flow->grid, axis, cell[axis]), -0.5);
    point.time = flow->time;
    flow->faces.values[axis][layout_index(&flow->faces.layout[axis], cell)] =
        formula_evaluate(&flow->formula, &point);
}
CELL_KERNEL(flow_sample, FlowSampling, sample_face)

// The cells a unit time that the flow carries out through a face, on the side `way` (-1 or 1).
// Nothing crosses a wall, and nothing enters by an outflow face.
KERNEL_FUNCTION double outward_rate(const Space *space, const FaceVelocities *faces,
                                    const int cell[3], int axis, int way, Boundary beyond) {
    if (beyond == BOUNDARY_REFLECTING) {
        return 0;
    }
    const Layout *layout = &faces->layout[axis];
    const int64_t place = layout_index(layout, cell) + (way > 0 ? layout->stride[axis] : 0);
    const double rate = way * faces->values[axis][place] * reciprocal(space->grid.spacing[axis]);
    return beyond == BOUNDARY_OUTFLOW && is_one_way(&space->grid, axis, way > 0) && rate < 0 ? 0
                                                                                             : rate;
}

KERNEL_FUNCTION void survey_cell(const FlowSurvey *survey, const int cell[3]) {
    const Space *space = &survey->space;
    const int64_t index = layout_index(&space->layout, cell);
    double gross = 0;
    double net = 0;
    UNROLL
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int way = face % 2 ? 1 : -1;
        if (grid_uses_axis(&space->grid, axis) && !solid_at(&space->solid, index)) {
            const double rate = outward_rate(space, &survey->faces, cell, axis, way,
                                             kind_beyond(space, cell, index, axis, way));
            gross += fabs(rate);
            net += rate;
        }
    }
    if (gross < INFINITY) {
        atomic_raise_magnitude(&survey->words[FLOW_RATE], 0.5 * (gross + fabs(net)));
    } else {
        atomic_raise(&survey->words[FLOW_FAULT], ~(uint64_t)grid_cell_number(&space->grid, cell));
    }
}
CELL_KERNEL(flow_survey, FlowSurvey, survey_cell)

// The density on the downwind face of a cell, by Koren's limiter: third order where the profile is
// smooth, between the two cells' values, and never above twice the cell's own.
KERNEL_FUNCTION double face_density(double upwind, double own, double downwind) {
    const double behind = own - upwind;
    const double ahead = downwind - own;
    const double rise =
        min_real(min_real(fabs(behind), fabs(ahead)), fabs(behind + 2 * ahead) * (1.0 / 6));
    return movable(same_sign(behind, ahead) ? own + copysign(rise, ahead) : own);
}

// What carries a species through one face: the share of a cell that leaves, and where the three
// cells of face_density() lie, from this cell. One with no density is replaced by the middle one.
typedef struct {
    double courant;
    int64_t offsets[3];
    bool open;
} FaceFlow;

KERNEL_FUNCTION FaceFlow face_flow(const TransportPass *pass, const int cell[3], int64_t index,
                                   int axis, int way) {
    const Space *space = &pass->space;
    FaceFlow flow = {0, {0, 0, 0}, false};
    if (!grid_uses_axis(&space->grid, axis)) {
        return flow;
    }
    const Boundary beyond = kind_beyond(space, cell, index, axis, way);
    flow.courant = pass->dt * outward_rate(space, &pass->faces, cell, axis, way, beyond);
    flow.open = beyond != BOUNDARY_PERIODIC;
    const int donor = flow.courant < 0 ? way : 0;
    const int upwind = flow.courant < 0 ? 2 * way : -way;
    const int downwind = flow.courant < 0 || !has_densities(beyond) ? 0 : way;
    const int64_t stride = space->layout.stride[axis];
    flow.offsets[0] =
        stride * (has_densities(kind_beyond(space, cell, index, axis, upwind)) ? upwind : donor);
    flow.offsets[1] = stride * donor;
    flow.offsets[2] = stride * downwind;
    return flow;
}

KERNEL_SUBROUTINE void tally_left(const TransportPass *pass, int which, double amount) {
    exact_sum_add(species_tally(pass->tallies, which, SPECIES_LEFT), amount);
}

KERNEL_FUNCTION void store_density(const TransportPass *pass, const int cell[3], int which,
                                   int64_t place, double density) {
    pass->to[place] = density;
    if (!density_is_in_range(density)) {
        atomic_raise(pass->overflow, overflow_claim(&pass->space.grid, cell, which));
    }
}

// A stage of Heun's method, which is the mean of the start and two forward steps.
KERNEL_FUNCTION void advect_cell(const TransportPass *pass, const int cell[3]) {
    const int64_t index = layout_index(&pass->space.layout, cell);
    const bool solid = solid_at(&pass->space.solid, index);
    FaceFlow flows[6];
    UNROLL
    for (int face = 0; face < 6; face++) {
        flows[face] = face_flow(pass, cell, index, face / 2, face % 2 ? 1 : -1);
    }
    for (int which = 0; which < pass->count; which++) {
        const int64_t place = which * pass->space.layout.size + index;
        const double *here = pass->from + place;
        double loss = 0;
        double left = 0;
        UNROLL
        for (int face = 0; face < 6; face++) {
            const FaceFlow *flow = &flows[face];
            if (flow->courant != 0 && !solid) {
                const double amount =
                    flow->courant * face_density(here[flow->offsets[0]], here[flow->offsets[1]],
                                                 here[flow->offsets[2]]);
                loss += amount;
                left += flow->open ? amount : 0;
            }
        }
        if (left != 0) {
            tally_left(pass, which, 0.5 * left);
        }
        store_density(pass, cell, which, place,
                      pass->averaged ? 0.5 * (pass->to[place] + (*here - loss)) : *here - loss);
    }
}
CELL_KERNEL(transport_advect, TransportPass, advect_cell)

// In a gas it is the fraction that diffuses, with the harmonic mean of the gas's densities on the
// face. That is below twice the smaller one, so a thin cell beside a dense one is not overdrawn.
KERNEL_FUNCTION void diffuse_cell(const TransportPass *pass, const int cell[3]) {
    const Space *space = &pass->space;
    const int64_t index = layout_index(&space->layout, cell);
    const bool solid = solid_at(&space->solid, index);
    const double *gas = solid ? NULL : pass->gas_density;
    const double own_volume = gas ? reciprocal(gas[index]) : 1;
    double conductances[6];
    double volumes[6];
    bool open[6];
    UNROLL
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int way = face % 2 ? 1 : -1;
        const Boundary beyond = grid_uses_axis(&space->grid, axis) && !solid
                                    ? kind_beyond(space, cell, index, axis, way)
                                    : BOUNDARY_REFLECTING;
        const double spacing = space->grid.spacing[axis];
        conductances[face] = has_densities(beyond) ? pass->dt * reciprocal(spacing * spacing) : 0;
        volumes[face] = 1;
        open[face] = beyond == BOUNDARY_INFLOW;
        if (gas && has_densities(beyond)) {
            volumes[face] = reciprocal(gas[index + way * space->layout.stride[axis]]);
            conductances[face] *= 2 * reciprocal(own_volume + volumes[face]);
        }
    }
    for (int which = 0; which < pass->count; which++) {
        const int64_t place = which * space->layout.size + index;
        const double *here = pass->from + place;
        const double diffusivity = pass->diffusivities[which];
        const double own = movable(*here) * own_volume;
        double loss = 0;
        double left = 0;
        UNROLL
        for (int face = 0; face < 6; face++) {
            if (conductances[face] != 0 && diffusivity != 0) {
                const double other = here[(face % 2 ? 1 : -1) * space->layout.stride[face / 2]];
                const double amount =
                    diffusivity * conductances[face] * (own - movable(other) * volumes[face]);
                loss += amount;
                left += open[face] ? amount : 0;
            }
        }
        if (left != 0) {
            tally_left(pass, which, left);
        }
        store_density(pass, cell, which, place, *here - loss);
    }
}
CELL_KERNEL(transport_diffuse, TransportPass, diffuse_cell)

KERNEL_FUNCTION void source_entry(const Sourcing *source, int64_t entry) {
    double *density = &source->densities[source->indices[entry]];
    const double before = *density;
    *density = source->holds ? source->values[entry] : before + source->dt * source->values[entry];
    if (!density_is_in_range(*density)) {
        int cell[3];
        box_cell(source->layout.box, source->indices[entry], cell);
        atomic_raise(source->overflow, overflow_claim(&source->grid, cell, source->species));
    }
    exact_sum_add(source->tally, *density - before);
}
ITEM_KERNEL(transport_source, Sourcing, source_entry)
