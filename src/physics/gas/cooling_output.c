#include "physics/gas/cooling_output.h"

#include "core/device.h"
#include "core/memory.h"

#include <stdlib.h>

// Returns its values, to be filled with logarithms to base 10. With no rows it has one axis.
static double *add_table(Catalog *catalog, const char *name, int rows, int columns) {
    double *values = host_allocate(max_int(rows, 1) * columns, sizeof *values);
    catalog_add_table(catalog, (TableProduct){"cooling", name, rows, columns, values});
    return values;
}

static void offer_curve(const Cooling *cooling, Catalog *catalog) {
    CurveNode *nodes = host_allocate(CURVE_NODES, sizeof *nodes);
    device_download(nodes, cooling->curve, CURVE_NODES, sizeof *nodes);
    *add_table(catalog, "log_n", 0, 1) = 0;
    double *temperatures = add_table(catalog, "log_T", 0, CURVE_NODES);
    double *lambdas = add_table(catalog, "log_lambda", 1, CURVE_NODES);
    for (int node = 0; node < CURVE_NODES; node++) {
        temperatures[node] =
            log10(temperature_from_nominal(cooling->ionises, curve_temperature(node)));
        lambdas[node] = log10(nodes[node].value);
    }
    free(nodes);
}

static void offer_primordial(const Cooling *cooling, Catalog *catalog) {
    CurveNode *nodes = host_allocate(CURVE_NODES, sizeof *nodes);
    device_download(nodes, cooling->primordial, CURVE_NODES, sizeof *nodes);
    double *both = add_table(catalog, "primordial", 2, CURVE_NODES);
    for (int node = 0; node < CURVE_NODES; node++) {
        both[node] = log10(temperature_from_nominal(cooling->ionises, curve_temperature(node)));
        both[CURVE_NODES + node] = log10(max_real(nodes[node].value, 1e-99));
    }
    free(nodes);
}

static void offer_axis(const TableAxis *axis, const char *name, Catalog *catalog) {
    double *values = add_table(catalog, name, 0, axis->count);
    if (axis->nodes) {
        device_download(values, axis->nodes, axis->count, sizeof *values);
    }
    for (int i = 0; i < axis->count; i++) {
        values[i] = (axis->nodes ? values[i] : axis->first + i / axis->per_unit) / M_LN10;
    }
}

static void offer_table(const Cooling *cooling, Catalog *catalog) {
    offer_axis(&cooling->log_density, "log_n", catalog);
    offer_axis(&cooling->log_temperature, "log_T", catalog);
    const int rows = cooling->log_density.count;
    const int64_t count = (int64_t)rows * cooling->log_temperature.count;
    TableNode *nodes = host_allocate(count, sizeof *nodes);
    device_download(nodes, cooling->table, count, sizeof *nodes);
    double *lambdas = add_table(catalog, "log_lambda", rows, cooling->log_temperature.count);
    for (int64_t node = 0; node < count; node++) {
        lambdas[node] = nodes[node].cooling / M_LN10;
    }
    free(nodes);
}

void cooling_offer_tables(const Cooling *cooling, Catalog *catalog) {
    if (cooling->kind == COOLING_NONE) {
        return;
    }
    cooling->kind == COOLING_CURVE ? offer_curve(cooling, catalog) : offer_table(cooling, catalog);
    if (cooling->primordial) {
        offer_primordial(cooling, catalog);
        *add_table(catalog, "solar_metallicity", 0, 1) = cooling->solar_metallicity;
    }
    *add_table(catalog, "log_coldest", 0, 1) =
        log10(temperature_from_nominal(cooling->ionises, cooling->coldest));
}
