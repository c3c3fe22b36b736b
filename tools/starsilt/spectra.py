"""Power spectra of grid fields."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from unyt import unyt_array

from .derived import COMPONENTS, VELOCITIES
from .errors import Error
from .reductions import Field, check_snapshot, grid_values
from .snapshot import Snapshot
from .units import LENGTH

VECTORS = {"velocity": VELOCITIES, "magnetic": COMPONENTS}


class Spectrum(NamedTuple):
    wavenumber: unyt_array
    power: unyt_array


def power_spectrum(snapshot: Snapshot, field: Field | Sequence[Field]) -> Spectrum:
    """The power per wavenumber k = 2π/λ, summed over shells. Its integral is the variance.

    A vector is "velocity", "magnetic" or a list of components. The shells are as wide as the
    longest wave's k. The box is taken to be periodic.
    """
    check_snapshot(snapshot)
    if isinstance(field, str) and field not in snapshot:
        field = VECTORS.get(field, field)
    components = [field] if isinstance(field, str) or not isinstance(field, Sequence) else field
    if not components or max(snapshot.cells) == 1:
        raise Error("a spectrum needs a field, and a grid of more than one cell")
    longest = (snapshot.upper.d - snapshot.lower.d)[np.array(snapshot.cells) > 1].max()
    (nx, ny, nz), (dx, dy, dz) = snapshot.cells, snapshot.spacing.d / longest
    along_z, along_y, along_x = np.ix_(
        np.fft.fftfreq(nz, dz), np.fft.fftfreq(ny, dy), np.fft.rfftfreq(nx, dx)
    )
    shells = np.floor(np.sqrt(along_x**2 + along_y**2 + along_z**2) + 0.5 + 1e-9).astype(int)
    # The transform of a real field leaves out the mirror images of these modes.
    copies = np.where(2 * np.arange(nx // 2 + 1) % nx == 0, 1, 2)
    power = np.zeros(shells.max() + 1)
    unit: Any = None
    for component in components:
        values = grid_values(snapshot, component)
        unit = values.units if unit is None else unit
        if values.units.dimensions != unit.dimensions:
            raise Error("the components of a spectrum must have the same dimensions")
        if not np.isfinite(values.d).all():
            raise Error("a spectrum needs a finite value in every cell, and so no solid cells")
        modes = np.fft.rfftn(values.to(unit).d, norm="forward")
        power += np.bincount(shells.ravel(), (copies * abs(modes) ** 2).ravel())
    width = 2 * np.pi / longest
    wavenumber = snapshot.units.attach(width * np.arange(1, len(power)), (-1, 0, 0, 0))
    return Spectrum(
        wavenumber, unyt_array(power[1:] / width, unit**2 * snapshot.units.code(LENGTH))
    )
