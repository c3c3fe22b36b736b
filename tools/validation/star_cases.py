"""Stars: supernovae, winds and star formation."""

from collections.abc import Iterator

import numpy as np

from validation.blasts import SEDOV, WEAVER, sedov_density, shell_means, shock_radius
from validation.lab import INPUTS, Array, Error, Lab, Run, largest


def shock_radii(run: Run) -> Array:
    """In each snapshot after the first. The ambient density is 1, and so is a cell's width."""
    radius, later = run.radii(), run.series("gas/density")[1:]
    return np.array([shock_radius(*shell_means(radius, each - 1, 0.5)) for each in later])


def draw_growth(lab: Lab, run: Run, coefficient: float, power: float) -> Error:
    time, found = run.series("time")[1:], shock_radii(run)
    fine = np.linspace(0, time[-1], 200)
    lab.left.exact(fine, coefficient * fine**power)
    lab.left.measured(time, found)
    miss = found[-1] / (coefficient * time[-1] ** power) - 1
    return Error("the shock's last radius, relative", miss, 0.05)


def supernovae(lab: Lab) -> Iterator[Error]:
    run = lab.run(INPUTS / "supernova.yaml")
    yield draw_growth(lab, run, SEDOV * 1e6**0.2, 0.4)
    lab.left.name("A thermal event, with no cooling", "time", "the shock's radius in cells")
    fine, shock = np.linspace(0, 24, 1000), SEDOV * (1e6 * run.read("time") ** 2) ** 0.2
    lab.right.exact(fine, sedov_density(fine / shock))
    lab.right.measured(*shell_means(run.radii(), run.read("gas/density"), 0.5))
    lab.right.name("At the end", "radius in cells", "density", xlim=(0, 24))


def winds(lab: Lab) -> Iterator[Error]:
    run = lab.run(INPUTS / "wind.yaml")
    yield draw_growth(lab, run, WEAVER * 1e6**0.2, 0.6)
    lab.left.name("A steady wind, with no cooling", "time", "the shock's radius in cells")
    history = run.history
    gained = history["gas_kinetic"] + history["gas_thermal"] - history["gas_thermal"][0]
    lab.right.exact(history["time"], history["time"])
    lab.right.measured(history["time"], gained / 1e6, "kinetic and thermal")
    lab.right.measured(history["time"], history["gas_kinetic"] / 1e6, "kinetic")
    lab.right.name("The gas's energy", "time", "energy / power")
    yield Error("energy, relative", gained[-1] / (1e6 * history["time"][-1]) - 1, 1e-11)


def gas_left(time: Array) -> Array:
    """With time in the first t_ff / efficiency."""
    return np.asarray((1 + time / 2) ** -2)


def gas_left_in_steps(time: Array) -> Array:
    """The same by Euler's method, with a step from each time to the next."""
    left = [1.0]
    for step in np.diff(time):
        left.append(left[-1] - step * left[-1] ** 1.5)
    return np.array(left)


def star_formation(lab: Lab) -> Iterator[Error]:
    """A free step is longer than the history's interval, so each has a row."""
    for label, step, method, limit in (
        ("free step", "null", gas_left_in_steps, 1e-3),
        ("max_dt: 0.02", 0.02, gas_left, 5e-3),
    ):
        history = lab.run(INPUTS / "star_formation.yaml", f"time.max_dt={step}").history
        time, share = history["time"], history["stars_mass"] / history["gas_mass"][0]
        lab.left.measured(time, share, label)
        lab.right.measured(time, share - (1 - gas_left(time)), label)
        against = "the law"
        if method is gas_left_in_steps:
            against = "Euler's method"
            lab.right.exact(time, gas_left(time) - method(time), against, "--")
        miss = largest(share - (1 - method(time)))
        yield Error(f"{label}, largest share of the gas, against {against}", miss, limit)
    lab.left.exact(time, 1 - gas_left(time))
    lab.left.name("A uniform cloud", "time over the first t_ff / efficiency", "share in stars")
    lab.right.name("Its error", "time over the first t_ff / efficiency", "share in stars")
