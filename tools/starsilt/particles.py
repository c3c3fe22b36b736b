"""One particle set of a snapshot."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from unyt import unyt_array

from .errors import unknown
from .files import read_dataset
from .units import Units

AXES = ("x", "y", "z")


class Particles:
    """Columns by name, in order of id, each read when it is asked for.

    Besides the stored `columns` there are x, y, z, vx, vy, vz, speed, and each vector's
    components, such as spin_z.
    """

    def __init__(self, path: Path, name: str, group: h5py.Group, units: Units) -> None:
        self.name = name
        self.columns: tuple[str, ...] = tuple(group)
        self._path = path
        self._units = units
        self._count = int(group.attrs["count"])
        self._short = {
            f"{prefix}{axis}": (column, index)
            for prefix, column in (("", "position"), ("v", "velocity"))
            for index, axis in enumerate(AXES)
        }
        self._components = self._short | {
            f"{column}_{axis}": (column, index)
            for column in self.columns
            if group[column].ndim == 2
            for index, axis in enumerate(AXES)
        }

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, column: object) -> bool:
        return column in (*self.columns, *self._components, "speed")

    def __getitem__(self, column: str) -> unyt_array:
        if column in self.columns:
            return read_dataset(self._path, f"particles/{self.name}/{column}", self._units)
        if column == "speed":
            return magnitude(self["velocity"])
        if column not in self:
            known = [*self.columns, *self._short, "speed"]
            raise unknown(f"the set {self.name!r}", "column", column, known)
        vector, index = self._components[column]
        return self[vector][:, index]

    def __repr__(self) -> str:
        return f"<Particles {self.name!r}: {len(self)} with {', '.join(self.columns)}>"


def magnitude(vectors: unyt_array) -> unyt_array:
    return unyt_array(np.linalg.norm(vectors.d, axis=-1), vectors.units)
