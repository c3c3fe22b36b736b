"""The derived fields as yt's, in place of those for which it would guess gamma or a composition."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .derived import AXES, VELOCITIES, Derived, component, square, thermal_fields
from .snapshot import Snapshot
from .units import LENGTH, SPEED, Numbers, Powers, exponent_text

STORED = {"density": "code_density", "pressure": "code_pressure", "temperature": "K"}
# Each with the one of `directions` that it is the length of, or the velocity along.
RADII = {"radius": 0, "cylindrical_radius": 1}
RADIAL_VELOCITIES = {
    "radial_velocity": 0,
    "cylindrical_radial_velocity": 1,
    "azimuthal_velocity": 2,
}


def unit_of(powers: Powers) -> str:
    terms = zip(("code_length", "code_mass", "code_time", "K"), powers, strict=True)
    return (
        "*".join(f"{base}**({exponent_text(power)})" for base, power in terms if power)
        or "dimensionless"
    )


def computed(snapshot: Snapshot, definition: Derived) -> Callable[[Any, Any], Any]:
    def function(field: Any, data: Any) -> Any:
        needed = [data["gas", name].to(STORED[name]).d for name in definition.needs]
        with np.errstate(all="ignore"):  # solid cells hold zeros
            return data.ds.arr(definition.formula(snapshot, *needed), unit_of(definition.powers))

    return function


def copied(source: tuple[str, str]) -> Callable[[Any, Any], Any]:
    return lambda field, data: data[source].copy()


def directions(data: Any) -> list[Numbers]:
    """To each cell from the region's center and from its axis, and around that, as [axis, ...].

    yt's own cylindrical and radial fields are wrong in a periodic box that does not start at 0.
    """
    dataset = data.ds
    place = np.stack([data["index", axis].to("code_length").d for axis in AXES], axis=-1)
    offset = place - dataset.arr(data.get_field_parameter("center")).to("code_length").d
    width = dataset.domain_width.to("code_length").d
    offset -= np.array(dataset.periodicity) * width * np.round(offset / width)
    offset *= dataset.domain_dimensions > 1
    normal = np.asarray(data.get_field_parameter("normal"), float)
    normal = normal / np.linalg.norm(normal)
    around = np.cross(normal, offset)
    return [np.moveaxis(each, -1, 0) for each in (offset, np.cross(around, normal), around)]


def length_of(which: int) -> Callable[[Any, Any], Any]:
    return lambda field, data: data.ds.arr(np.sqrt(square(*directions(data)[which])), "code_length")


def velocity_along(which: int) -> Callable[[Any, Any], Any]:
    def function(field: Any, data: Any) -> Any:
        bulk = data.get_field_parameter("bulk_velocity")
        velocity = (data["gas", name] - mean for name, mean in zip(VELOCITIES, bulk, strict=True))
        plain = tuple(part.to("code_velocity").d for part in velocity)
        return data.ds.arr(component(plain, list(directions(data)[which])), "code_velocity")

    return function


def add_gas_fields(dataset: Any, snapshot: Snapshot, stored_kind: str) -> None:
    """`stored_kind` is yt's type for the fields in the file."""

    from yt.fields.derived_field import ValidateParameter

    def add(name: str, function: Callable[[Any, Any], Any], powers: Powers, *needs: str) -> None:
        dataset.add_field(
            ("gas", name),
            function,
            "cell",
            units=str(dataset.quan(1, unit_of(powers)).in_base(dataset.unit_system).units),
            validators=[ValidateParameter(parameter) for parameter in needs],
            force_override=True,
        )

    for name, definition in thermal_fields(snapshot).items():
        if name in snapshot.fields and name not in snapshot.species:
            add(name, copied((stored_kind, name)), definition.powers)
        elif name == "mach" and snapshot.can_derive(name):
            add(name, copied(("gas", "mach_number")), definition.powers)
        elif snapshot.can_derive(name):
            add(name, computed(snapshot, definition), definition.powers)
    for name, which in RADII.items():
        add(name, length_of(which), LENGTH, "center", "normal")
    for name, which in RADIAL_VELOCITIES.items():
        if snapshot.can_derive(name):
            add(name, velocity_along(which), SPEED, "center", "normal", "bulk_velocity")
