#include "physics/gas/cooling_input.h"

#include "core/device.h"
#include "core/memory.h"
#include "physics/gas/cooling_table.h"
#include "physics/gas/primordial.h"

#include <stdlib.h>

// Collisional ionisation equilibrium at solar metallicity (Schneider and Robertson 2018), in erg
// cm^3/s. It holds from 1e4 K.
static double cie_lambda(double temperature) {
    const double x = log10(temperature);
    if (x < 5.9) {
        return pow(10, -1.3 * (x - 5.25) * (x - 5.25) - 21.25);
    }
    return pow(10, x < 7.4 ? 0.7 * (x - 7.1) * (x - 7.1) - 22.8 : 0.45 * x - 26.065);
}

// Koyama and Inutsuka's fit for neutral gas has a term for Lyman alpha, and one for carbon. It
// holds up to where the two curves cross.
static const double hottest_neutral = 10328;

static double lyman_lambda(double temperature) {
    return 2e-19 * exp(-1.184e5 / (temperature + 1000));
}

static double ism_lambda(double temperature) {
    if (temperature > hottest_neutral) {
        return cie_lambda(temperature);
    }
    return lyman_lambda(temperature) + 2.8e-28 * sqrt(temperature) * exp(-92 / temperature);
}

static double primordial_ism_lambda(double temperature) {
    return temperature > hottest_neutral ? primordial_lambda(temperature)
                                         : lyman_lambda(temperature);
}

static const CurveNode *tabulate(double (*lambda)(double), bool ionises) {
    CurveNode *nodes = host_allocate(CURVE_NODES, sizeof *nodes);
    for (int node = 0; node < CURVE_NODES; node++) {
        const double here = curve_temperature(node);
        const double next = curve_temperature(node + 1);
        const double value = lambda(temperature_from_nominal(ionises, here));
        const double rise = lambda(temperature_from_nominal(ionises, next)) - value;
        nodes[node] = (CurveNode){value, rise / (next - here)};
    }
    const CurveNode *curve = device_allocate_copy(nodes, CURVE_NODES, sizeof *nodes);
    free(nodes);
    return curve;
}

static double natural_log(const Table *table, int64_t row, int column) {
    return M_LN10 * *table_entry(table, row, column);
}

// Of every `step`th row.
static TableAxis upload_axis(const Table *table, int column, int64_t step, int64_t count) {
    double *nodes = host_allocate(count, sizeof *nodes);
    for (int64_t i = 0; i < count; i++) {
        nodes[i] = natural_log(table, i * step, column);
    }
    TableAxis axis = {NULL, (int)count, nodes[0], nodes[count - 1],
                      (double)(count - 1) / (nodes[count - 1] - nodes[0])};
    bool even = true;
    for (int64_t i = 0; i < count; i++) {
        even = even && fabs((nodes[i] - axis.first) * axis.per_unit - (double)i) < 1e-9;
    }
    axis.nodes = even ? NULL : device_allocate_copy(nodes, count, sizeof *nodes);
    free(nodes);
    return axis;
}

static const TableNode *upload_nodes(const Table *table) {
    TableNode *nodes = host_allocate(table->rows, sizeof *nodes);
    for (int64_t row = 0; row < table->rows; row++) {
        nodes[row] =
            (TableNode){natural_log(table, row, LOG_COOLING), natural_log(table, row, LOG_HEATING)};
    }
    const TableNode *uploaded = device_allocate_copy(nodes, table->rows, sizeof *nodes);
    free(nodes);
    return uploaded;
}

static void read_table(Cooling *cooling, const Input *node) {
    int64_t length;
    Table table = cooling_table_read(node, &length);
    cooling->kind = COOLING_TABLE;
    cooling->coldest = pow(10, *table_entry(&table, 0, LOG_TEMPERATURE));
    cooling->log_density = upload_axis(&table, LOG_DENSITY, length, table.rows / length);
    cooling->log_temperature = upload_axis(&table, LOG_TEMPERATURE, 1, length);
    cooling->table = upload_nodes(&table);
    table_release(&table);
}

bool cooling_is_local(const Input *node) {
    return input_get(node, "metallicity") || input_get(node, "heating");
}

Cooling cooling_create(const Input *node, const Units *units, bool weight_given) {
    if (!input_is_map(node) && strcmp(input_text(node), "none") == 0) {
        return (Cooling){COOLING_NONE};
    }
    if (!units->given) {
        input_fail(node, "cooling needs the section `units`");
    }
    Cooling cooling = {.kind = COOLING_CURVE,
                       .hydrogen_per_density = units_hydrogen_per_density(units)};
    const Input *curve = input_is_map(node) ? input_get(node, "curve") : node;
    if (!curve == !input_get(node, "table")) {
        input_fail(node, "give one of `curve` and `table`");
    }
    if (curve && input_get(node, "columns")) {
        input_fail(input_get(node, "columns"), "are those of a `table`, and this is a curve");
    }
    if (!curve) {
        read_table(&cooling, input_get(node, "table"));
        // Gas that can cool this far recombines, whatever ionises it when it is warm.
        cooling.ionises = !weight_given && cooling.coldest <= 1e3;
    } else if (strcmp(input_text(curve), "cie") == 0) {
        cooling.curve = tabulate(cie_lambda, false);
        cooling.coldest = 1e4;
    } else {
        cooling.ionises = !weight_given;
        cooling.curve = tabulate(ism_lambda, cooling.ionises);
        cooling.coldest = curve_temperature(0);
        cooling.heating = 2e-26;
    }
    if (input_get(node, "metallicity")) {
        cooling.solar_metallicity = input_number_or(input_get(node, "solar_metallicity"), 0.02);
        cooling.primordial = tabulate(
            cooling.heating > 0 ? primordial_ism_lambda : primordial_lambda, cooling.ionises);
    }
    return cooling;
}

void cooling_release(Cooling *cooling) {
    device_release((void *)cooling->primordial);
    device_release((void *)cooling->curve);
    device_release((void *)cooling->log_density.nodes);
    device_release((void *)cooling->log_temperature.nodes);
    device_release((void *)cooling->table);
}
