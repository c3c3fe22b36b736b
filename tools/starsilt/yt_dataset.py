"""Hands a snapshot to yt, which reads no particles from the file itself."""

from typing import Any

import numpy as np

from .derived import COMPONENTS
from .errors import Error
from .files import open_snapshot
from .particles import AXES, Particles
from .snapshot import Snapshot
from .yt_fields import add_gas_fields, unit_of

# yt's own kinds of field, whose place a particle set of the same name would take.
RESERVED = ("all", "nbody", "gas", "index", "stream", "deposit")
YT_COLUMNS = {"id": "index"}

Fields = dict[tuple[str, str], tuple[Any, str]]


def with_unit(dataset: Any) -> tuple[Any, str]:
    return dataset[()].astype(np.float64), unit_of(dataset.attrs["dimensions"].tolist())


def grid_fields(snapshot: Snapshot, file: Any) -> Fields:
    """Under the names that yt knows, and indexed [x, y, z]."""
    fields = {}
    for name in snapshot.fields:
        stored = f"species_{name}" if name in snapshot.species else name
        if stored in COMPONENTS:
            values, unit = file["gas"][name][()].astype(np.float64) * snapshot.units.gauss, "gauss"
            stored = f"magnetic_field_{name[-1]}"
        else:
            values, unit = with_unit(file["data/grid_0000000000"][stored])
        fields["stream", stored] = (np.ascontiguousarray(values.T), unit)
    return fields


def particle_fields(particles: Particles, file: Any) -> Fields:
    kind = f"{particles.name}_particles" if particles.name in RESERVED else particles.name
    fields = {}
    for column in particles.columns:
        values, unit = with_unit(file["particles"][particles.name][column])
        name = f"particle_{YT_COLUMNS.get(column, column)}"
        if values.ndim == 1:
            fields[kind, name] = (values, unit)
        else:
            for axis, component in zip(AXES, values.T, strict=True):
                fields[kind, f"{name}_{axis}"] = (component.copy(), unit)
    return fields


def add_other_components(dataset: Any, fields: Fields) -> None:
    """yt gives the gas no component of the magnetic field unless there is one along x."""

    def stored(field: Any, data: Any) -> Any:
        return data["stream", field.name[1]]

    for name in "magnetic_field_y", "magnetic_field_z":
        if ("stream", name) in fields:
            dataset.add_field(("gas", name), stored, "cell", units="gauss")


def make_dataset(snapshot: Snapshot) -> Any:
    try:
        import yt
    except ImportError:
        raise Error("to_yt needs yt, which is not installed: pip install yt") from None
    with open_snapshot(snapshot.path) as file:
        fields = grid_fields(snapshot, file)
        for particles in snapshot.particles.values():
            if len(particles):
                fields |= particle_fields(particles, file)
    if not fields:
        raise Error(f"{snapshot.path.name} has neither grid fields nor particles to give to yt")
    length, mass, time = snapshot.units.scales or (1.0, 1.0, 1.0)
    frame = {
        "length_unit": (length, "cm"),
        "mass_unit": (mass, "g"),
        "time_unit": (time, "s"),
        "velocity_unit": (length / time, "cm/s"),
        "magnetic_unit": (snapshot.units.gauss, "gauss"),
        "bbox": np.stack([snapshot.lower.d, snapshot.upper.d], axis=1),
        "sim_time": float(snapshot.time),
        "periodicity": snapshot.periodic,
        "dataset_name": snapshot.path.name,
    }
    if not snapshot.fields:
        return yt.load_particles(fields, **frame)
    dataset = yt.load_uniform_grid(fields, snapshot.cells, **frame)
    if ("stream", "magnetic_field_x") not in fields:
        add_other_components(dataset, fields)
    if snapshot.gamma is not None:
        dataset.gamma = snapshot.gamma  # yt's sound speed and Mach number would take 5/3
    add_gas_fields(dataset, snapshot, "stream")
    return dataset
