"""The names that a formula may use besides fields and columns: units, constants and the time."""

import math
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from unyt import unyt_array

from .formulas import Value, evaluate
from .units import (
    ENERGY,
    FORCE,
    HYDROGEN_MASS,
    LENGTH,
    MAGNETIC,
    MASS,
    NUMBER,
    PRESSURE,
    TIME,
    Powers,
    Units,
    in_cgs,
)

if TYPE_CHECKING:
    from .snapshot import Snapshot

YEAR = 3.15576e7  # s
GAUSS = 1 / math.sqrt(4 * math.pi)  # where the pressure is B²/2
GRAVITY = (3, -1, -2, 0)
# In cgs.
UNIT_NAMES: dict[Powers, dict[str, float]] = {
    LENGTH: {name: in_cgs(name) for name in ("nm", "um", "mm", "cm", "m", "km", "pc", "kpc", "Mpc")}
    | {"au": in_cgs("AU")},
    MASS: {"gram": 1, "kg": 1e3, "Msun": in_cgs("Msun"), "m_H": HYDROGEN_MASS},
    TIME: {"us": 1e-6, "ms": 1e-3, "s": 1, "minute": 60, "hour": 3600, "day": 86400}
    | {"yr": YEAR, "kyr": 1e3 * YEAR, "Myr": 1e6 * YEAR, "Gyr": 1e9 * YEAR},
    ENERGY: {"erg": 1, "J": 1e7, "eV": 1.602176634e-12},
    FORCE: {"N": 1e5},
    PRESSURE: {"Pa": 10, "bar": 1e6, "atm": 1.01325e6},
    MAGNETIC: {"uG": 1e-6 * GAUSS, "gauss": GAUSS, "tesla": 1e4 * GAUSS},
    (0, 0, 0, 1): {"K": 1},
    NUMBER: {"mol": 6.02214076e23},
    (2, 1, -2, -1): {"k_B": 1.380649e-16},
    GRAVITY: {"G": 6.6743e-8},
}
NUMBERS = {"pi": math.pi, "deg": math.pi / 180, "true": 1, "false": 0, "G": 1}


@cache
def built_in(units: Units) -> dict[str, Value]:
    names = {name: Value(np.float64(number)) for name, number in NUMBERS.items()}
    for powers, sizes in UNIT_NAMES.items() if units.scales else ():
        code_unit = np.prod(np.power(np.array(units.scales), powers[:3]))
        names |= {name: Value(size / code_unit, powers) for name, size in sizes.items()}
    return names


def formula_values(
    snapshot: "Snapshot",
    text: str,
    has: Callable[[str], bool],
    read: Callable[[str], Value],
    shape: tuple[int, ...],
) -> unyt_array:
    """Of a formula over the grid or a set, whose `read` also reports an unknown name.

    `has` says which names it stores. These come before the input's own, and derived ones after.
    """
    own: dict[str, Any] = {}
    for section in "constants", "define":
        own |= snapshot.settings.get(section) or {}

    @cache
    def look_up(name: str) -> Value:
        if name == "t":
            return Value(snapshot.time.d, TIME)
        if has(name) or name not in own | built_in(snapshot.units):
            return read(name)
        if name not in own:
            return built_in(snapshot.units)[name]
        numbers, powers = evaluate(own.pop(name), look_up)
        # A bare number may stand for any quantity in code units.
        return Value(numbers, powers if powers and any(powers) else None)

    numbers, powers = evaluate(text, look_up)
    return snapshot.units.attach(np.array(np.broadcast_to(numbers, shape)), powers or NUMBER)
