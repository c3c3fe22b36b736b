"""Derived fields, formulas, profiles, spectra and fluxes in Python and in yt."""

import json
import pickle
import re
import shutil
from importlib.metadata import EntryPoint

import h5py
import matplotlib.pyplot as plt
import numpy as np
import pytest
from harness import ROOT, cell_centres
from scenes import MYR, PARSEC, SOLAR_MASS

pytest.importorskip("unyt")

import starsilt as package
from starsilt import Error, Snapshot
from starsilt.validation.cooling_curves import BOLTZMANN, cie, ism_gain

plt.switch_backend("agg")

HYDROGEN = 1.6735328e-24
UNITS = {"length": "pc", "mass": "Msun", "time": "Myr"}
PHASES = {
    "units": UNITS,
    "domain": {"cells": [40, 3, 2], "lower": [0, -1, 0], "upper": [1, 2, 1]},
    "time": {"steps": 0},
    "gas": {
        "gamma": 1.4,
        "density": "1.4*m_H/cm^3 * 10^y",
        "velocity": ["3 km/s", 0, "4 km/s"],
        "temperature": "10^(1 + 7*x)",
        "mean_molecular_weight": 0.8,
        "cooling": "cie",
    },
}


def assert_close(found, expected, rtol=1e-12):
    found = np.asarray(found)
    np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), rtol=rtol)


@pytest.fixture(scope="module")
def phases(starsilt):
    return starsilt(json.dumps(PHASES))


def phases_in_cgs(run):
    x, y, _ = cell_centres(run.snapshot())
    n, temperature = 10**y, 10 ** (1 + 7 * x)
    density = 1.4 * HYDROGEN * n
    pressure = density * BOLTZMANN * temperature / (0.8 * HYDROGEN)
    sound = np.sqrt(1.4 * pressure / density)
    cooling_time = pressure / 0.4 / (n**2 * np.vectorize(cie)(temperature))
    return {
        "number_density": (n, "cm**-3", 1e-12),
        "entropy": (pressure / density**1.4, "erg*cm**(6/5)/g**(7/5)", 1e-9),
        "sound_speed": (sound, "cm/s", 1e-12),
        "mach": (5e5 / sound, "dimensionless", 1e-12),
        "cooling_time": (np.where(temperature > 1e4, cooling_time, np.inf), "s", 1e-4),
    }


def test_the_thermal_fields(phases):
    snapshot = Snapshot(phases.snapshots[0])
    for name, (expected, unit, rtol) in phases_in_cgs(phases).items():
        assert name in snapshot.derived
        assert_close(snapshot[name].to(unit), expected, rtol)
        assert_close(
            snapshot.units.shown(snapshot.read(name, (1, 2, 30))).in_cgs(),
            np.broadcast_to(expected, (2, 3, 40))[1, 2, 30],
            rtol,
        )


def test_a_snapshot_in_use_can_go_to_another_process(phases):
    snapshot = Snapshot(phases.snapshots[0])
    mach = snapshot["mach"]
    assert np.array_equal(pickle.loads(pickle.dumps(snapshot))["mach"], mach)


@pytest.mark.parametrize(
    ("name", "unit"), [("number_density", "cm⁻³"), ("entropy", "cm^(16/5)/(g^(2/5) s²)")]
)
def test_a_plot_takes_the_unit_of_its_own_label(phases, name, unit):
    for given in None, unit:
        figure = package.plot_profile(Snapshot(phases.snapshots[0]), name, "R", unit=given)
        assert figure.axes[0].get_ylabel() == f"{name} ({unit})"
        plt.close(figure)


@pytest.fixture(scope="module")
def loaders():
    """`yt.load` as it is once the package is installed, and `to_yt`."""
    yt = pytest.importorskip("yt")
    tomllib = pytest.importorskip("tomllib")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    EntryPoint("", project["entry-points"]["yt.frontends"]["starsilt"], "").load()
    return yt.load, lambda path: Snapshot(path).to_yt()


def test_yt_has_the_same_fields(phases, loaders):
    x, y, z = cell_centres(phases.snapshot())
    x, y, z = x - 0.5, y - 0.5, z - 0.5
    radius = np.sqrt(x**2 + y**2 + z**2)
    expected = phases_in_cgs(phases) | {
        "radius": (radius * PARSEC, "cm", 1e-12),
        "cylindrical_radius": (np.hypot(x, y) * PARSEC, "cm", 1e-12),
        "radial_velocity": ((3 * x + 4 * z) / radius, "km/s", 1e-11),
        "cylindrical_radial_velocity": (3 * x / np.hypot(x, y), "km/s", 1e-11),
    }
    for load in loaders:
        dataset = load(phases.snapshots[0])
        grid = dataset.covering_grid(0, dataset.domain_left_edge, dataset.domain_dimensions)
        grid.set_field_parameter("center", dataset.domain_center)
        for name, (values, unit, rtol) in expected.items():
            assert_close(grid["gas", name].to(unit).d.T, values, rtol)
        disc = dataset.disk([0.5, 0.5, 0.5], [2, 0, 0], 9, 9)
        disc.set_field_parameter("bulk_velocity", dataset.arr([0, -1, 4], "km/s"))
        turning = disc["gas", "azimuthal_velocity"].to("km/s").d
        assert_close([turning.min(), turning.max()], [-1, 1])


def test_a_stored_speed_of_sound_comes_first(phases, loaders, tmp_path):
    path = shutil.copy(phases.snapshots[0], tmp_path)
    with h5py.File(path, "r+") as file:
        file.copy("gas/velocity_x", "gas/sound_speed")
        file.copy("field_types/velocity_x", "field_types/sound_speed")
        file["data/grid_0000000000/sound_speed"] = file["gas/sound_speed"]
    assert_close(Snapshot(path)["mach"], 5 / 3)
    for load in loaders:
        assert_close(load(path).all_data()["gas", "mach"].to(""), 5 / 3)
    with pytest.raises(Error, match="needs an ideal gas"):
        Snapshot(path)["entropy"]


def test_the_cooling_time_of_gas_that_recombines_and_of_a_table(starsilt, tmp_path):
    changes = "gas.mean_molecular_weight=null", "gas.cooling=ism", "gas.floors.temperature=30"
    run = starsilt(json.dumps(PHASES), *changes, ranks=2, backend="device")
    x, y, _ = cell_centres(run.snapshot())
    n, temperature = 10**y, 10 ** (1 + 7 * x)

    def assert_loses(snapshot, loss):
        thermal = snapshot["pressure"].to("erg/cm**3").d / 0.4
        assert_close(thermal / snapshot["cooling_time"].to("s").d, loss, 2e-4)

    loss = n * (2e-26 - np.vectorize(ism_gain)(n, temperature))
    assert_loses(Snapshot(run.snapshots[0]), loss * (temperature > 30))
    rows = [(a, b, -22 + a / 2 - b / 3, -25) for a in (-3, -0.5, 0.5) for b in (2, 5, 8)]
    np.savetxt(tmp_path / "table.txt", rows)
    run = starsilt(json.dumps(PHASES), f"gas.cooling={{table: {tmp_path}/table.txt}}")
    loss = n**2 * 1e-22 * np.minimum(n, 10**0.5) ** 0.5 / temperature ** (1 / 3)
    assert_loses(Snapshot(run.snapshots[0]), loss * (temperature > 100))


def test_released_snapshots_give_what_they_can(loaders):
    path = ROOT / "tests/fixtures/version1/snapshot.h5"
    old = Snapshot(path)
    density = old["density"].to("g/cm**3").d
    assert_close(old["number_density"].to("cm**-3"), density / (1.4 * HYDROGEN))
    found = loaders[0](path).all_data()["gas", "number_density"]
    assert_close(found.max(), density.max() / (1.4 * HYDROGEN))
    with pytest.raises(Error, match="no cooling_time, which needs a snapshot with the table"):
        old["cooling_time"]


SUMS = {
    "a": {"value": "density*vz*sign(z - 0.5*pc)", "where": "temperature > 1e4 && !(x >= edge)"},
    "b": {"value": "-wave^2**0.5 + (t > 0 ? mod(-7*y, 2) : 9) / 2^-1 - round(2.5 - floor(y))"},
    "c": {"value": "magnetic_y/uG + r/au + k_B*temperature/eV*mol*deg + dye/(m_H/cm^3)*G*Gyr/us"},
    "d": {"value": "max(erf(x), atan2(y, z), 0.1)*hypot(vx, velocity_y) + ln(pressure/Pa)*mach"},
    "e": {"of": "stars", "value": "mass*vx*id + r", "where": "y < 1 || velocity_z > 0"},
}


def test_formulas_give_the_sums_of_the_history(starsilt):
    """The constant hides the derived field of its name."""
    run = starsilt(
        json.dumps(
            PHASES
            | {
                "constants": {"edge": "0.8 pc", "mach": 10},
                "define": {"wave": "2 + sin(2*pi*x/edge)"},
                "species": {"dye": {"fraction": "x/2"}},
                "particles": {
                    "stars": {
                        "random": {"count": 9},
                        "mass": "1 + x",
                        "velocity": [2, 0, "normal()"],
                    }
                },
                "output": {"history": {"sums": SUMS}},
            }
        ),
        "time={steps: 1, dt: 1e-7}",
        "gas.magnetic_field=[0, 3 uG, 0]",
    )
    snapshot = Snapshot(run.snapshots[-1])
    for name, sum_ in SUMS.items():
        found = package.total(snapshot, sum_["value"], sum_.get("where"), of=sum_.get("of"))
        assert_close(found.d, run.history[name][-1])
    energy = package.total(snapshot, "0.5*density*speed^2").to("erg")
    assert_close(energy, run.history["gas_kinetic"][-1] * SOLAR_MASS * (PARSEC / MYR) ** 2)
    assert snapshot["density/mach"].units.is_dimensionless


@pytest.mark.parametrize(
    ("formula", "saying"),
    [
        ("2*densty", "did you mean 'density'"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("x < y < z", "do not chain"),
        ("(x + y", "expected ')', not the end"),
        ("x y", "expected an operator, not 'y'"),
        ("atan2(x)", "takes two arguments"),
        ("normal()", "random draw"),
    ],
)
def test_a_bad_formula_is_refused(phases, formula, saying):
    with pytest.raises(Error, match=re.escape(saying)):
        Snapshot(phases.snapshots[0])[formula]


# Gas that expands about a point and turns about the y axis through it.
SWIRL = """
    domain: {cells: [24, 20, 16], lower: [-2, -1, 0], upper: [4, 3, 4], boundary: outflow}
    time: {steps: 0}
    gas:
      density: 3
      velocity: [2*(x - 1) + 5*(z - 2), 2*(y - 1), 2*(z - 2) - 5*(x - 1)]
      pressure: 9 + 2*cos(2*pi*x/2) + cos(2*pi*z/2 + 2*pi*x/1.5) + sin(pi*(x + 2)*4)/2
    particles: {p: {list: [{position: [2.5, 0, 4e-16], velocity: [3, 7, -4], mass: 1}]}}
"""
CENTER = (1, 1, 2)


@pytest.fixture(scope="module")
def swirl(starsilt):
    return Snapshot(starsilt(SWIRL).snapshots[0])


def test_radii_and_profiles_about_a_center_and_an_axis(swirl):
    around = swirl.about(CENTER, "y")
    x, y, z = (swirl[axis].d - at for axis, at in zip("xyz", CENTER, strict=True))
    assert_close(around["radius"], np.sqrt(x**2 + y**2 + z**2))
    assert_close(around["radial_velocity"], 2 * np.sqrt(x**2 + y**2 + z**2))
    assert_close(around["cylindrical_radial_velocity"], 2 * np.hypot(x, z))
    assert_close(around["azimuthal_velocity"], 5 * np.hypot(x, z))
    assert_close(around.particles["p"]["cylindrical_radial_velocity"], 5)
    options = {"center": CENTER, "axis": "y"}
    radius, speed = package.profile(swirl, "azimuthal_velocity", "R", **options)
    rings = (np.hypot(x, z) / 0.25).astype(int).ravel()
    assert_close(speed, np.bincount(rings, 5 * np.hypot(x, z).ravel()) / np.bincount(rings))
    assert_close(radius, 0.25 * (np.arange(rings.max() + 1) + 0.5))
    _, density = package.profile(swirl, "density", "R", of="p", bins=1, **options)
    assert_close(density, 1 / (np.pi * 2.5**2 * 4))
    with pytest.raises(Error, match="needs a run with `units`"):
        swirl["number_density"]


def test_fluxes_obey_the_divergence_theorem(swirl):
    assert_close(package.flux(swirl, "density", "y", 2.33), 3 * 2 * 1.33 * 24)
    assert_close(
        package.flux(swirl, "density", "r", 1.7, center=(0, 1, 2)), 18 * 4 / 3 * np.pi * 1.7**3
    )
    with pytest.raises(Error, match="does not fit in the box"):
        package.flux(swirl, "density", "r", 1.7)


@pytest.mark.parametrize(
    ("cells", "rate"), [([24, 1, 16], 12 * np.pi * 4), ([1, 20, 1], 6 * 2 * 24)]
)
def test_a_sphere_is_a_ring_or_two_planes_in_fewer_dimensions(starsilt, cells, rate):
    snapshot = Snapshot(starsilt(SWIRL, f"domain.cells={cells}").snapshots[0])
    assert_close(package.flux(snapshot, "density", "r", 1, center=CENTER), rate)


def test_a_flux_has_units_and_passes_a_periodic_face(phases):
    found = package.flux(Snapshot(phases.snapshots[0]), "number_density", "x", 0).to("1/s")
    assert_close(found, (10**-0.5 + 10**0.5 + 10**1.5) * 3e5 * PARSEC**2)


def test_solid_cells_hold_and_carry_nothing(starsilt):
    snapshot = Snapshot(starsilt(SWIRL, "domain.solid=x > 1", "particles=null").snapshots[0])
    assert_close(package.total(snapshot, "density/density"), 3 * 4 * 4)
    assert_close(package.flux(snapshot, "density", "y", 2), 3 * 2 * 12)


def test_a_spectrum_has_each_wave_in_its_shell(swirl):
    """The waves have 3, hypot(3, 4) and 12 lengths in the longest side; the last has 2 cells."""
    k, power = package.power_spectrum(swirl, "pressure")
    width = 2 * np.pi / 6
    assert_close(k, width * np.arange(1, len(k) + 1))
    expected = np.zeros(len(k))
    expected[[2, 4, 11]] = 2, 0.5, 0.25
    np.testing.assert_allclose(power.d * width, expected, atol=1e-13)
    variance = sum(swirl[name].d.var() for name in ("vx", "vy", "vz"))
    assert_close(package.power_spectrum(swirl, "velocity").power.sum() * width, variance)


def test_a_projected_density_is_a_column_density(phases):
    snapshot = Snapshot(phases.snapshots[0])
    figure = package.plot_projection(snapshot, "density", "z")
    assert figure.axes[0].child_axes[0].get_ylabel() == "column density (g/cm²)"
    plt.close(figure)
    column = package.project(snapshot, "number_density", "z").to("cm**-2")
    assert_close(column, 10 ** np.array([[-0.5], [0.5], [1.5]]) * PARSEC)
    assert_close(package.project(snapshot, "density/(1.4*m_H)", "z").to("cm**-2"), column.d)
