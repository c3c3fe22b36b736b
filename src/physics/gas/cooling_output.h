// The cooling function as snapshots carry it, so that their readers can find a cell's cooling time.
#pragma once

#include "mesh/catalog.h"
#include "physics/gas/cooling.h"

// Adds the tables /cooling/, with the very nodes that the kernels interpolate. None without
// cooling.
void cooling_offer_tables(const Cooling *cooling, Catalog *catalog);
