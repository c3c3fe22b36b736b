#include "input/readers/snapshot_file.h"

#include <math.h>

enum { LATEST_FORMAT = 1 };

static bool is_checkpoint(Hdf5Reader *reader) {
    return hdf5_has_attribute(reader, "/", "checkpoint_version");
}

bool snapshot_file_recognises(Hdf5Reader *reader) {
    return is_checkpoint(reader) || hdf5_has_attribute(reader, "/", "format_version");
}

static void check_format(Hdf5Reader *reader) {
    if (!snapshot_file_recognises(reader)) {
        hdf5_complain(reader, "it is not a starsilt snapshot");
    }
    if (is_checkpoint(reader)) {
        hdf5_complain(reader,
                      "it is a checkpoint, not a snapshot; continue from it with --restart");
    }
    int64_t version;
    hdf5_read_attribute(reader, "/", "format_version", HDF5_INTEGER, 1, &version);
    if (version < 1 || version > LATEST_FORMAT) {
        hdf5_complain(reader, "it has format version %lld, and this release reads up to %d",
                      (long long)version, LATEST_FORMAT);
    }
}

static double read_number(Hdf5Reader *reader, const char *name, double above) {
    double value;
    hdf5_read_attribute(reader, "/", name, HDF5_DOUBLE, 1, &value);
    if (!(value > above && isfinite(value))) {
        hdf5_complain(reader, "its attribute %s is %g", name, value);
    }
    return value;
}

Units snapshot_file_scale(Hdf5Reader *reader, const Units *run) {
    if (!hdf5_has_attribute(reader, "/", "length_unit")) {
        return (Units){false, 1, 1, 1};
    }
    const double length = read_number(reader, "length_unit", 0);
    const double mass = read_number(reader, "mass_unit", 0);
    const double time = read_number(reader, "time_unit", 0);
    if (!run->given) {
        hdf5_complain(reader,
                      "it has units and this run has none; to keep its numbers, add "
                      "units: {length: %.17g cm, mass: %.17g gram, time: %.17g s}",
                      length, mass, time);
    }
    return (Units){true, length / run->length, mass / run->mass, time / run->time};
}

SnapshotHeader snapshot_file_header(Hdf5Reader *reader, const Units *run) {
    check_format(reader);
    const double time = read_number(reader, "time", -INFINITY);
    return (SnapshotHeader){time, snapshot_file_scale(reader, run)};
}
