"""Opening a snapshot's file. None is kept open, so that a run may replace it."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import numpy as np
from unyt import unyt_array

from .errors import Error
from .units import Numbers, Powers, Units

PathName: TypeAlias = str | os.PathLike[str]
FORMAT_VERSION = 1


def as_path(name: PathName) -> Path:
    """Absolute, since files are read long after they are named."""
    return Path(name).expanduser().absolute()


def open_hdf5(path: Path) -> h5py.File:
    try:
        # A snapshot never changes once it is named, and cluster file systems may lack locks.
        return h5py.File(path, "r", locking=False)
    except OSError:
        # Where this process has the file open already, HDF5 wants the same choice of locks.
        return h5py.File(path, "r")


def open_snapshot(path: Path) -> h5py.File:
    if path.is_dir():
        raise Error(f"{path} is a folder; open it as a Run, or name one snapshot in it")
    try:
        file = open_hdf5(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is not a whole HDF5 file"
        raise Error(f"cannot read {path}: {cause}") from None
    version = file.attrs.get("format_version")
    if version == FORMAT_VERSION:
        return file
    with file:
        if "checkpoint_version" in file.attrs:
            raise Error(f"{path} is a checkpoint, not a snapshot")
        if version is None:
            raise Error(f"{path} is not a starsilt snapshot")
        raise Error(f"{path} has format {version}, which needs a newer release of this package")


def grid_datasets(file: h5py.File) -> dict[str, str]:
    """The paths of the grid fields by their names. Each module has a group of its own."""
    paths = {
        name: f"{group_name}/{name}"
        for group_name, group in file.items()
        if isinstance(group, h5py.Group) and group_name != "faces"
        for name, item in group.items()
        if isinstance(item, h5py.Dataset) and item.ndim == 3
    }
    return paths | ({"solid": "solid"} if "solid" in file else {})


def read_plain(path: Path, name: str, index: Any = ()) -> tuple[Numbers, Powers]:
    """Doubles in code units, and their dimensions."""
    with open_snapshot(path) as file:
        dataset = file[name]
        return np.asarray(dataset[index], float), tuple(dataset.attrs["dimensions"].tolist())


def read_dataset(path: Path, name: str, units: Units, index: Any = ()) -> unyt_array:
    """Whole numbers come as a plain array, which keeps every digit of an id."""
    with open_snapshot(path) as file:
        dataset = file[name]
        if dataset.dtype.kind == "i":
            return dataset[index]
        return units.attach(dataset[index], dataset.attrs["dimensions"].tolist())
