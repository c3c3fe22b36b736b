"""Totals over the volume, and fluxes through planes and spheres."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from unyt import unyt_array, unyt_quantity

from .derived import AXES, VELOCITIES
from .errors import Error, check_choice
from .reductions import Field, check_snapshot, grid_values, place_along, samples
from .snapshot import Snapshot, axis_index
from .units import SPEED, Amount, Numbers, number_in


def total(
    snapshot: Snapshot, value: Field, where: Field | None = None, *, of: str | None = None
) -> unyt_quantity:
    """As a sum of the history: the integral over the volume, or the sum over the set `of`."""
    check_snapshot(snapshot)
    values = samples(snapshot, value, of)
    region = np.ones(len(values)) if where is None else samples(snapshot, where, of).d
    terms = np.where((region == 0) | np.isnan(region), region, values.d)
    if of is not None:
        return unyt_quantity(terms.sum(), values.units)
    if "solid" in snapshot.fields:
        terms = terms[snapshot["solid"].d.ravel() == 0]
    return unyt_quantity(terms.sum(), values.units) * snapshot.cell_volume


def neighbours(snapshot: Snapshot, axis: int, places: Numbers) -> list[tuple[Numbers, Numbers]]:
    """The cells on each side of some places along an axis, and their weights."""
    cells = snapshot.cells[axis]
    depth = (places - snapshot.lower.d[axis]) / snapshot.spacing.d[axis] - 0.5
    below = np.floor(depth).astype(int)
    return [
        (index % cells if snapshot.periodic[axis] else np.clip(index, 0, cells - 1), weight)
        for index, weight in ((below, 1 - (depth - below)), (below + 1, depth - below))
    ]


def carried(
    snapshot: Snapshot, values: unyt_array, axis: int, index: tuple[slice | int, ...] = ()
) -> Numbers:
    """The flux of some values along an axis. It is 0 in solid cells."""
    fluxes = values.d * snapshot.read(VELOCITIES[axis], index).d
    if "solid" in snapshot.fields:
        fluxes[snapshot.read("solid", index).d != 0] = 0
    return np.asarray(fluxes)


def through_plane(snapshot: Snapshot, field: Field, axis: int, at: Amount | None) -> unyt_array:
    flow = 0.0
    for layer, weight in neighbours(snapshot, axis, np.array(place_along(snapshot, axis, at))):
        index = (slice(None),) * (2 - axis) + (int(layer),)
        values = grid_values(snapshot, field, index)
        flow += float(weight * carried(snapshot, values, axis, index).sum())
    return unyt_quantity(flow * np.delete(snapshot.spacing.d, axis).prod(), values.units)


def sphere_points(snapshot: Snapshot, radius: float) -> tuple[Numbers, Numbers]:
    """Normals as [axis, point], and their areas. In 2-D it is a ring, and in 1-D two planes."""
    used = np.array(snapshot.cells) > 1
    count = max(math.ceil(2 * math.pi * radius / snapshot.spacing.d[used].min()), 8)
    angles = np.pi * (np.arange(2 * count) + 0.5) / count
    if used.sum() == 3:
        heights, weights = np.polynomial.legendre.leggauss(count)
        rings = np.sqrt(1 - heights**2)[:, None]
        parts = np.broadcast_arrays(
            rings * np.cos(angles), rings * np.sin(angles), heights[:, None]
        )
        directions = np.reshape(parts, (3, -1))
        areas = np.repeat(weights, len(angles)) * radius**2 * np.pi / count
    elif used.sum() == 2:
        directions = np.array([np.cos(angles), np.sin(angles)])
        areas = np.full(len(angles), radius * np.pi / count)
    else:
        directions, areas = np.array([[-1.0, 1.0]]), np.ones(2)
    normals = np.zeros((3, len(areas)))
    normals[used] = directions
    return normals, areas * snapshot.spacing.d[~used].prod()


def through_sphere(snapshot: Snapshot, field: Field, at: Amount | None) -> unyt_array:
    radius = 0 if at is None else number_in(snapshot.lower.units, at)
    if radius <= 0 or max(snapshot.cells) == 1:
        raise Error("a sphere needs a positive radius, `at`, and a grid of more than one cell")
    center, lower, upper = snapshot.center.d, snapshot.lower.d, snapshot.upper.d
    room = np.where(
        snapshot.periodic, (upper - lower) / 2, np.minimum(center - lower, upper - center)
    )
    most = room[np.array(snapshot.cells) > 1].min()
    if radius > most * (1 + 1e-12):
        raise Error(
            f"a sphere of radius {at} does not fit in the box, which has room for "
            f"{max(most, 0):g} in code units about its center, {center.tolist()}"
        )
    normals, areas = sphere_points(snapshot, radius)
    sides = [neighbours(snapshot, i, center[i] + radius * normals[i]) for i in range(3)]
    values = grid_values(snapshot, field)
    flow = 0.0
    for axis in np.flatnonzero(normals.any(axis=1)).tolist():
        fluxes = carried(snapshot, values, axis)
        for (i, u), (j, v), (k, w) in itertools.product(*sides):
            flow += np.sum(fluxes[k, j, i] * u * v * w * normals[axis] * areas)
    return unyt_quantity(flow, values.units)


def flux(
    snapshot: Snapshot,
    field: Field,
    along: str,
    at: Amount | None = None,
    *,
    center: Sequence[Amount] | None = None,
) -> unyt_quantity:
    """The rate at which the gas carries `field`, an amount per volume, through a surface.

    That is the plane across x, y or z that lies `at` a place or, for "r", the sphere of that radius
    about `center`. The field times the velocity is interpolated linearly between the cells.
    """
    check_snapshot(snapshot)
    check_choice("along", along, (*AXES, "r"))
    snapshot = snapshot.about(center)
    if along == "r":
        flow = through_sphere(snapshot, field, at)
    else:
        flow = through_plane(snapshot, field, axis_index(along), at)
    return flow * snapshot.units.attach(1, np.add(SPEED, (2, 0, 0, 0)).tolist())
