"""A run's code units as unyt's, and the units in which plots show them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from unyt import Unit, UnitRegistry, dimensions, unyt_array, unyt_quantity
from unyt.exceptions import UnitParseError

from .errors import Error

Numbers: TypeAlias = NDArray[np.float64]
# A plain number, text such as "4 Myr", or a quantity.
Amount: TypeAlias = float | str | unyt_quantity
# The powers of length, mass, time and temperature.
Powers: TypeAlias = Sequence[float]

LENGTH = (1, 0, 0, 0)
MASS = (0, 1, 0, 0)
TIME = (0, 0, 1, 0)
NUMBER = (0, 0, 0, 0)
SPEED = (1, 0, -1, 0)
MOMENTUM = (1, 1, -1, 0)
FORCE = (1, 1, -2, 0)
ENERGY = (2, 1, -2, 0)
PRESSURE = (-1, 1, -2, 0)
MAGNETIC = (-0.5, 0.5, -1, 0)

HYDROGEN_MASS = 1.6735328e-24  # g

# unyt's own values differ from the program's, by 3e-6 for the Sun's mass.
REGISTRY = UnitRegistry()
REGISTRY.modify("pc", 3.0856775814913673e16)
REGISTRY.modify("AU", 1.495978707e11)
REGISTRY.modify("Msun", 1.988409870698051e30)

COMMON_UNITS = (
    ("nm", "um", "mm", "cm", "m", "km", "AU", "pc", "kpc", "Mpc"),
    ("g", "kg", "Msun"),
    ("us", "ms", "s", "min", "hr", "day", "yr", "kyr", "Myr", "Gyr"),
)
LEVEL, RAISED = "-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
MAGNETIC_DIMENSIONS = {dimensions.magnetic_field_cgs, dimensions.magnetic_field_mks}
BASE_DIMENSIONS = (dimensions.length, dimensions.mass, dimensions.time, dimensions.temperature)


@cache
def parse_unit(text: str) -> Unit:
    """Takes unyt's spelling, the input file's, and that of the plots' labels."""
    spelt = re.sub(f"[{RAISED}]+", r"^\g<0>", text).translate(str.maketrans(RAISED, LEVEL))
    spelt = re.sub(r"(?<=[\w)]) +(?=\w)", "*", spelt.strip()).replace("^", "**")
    try:
        return Unit(spelt, registry=REGISTRY)
    except UnitParseError:
        raise Error(f"{text!r} is not a unit, such as km/s or g/cm^3") from None


def convert(values: unyt_array, unit: Unit) -> unyt_array:
    if values.units.dimensions == unit.dimensions:
        return values.to(unit)
    if {values.units.dimensions, unit.dimensions} == MAGNETIC_DIMENSIONS:
        # unyt passes between cgs and SI only from a unit with a name.
        return values.to(parse_unit("G")).to(unit)
    if values.units.is_dimensionless or unit.is_dimensionless:
        raise Error(
            f"cannot convert {values.units} to {unit}: counts, sums of your own and all values of "
            "a run without `units` are plain numbers"
        )
    raise Error(f"cannot convert {values.units} to {unit}, which has other dimensions")


def number_in(unit: Unit, amount: Amount) -> float:
    """A plain number is taken to be in `unit` already."""
    if isinstance(amount, str):
        parts = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\*?(.*)", amount)
        # unyt would multiply the two numbers of "1 500 pc" or "3-5 Myr".
        if not parts or re.match(r"\s*(?!1/)[-+.\d]", parts[2]):
            raise Error(f"{amount!r} is not a number, or a number and a unit such as '4 Myr'")
        amount = float(parts[1])
        if parts[2]:
            amount = unyt_quantity(amount, parse_unit(re.sub("^/", "1/", parts[2])))
    number = float(convert(amount, unit) if isinstance(amount, unyt_array) else amount)
    if not math.isfinite(number):
        raise Error(f"{amount} is not a finite number")
    return number


@cache
def in_cgs(name: str) -> float:
    return float(unyt_quantity(1, parse_unit(name)).in_cgs())


def nearest_unit(names: tuple[str, ...], cgs: float) -> str:
    return min(names, key=lambda name: abs(math.log(in_cgs(name) / cgs)))


def exponent_text(power: float) -> str:
    """As a fraction, so that 2/3 keeps every digit."""
    return str(Fraction(power).limit_denominator(10**6))


def product(bases: Sequence[str], powers: Powers) -> Unit:
    terms = [
        f"({base})**({exponent_text(power)})"
        for base, power in zip(bases, powers, strict=True)
        if power
    ]
    return parse_unit("*".join(terms))


@dataclass(frozen=True)
class Units:
    """One code unit of length, mass and time in cm, g and s; None for a run without units."""

    scales: tuple[float, ...] | None = None

    def code(self, powers: Powers) -> Unit:
        if self.scales is None:
            return parse_unit("")
        bases = []
        for names, scale in zip(COMMON_UNITS, self.scales, strict=True):
            name = nearest_unit(names, scale)
            bases.append(f"{scale / in_cgs(name):.14g}*{name}")
        return product([*bases, "K"], powers)

    @property
    def gauss(self) -> float:
        """One code unit of magnetic field, whose pressure is B²/2 where that in gauss is B²/8π."""
        length, mass, time = self.scales or (1, 1, 1)
        return math.sqrt(4 * math.pi * mass / length) / time

    def attach(self, values: ArrayLike, powers: Powers) -> unyt_array:
        """Always in double precision: a galaxy's mass in grams overflows a single.

        A magnetic field is turned into gauss, since unyt converts no code unit to tesla.
        """
        numbers = np.asarray(values, dtype=np.float64)
        kind = unyt_array if numbers.ndim else unyt_quantity
        if self.scales and tuple(powers) == MAGNETIC:
            return kind(numbers * self.gauss, parse_unit("G"))
        return kind(numbers, self.code(powers))

    def usual(self, powers: Powers) -> Unit:
        """As in the program's images: units near the run's own, and densities in cgs or SI."""
        if self.scales is None:
            return parse_unit("")
        si = self.scales[:2] == (100, 1000)
        named: dict[Powers, str] = {
            PRESSURE: "Pa" if si else "erg/cm**3",
            ENERGY: "J" if si else "erg",
            FORCE: "N" if si else "dyn",
        }
        for base, names, scale in zip((LENGTH, MASS, TIME), COMMON_UNITS, self.scales, strict=True):
            named[base] = nearest_unit(names, scale)
        named[MAGNETIC] = "T" if si else "uG" if named[LENGTH].endswith("pc") else "G"
        if tuple(powers) in named:
            return parse_unit(named[tuple(powers)])
        length = "m" if si else "cm"
        counted = powers[0] < -1 and not powers[2]  # a number per area or volume
        if not powers[1] and not counted:
            kilometre = 1e5 if powers[2] else math.inf
            length = nearest_unit(COMMON_UNITS[0], min(self.scales[0], kilometre))
        return product([length, "kg" if si else "g", "s", "K"], powers)

    def shown(self, values: Any, unit: str | None = None) -> unyt_array:
        """`values` in `unit`, or else in the usual one."""
        values = values if isinstance(values, unyt_array) else self.attach(values, NUMBER)
        if unit is not None:
            return convert(values, parse_unit(str(unit)))
        if values.units.dimensions in MAGNETIC_DIMENSIONS and self.scales:
            return convert(values, self.usual(MAGNETIC))
        powers = values.units.dimensions.as_powers_dict()
        usual = self.usual([float(powers.get(base, 0)) for base in BASE_DIMENSIONS])
        return values.to(usual) if usual.dimensions == values.units.dimensions else values
