"""The fields that follow from the stored ones. All are in code units, with a pressure of B²/2."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cooling import cooling_time, metal_species, number_density, why_no_cooling
from .units import LENGTH, MAGNETIC, NUMBER, PRESSURE, SPEED, TIME, Numbers, Powers

if TYPE_CHECKING:
    from .snapshot import Snapshot

AXES = ("x", "y", "z")
VELOCITIES = ("velocity_x", "velocity_y", "velocity_z")
COMPONENTS = ("magnetic_x", "magnetic_y", "magnetic_z")
SHORT_NAMES = dict(zip(("vx", "vy", "vz"), VELOCITIES, strict=True))

Formula = Callable[..., Numbers]


class Derived(NamedTuple):
    """`formula` takes the snapshot, and then the values of the fields that it `needs`."""

    powers: Powers
    formula: Formula
    needs: tuple[str, ...]
    obstacle: str | None = None  # what else it needs, and the snapshot lacks


def square(*components: Numbers) -> Numbers:
    return np.asarray(sum(component**2 for component in components))


def radial_axes(snapshot: "Snapshot", cylindrical: bool) -> NDArray[np.bool_]:
    """Those along which a radius is measured: the ones in use, but for a cylinder's own."""
    across = np.array([not cylindrical or axis != snapshot.axis for axis in AXES])
    used = across & (np.array(snapshot.cells) > 1)
    return used if used.any() else across


def offsets(snapshot: "Snapshot", place: tuple[Numbers, ...], cylindrical: bool) -> list[Numbers]:
    """From the snapshot's center, or from its axis."""
    counted = radial_axes(snapshot, cylindrical)
    return [(place[i] - snapshot.center.d[i]) * counted[i] for i in range(3)]


def radius(cylindrical: bool) -> Formula:
    return lambda snapshot, *place: np.sqrt(square(*offsets(snapshot, place, cylindrical)))


def component(velocity: tuple[Numbers, ...], direction: list[Numbers]) -> Numbers:
    """0 where the direction vanishes, as at the center."""
    length = np.sqrt(square(*direction))
    along = sum(speed * step for speed, step in zip(velocity, direction, strict=True))
    return np.asarray(along / np.where(length > 0, length, 1))


def outward(cylindrical: bool) -> Formula:
    return lambda snapshot, *both: component(both[3:], offsets(snapshot, both[:3], cylindrical))


def azimuthal(snapshot: "Snapshot", *both: Numbers) -> Numbers:
    axis = np.eye(3)[AXES.index(snapshot.axis)]
    around = np.cross(axis, np.stack(offsets(snapshot, both[:3], True), axis=-1))
    return component(both[3:], list(np.moveaxis(around, -1, 0)))


MOTION = {
    "speed": Derived(SPEED, lambda _, *velocity: np.sqrt(square(*velocity)), VELOCITIES),
    "cylindrical_radius": Derived(LENGTH, radius(True), AXES),
    "radial_velocity": Derived(SPEED, outward(False), AXES + VELOCITIES),
    "cylindrical_radial_velocity": Derived(SPEED, outward(True), AXES + VELOCITIES),
    "azimuthal_velocity": Derived(SPEED, azimuthal, AXES + VELOCITIES),
    "r": Derived(LENGTH, lambda _, *place: np.sqrt(square(*place)), AXES),
}
MAGNETISM = {
    "magnetic_strength": Derived(MAGNETIC, lambda _, *field: np.sqrt(square(*field)), COMPONENTS),
    "magnetic_pressure": Derived(PRESSURE, lambda _, *field: square(*field) / 2, COMPONENTS),
    "plasma_beta": Derived(
        NUMBER, lambda _, *all: 2 * all[3] / square(*all[:3]), (*COMPONENTS, "pressure")
    ),
    "alfven_speed": Derived(
        SPEED, lambda _, *all: np.sqrt(square(*all[:3]) / all[3]), (*COMPONENTS, "density")
    ),
}


def thermal_fields(snapshot: "Snapshot") -> dict[str, Derived]:
    gamma = snapshot.gamma or 1.0
    # Only gas with another equation of state has its speed of sound stored.
    ideal = "sound_speed" not in snapshot.fields or "sound_speed" in snapshot.species
    return {
        "number_density": Derived(
            (-3, 0, 0, 0),
            number_density,
            ("density",),
            None if snapshot.units.scales else "a run with `units`",
        ),
        "entropy": Derived(
            (3 * gamma - 1, 1 - gamma, -2, 0),
            lambda _, density, pressure: pressure / density**gamma,
            ("density", "pressure"),
            None if ideal else "an ideal gas",
        ),
        "sound_speed": Derived(
            SPEED,
            lambda _, density, pressure: np.sqrt(gamma * pressure / density),
            ("density", "pressure"),
        ),
        "mach": Derived(NUMBER, lambda _, speed, sound: speed / sound, ("speed", "sound_speed")),
        "cooling_time": Derived(
            TIME,
            cooling_time,
            ("density", "pressure", "temperature", *metal_species(snapshot)),
            why_no_cooling(snapshot),
        ),
    }


def grid_definitions(snapshot: "Snapshot") -> dict[str, Derived]:
    """Those that suit the run's physics, whether or not the snapshot has what they need."""
    magnetised = snapshot.faces or set(COMPONENTS) & set(snapshot.fields)
    return (
        MOTION
        | {"radius": Derived(LENGTH, radius(False), AXES)}
        | thermal_fields(snapshot)
        | (MAGNETISM if magnetised else {})
    )
