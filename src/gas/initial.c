// The gas's initial state, from the input's formulas.
#include "gas/instance.h"
#include "mpi/ranks.h"

static const Input *node_of(const Gas *gas, int variable) {
    if (variable == DENSITY) {
        return input_get(gas->section, "density");
    }
    if (variable < PRESSURE) {
        return input_item(input_get(gas->section, "velocity"), variable - VELOCITY);
    }
    const Input *pressure = input_get(gas->section, "pressure");
    return pressure ? pressure : input_get(gas->section, "temperature");
}

static void refuse(const Gas *gas, uint64_t code) {
    const Grid *grid = &gas->world->grid;
    const int fault = (int)(code % INITIAL_FAULTS);
    int cell[3];
    box_cell(numbering_with_ghosts(grid).box, (int64_t)(code / INITIAL_FAULTS), cell);
    const char *where = grid_describe_cell(grid, cell);
    const char *ghost = box_contains(grid_box(grid), cell) ? "" : ", beyond an inflow face";
    if (fault == HEAT_LOST_IN_ROUNDING) {
        input_fail(node_of(gas, PRESSURE),
                   "is lost in rounding beside the kinetic energy in %s%s; the Mach number must "
                   "be below about 1e7",
                   where, ghost);
    }
    input_fail(node_of(gas, fault), "is %s in %s%s",
               fault == DENSITY || fault == PRESSURE ? "not a positive, finite number"
                                                     : "not a finite number",
               where, ghost);
}

void gas_set_initial_state(Gas *gas) {
    enum { FAULT, FASTEST_INFLOW, WORDS };
    const GasStep *step = &gas->step;
    uint64_t *words = device_allocate_zeroed(WORDS, sizeof *words);
    GasStart start = {.field = step->old,
                      .spare = step->next,
                      .grid = step->grid,
                      .fastest_inflow = &words[FASTEST_INFLOW],
                      .fault = &words[FAULT]};
    for (int v = 0; v < GAS_VARIABLES; v++) {
        start.formulas.fields[v] = input_field(node_of(gas, v));
    }
    if (input_get(gas->section, "temperature")) {
        start.formulas.pressure_per_kelvin =
            step->old.law.gamma_less_one / step->kelvin_per_specific;
    }
    gas_initialise(step->old.layout.box, &start);

    uint64_t found[WORDS];
    device_download(found, words, WORDS, sizeof *words);
    device_release(words);
    ranks_maximum(found, WORDS);
    if (found[FAULT]) {
        refuse(gas, ~found[FAULT]);
    }
    gas->fastest_inflow = bits_to_double(found[FASTEST_INFLOW]);
}
