// The gas beyond inflow faces, where gas.inflow sets it apart from the initial state.
#include "domain/field_window.h"
#include "physics/gas/instance.h"

const Input *inflow_node(const Gas *gas, int variable) {
    const Input *own = gas_variable_node(input_get(gas->section, "inflow"), variable);
    return own ? own : gas_variable_node(gas->section, variable);
}

bool inflow_varies(const Gas *gas) {
    return input_formulas_use(input_get(gas->section, "inflow")) & FORMULA_USES_TIME;
}

void inflow_set(Gas *gas, InflowMoment moment) {
    gas->inflow_moment = moment;
    fields_fill_inflow(gas->world);
    if (gas->mhd.faces) {
        mhd_exchange(gas);
    }
}

// A jet that sets in during a step must limit that step. Every step sets these cells anew, so they
// are free to try out.
double inflow_foresee(Gas *gas, double rate) {
    const Clock *clock = &gas->world->clock;
    double fastest = 0;
    for (int halves = 0; halves <= 2; halves++) {
        const double ahead = 0.5 * halves * clock->cfl / max_real(fastest, rate);
        inflow_set(gas, (InflowMoment){clock->time + ahead});
        fastest = max_real(gas->fastest_inflow, fastest);
    }
    return fastest;
}
