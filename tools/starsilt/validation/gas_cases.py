"""The gas: its scheme, cooling, driving and moving window, and its passive scalars."""

from collections.abc import Iterator

import numpy as np
from scipy.integrate import cumulative_trapezoid, solve_ivp

from .cooling_curves import ism_gain, kelvin_a_year, per_weight, times_weight
from .lab import EXAMPLES, INPUTS, Array, Error, Lab, largest, mean
from .riemann import exact_density

FINE = np.linspace(0, 1, 20001)


def sod_density(x: Array) -> Array:
    return exact_density((x - 0.5) / 0.2, (1, 0, 1), (0.125, 0, 0.1), 1.4)


def gas(lab: Lab) -> Iterator[Error]:
    sides = [12, 16, 24, 32]
    for scheme, order, limit in ("linear", 2, 7e-3), ("parabolic", 3, 3e-4):
        choice = f"gas.reconstruction={scheme}"
        tube = lab.run(EXAMPLES / "sod.yaml", "domain.cells=[100,1,1]", choice)
        x, density = tube.centres(), tube.read("gas/density")
        lab.left.measured(x, density, scheme)
        yield Error(f"{scheme}, Sod, mean density", mean(density - sod_density(x)), 6e-3)

        sizes = (f"domain.cells={[side] * 3}" for side in sides)
        waves = (lab.run(EXAMPLES / "sound_wave.yaml", size, choice) for size in sizes)
        errors = np.array([mean(np.diff(w.series("gas/density"), axis=0)) / 1e-6 for w in waves])
        lab.right.convergence(sides, errors, order, scheme)
        yield Error(f"{scheme}, sound on 32^3, mean over the amplitude", errors[-1], limit)
    lab.left.exact(FINE, sod_density(FINE))
    lab.left.name("Sod's shock tube, 100 cells", "x", "density")
    lab.right.name("Oblique sound wave, one period", "cells along a side", "mean error / amplitude")


def cooling_history(density: float, start: float, years: Array) -> Array:
    def slope(_: float, ratio: Array) -> float:
        return kelvin_a_year(ism_gain(density, max(times_weight(ratio[0], True), 1)))

    ratios = solve_ivp(slope, (0, years[-1]), [per_weight(start, True)], "LSODA", years, rtol=1e-9)
    return np.array([times_weight(ratio, True) for ratio in ratios.y[0]])


def cooling(lab: Lab) -> Iterator[Error]:
    run = lab.run(INPUTS / "cooling.yaml")
    years, parcels = run.series("time"), run.series("gas/temperature")
    fine, errors = np.linspace(0, years[-1], 2000), []
    for density, found in zip((0.1, 1, 10, 100), parcels.T, strict=True):
        lab.left.exact(fine / 1e6, cooling_history(density, found[0], fine))
        lab.left.measured(years / 1e6, found, f"n = {density}")
        errors.append(found / cooling_history(density, found[0], years) - 1)
        lab.right.measured(years / 1e6, 100 * errors[-1], f"n = {density}")
    lab.left.name("Cooling from 10⁶ K, a step for each dot", "Myr", "T in K", yscale="log")
    lab.right.name("Its error", "Myr", "% of T")
    yield Error("temperature, largest relative", largest(errors), 5e-3)


def species(lab: Lab) -> Iterator[Error]:
    # A parcel keeps its fraction, and the mass on its left identifies it.
    mass = cumulative_trapezoid(sod_density(FINE), FINE, initial=0)
    start = np.where(mass < 0.5, mass, 0.5 + (mass - 0.5) / 0.125)
    exact = 0.5 + 0.4 * np.sin(6 * np.pi * start)
    dye = "species.dye.fraction=0.5 + 0.4*sin(6*pi*x)"
    counts, errors = [100, 200, 400, 800], []
    for cells in counts:
        run = lab.run(EXAMPLES / "sod.yaml", f"domain.cells=[{cells},1,1]", dye)
        fraction = run.read("species/dye") / run.read("gas/density")
        errors.append(mean(fraction - np.interp(run.centres(), FINE, exact)))
        if cells == 100:
            lab.left.measured(run.centres(), fraction)
    lab.left.exact(FINE, exact)
    lab.left.name("A dye in Sod's tube, 100 cells", "x", "fraction", ylim=(0, 1.2))
    lab.right.convergence(counts, np.array(errors), 1, "starsilt")
    lab.right.name("Its error", "cells", "mean error")
    yield Error("fraction on 100 cells, mean", errors[0], 0.01)


def driving(lab: Lab) -> Iterator[Error]:
    stirred = lab.run(EXAMPLES / "turbulence.yaml", "domain.cells=[16,16,16]").history
    time = stirred["time"]
    energy = stirred["gas_kinetic"] + stirred["gas_thermal"] + stirred["gas_cooled"]
    lab.left.exact(time, 27 * time)
    lab.left.measured(time, energy - energy[0], "kinetic and radiated")
    lab.left.measured(time, stirred["gas_kinetic"], "kinetic")
    lab.left.name("Turbulence at Mach 3", "time", "energy gained")
    yield Error("energy gained, relative", abs((energy[-1] - energy[0]) / 27 / time[-1] - 1), 1e-11)

    kicks = np.diff(lab.run(INPUTS / "driving.yaml").series("gas/velocity_x"), axis=0)
    correlation = np.corrcoef(kicks.reshape(len(kicks), -1))
    lags = np.arange(16) / 5
    found = np.array([np.diagonal(correlation, lag).mean() for lag in range(16)])
    lab.right.exact(3 * FINE, np.exp(-3 * FINE))
    lab.right.measured(lags, found)
    lab.right.name("The force's memory", "lag / correlation_time", "correlation")
    yield Error("correlation, largest", largest(found - np.exp(-lags)), 0.04)


def window(lab: Lab) -> Iterator[Error]:
    run = lab.run(INPUTS / "window_shock.yaml")
    x, density = run.centres(), run.read("gas/density")
    shock = 0.5 + 3 * run.read("time")
    lab.left.exact([x[0], shock, shock, x[-1]], [3, 3, 1, 1])
    lab.left.measured(x, density)
    lab.left.name("speed: a Mach 3 shock after 30 boxes", "x", "density")
    place = run.read("lower")[0] + (density.mean() - 1) / 2
    yield Error("the shock's place, in cells", abs(place - shock) * len(x), 1)

    history = lab.run(INPUTS / "window_cloud.yaml").history
    time, centre = history["time"], history["window_offset"] + history["moment"] / history["mass"]
    lab.right.exact(time, 3.5 - 3 * np.cos(time))
    lab.right.measured(time, centre)
    lab.right.name("follow: a cloud in a harmonic well", "time", "centre of mass, in boxes")
    yield Error("the cloud's place, in boxes", largest(centre - 3.5 + 3 * np.cos(time)), 3e-4)
