"""Magnetised gas against exact solutions and other codes' results, at the default settings."""

import numpy as np
import pytest
from budgets import assert_budgets_close
from harness import INPUTS, cell_centres
from mhd_scenes import BLAST, case, divergence, error_after_period, oblique_wave, vector_of
from scenes import VALIDATION

QUIET = "output.images=null"
FIELD = [1, np.sqrt(2), 0.5]
# Each wave's speed, the density of its eigenvector, and AthenaK's errors by the cells in y.
WAVES = {
    "fast": (2, 0.447, {32: 8.33e-8, 64: 2.36e-8}),
    "alfven": (1, None, {32: 6.16e-8, 64: 1.79e-8}),
    "slow": (0.5, 0.894, {32: 6.99e-8, 64: 1.99e-8}),
}


def eigenvector(speed, density):
    """Of the primitive equations along x, for rho = 1 and gamma P = 1."""
    normal, *across = FIELD
    jacobian = np.zeros((7, 7))
    jacobian[0, 1] = jacobian[4, 1] = jacobian[1, 4] = 1
    jacobian[1, 5:] = jacobian[5:, 1] = across
    jacobian[[2, 3, 5, 6], [5, 6, 2, 3]] = -normal
    speeds, vectors = np.linalg.eigh(jacobian[1:, 1:])
    (vector,) = vectors.T[np.isclose(speeds, -speed)]
    vector = np.array([-vector[0] / speed, *vector])
    return vector * density / vector[0] if density else vector / np.linalg.norm(vector[1:4])


@pytest.mark.parametrize("name", WAVES)
def test_linear_waves_converge_at_second_order_and_beat_athenak(starsilt, name):
    speed, density, peer = WAVES[name]
    cells = starsilt.size(cpu=32, gpu=128)
    amplitudes = 1e-6 * eigenvector(speed, density)
    errors = {
        n: error_after_period(starsilt(oblique_wave(n, 1 / speed, 0.6, FIELD, amplitudes)))
        for n in (cells // 2, cells)
    }
    compared = min(cells, max(peer))
    assert errors[compared] < peer[compared]
    assert np.log2(errors[cells // 2] / errors[cells]) > 1.8


@pytest.mark.parametrize("pressure", [0.1, 1e-4])
def test_a_circular_alfven_wave_converges_at_any_beta(starsilt, pressure):
    """It is exact at any amplitude (Gardiner and Stone 2008)."""
    sine, cosine = [0, 0, -0.1, 0, 0, 0.1, 0], [0, 0, 0, -0.1, 0, 0, 0.1]
    runs = [starsilt(oblique_wave(n, 1, pressure, [1, 0, 0], sine, cosine)) for n in (16, 32)]
    coarse, fine = map(error_after_period, runs)
    assert fine < 2.2e-3
    assert np.log2(coarse / fine) > 1.8
    assert runs[1].history["gas_dual_energy"][-1] == 0
    assert_budgets_close(runs[1])


def test_a_field_loop_stays_in_its_plane(starsilt):
    domain = {"cells": [128, 64, 1], "lower": [-1, -0.5, 0], "upper": [1, 0.5, 1]}
    loop = [0, 0, "1e-3*max(0.3 - sqrt(x^2 + y^2), 0)"]
    gas = {"density": 1, "pressure": 1, "velocity": [2, 1, 1], "vector_potential": loop}
    run = starsilt(case(domain, {"end": 2}, gas))
    energy = run.history["gas_magnetic"]
    assert energy[0] == pytest.approx(0.5e-6 * np.pi * 0.3**2, rel=0.03)
    assert 0.84 < energy[-1] / energy[0] < 1
    assert np.abs(run.snapshot()["gas/magnetic_z"]).max() < 1e-16


def test_the_orszag_tang_vortex(starsilt):
    """The values are another program's, on 512 x 512 cells."""
    cells, share = starsilt.size(cpu=(128, 0.025), gpu=(512, 0.002))
    run = starsilt(INPUTS / "orszag_tang.yaml", f"domain.cells=[{cells},{cells},1]", QUIET)
    history, snapshot = run.history, run.snapshot()
    assert history["gas_kinetic"][-1] == pytest.approx(0.04591, rel=share)
    assert history["gas_magnetic"][-1] == pytest.approx(0.06203, rel=share)
    assert snapshot["gas/density"].max() == pytest.approx(0.4957, rel=share)
    assert history["gas_divergence"][-1] == pytest.approx(divergence(snapshot), rel=0.1)
    assert history["gas_divergence"].max() < 1e-13
    assert np.ptp(history["total_energy"]) < 1e-14


@pytest.mark.parametrize("axis", range(3))
def test_ryu_and_jones_tube_has_all_seven_waves(starsilt, axis):
    """Their problem 2a. The exact states are Dai and Woodward's, as Athena++ lists them."""

    def turned(values):
        return list(np.roll(np.array(values, dtype=object), axis))

    left = f"{'xyz'[axis]} < 0.5"
    gas = {
        "density": f"{left} ? 1.08 : 1",
        "velocity": turned([f"{left} ? {speed} : 0" for speed in (1.2, 0.01, 0.5)]),
        "pressure": f"{left} ? 0.95 : 1",
        "magnetic_field": turned([f"({b})/sqrt(4*pi)" for b in (2, f"{left} ? 3.6 : 4", 2)]),
    }
    domain = {"cells": turned([512, 1, 1]), "boundary": "inflow"}
    snapshot = starsilt(case(domain, {"end": 0.2}, gas)).snapshot()
    field = np.roll(vector_of(snapshot, "magnetic").reshape(3, -1), -axis, 0) * np.sqrt(4 * np.pi)
    plateaus = {  # by their speeds
        -0.4: (1.4903, 5.0987, 2.8326),
        0.42: (1.6343, 5.0074, 1.5517),
        0.74: (1.4735, 5.0074, 1.5517),
        1.6: (1.3090, 5.3452, 2.6726),
    }
    for speed, (density, *across) in plateaus.items():
        cell = int(512 * (0.5 + 0.2 * speed))
        assert snapshot["gas/density"].ravel()[cell] == pytest.approx(density, rel=5e-4)
        assert field[1:, cell] == pytest.approx(across, rel=2e-3)


def test_brio_and_wu_tube(starsilt):
    density = starsilt(INPUTS / "brio_wu.yaml", QUIET).snapshot()["gas/density"].ravel()
    assert density[[410, 480, 560]] == pytest.approx([0.698, 0.235, 0.117], rel=5e-3)


def test_the_blast_needs_no_floor_and_keeps_its_symmetries(starsilt):
    cells = starsilt.size(cpu=32, gpu=128)
    run = starsilt(*BLAST, f"domain.cells={[cells] * 3}")
    density = run.snapshot()["gas/density"]
    for image in density.transpose(0, 2, 1), density[::-1], density[:, ::-1, ::-1]:
        assert np.array_equal(density, image)
    assert cells == 128 or run.history["gas_dual_energy"][-1] == 0  # there, it is round-off
    assert np.ptp(run.history["total_energy"]) < 1e-14 * run.history["total_energy"][0]
    if cells == 128:  # another program's values
        assert [density.min(), density.max()] == pytest.approx([0.184, 4.09], rel=0.02)
        assert run.history["gas_kinetic"][-1] == pytest.approx(1.615, rel=0.01)


def test_a_pressure_ratio_of_1e8_at_a_beta_of_1e_6(starsilt):
    settings = "constants.ambient=4e-4", "constants.hot=4e4", "time.end=1e-3"
    run = starsilt(*BLAST, "domain.cells=[20,20,20]", *settings)
    assert run.snapshot()["gas/pressure"].min() > 0
    assert abs(run.history["gas_dual_energy"][-1]) < 1e-6 * run.history["gas_thermal"][0]
    assert_budgets_close(run)


def test_cooled_turbulence_at_mach_100_stays_positive(starsilt):
    """The ceiling cools it at once. Its plasma beta is 1e-3."""
    gas = {
        "density": 1,
        "temperature": 1,
        "velocity": [f"80*(sin(2*pi*{a}) + cos(2*pi*({a} + {b})))" for a, b in ("yx", "zy", "xz")],
        "magnetic_field": [38, 19, 12],
        "ceilings": {"temperature": 1},
    }
    units = {"length": "1.17e4 cm", "mass": "1 gram", "time": "1 s"}  # P = rho at 1 K
    run = starsilt(case({"cells": [8, 8, 8]}, {"end": 0.005}, gas, units=units))
    assert run.snapshot()["gas/pressure"].min() > 0
    assert run.history["gas_floored_mass"][-1] == 0
    assert_budgets_close(run)


@pytest.mark.parametrize(
    ("name", "cells"), [("sod", [400, 1, 1]), ("sedov", [24, 24, 24]), ("noh", [16, 16, 16])]
)
def test_a_field_of_zero_gives_the_plain_gas(starsilt, name, cells):
    plain, zero = (
        starsilt(INPUTS / f"{name}.yaml", f"domain.cells={cells}", QUIET, *field).snapshot()
        for field in ([], ["gas.magnetic_field=[0,0,0]"])
    )
    assert not vector_of(zero, "magnetic").any()
    for quantity in "gas/density", "gas/pressure":
        assert np.abs(zero[quantity] - plain[quantity]).sum() < 0.01 * plain[quantity].sum()


def test_a_hypersonic_jet_heats_nothing_beyond_stagnation(starsilt):
    """Wu and Shu's, at Mach 800. The thin gas beside its nozzle is prone to run away."""
    jet = "abs(x) < 0.05 && y < 0"
    domain = {"cells": [60, 50, 1], "lower": [-0.3, 0, 0], "upper": [0.3, 0.5, 1]}
    domain["boundary"] = ["outflow", ["inflow", "outflow"], "periodic"]
    gas = {"gamma": 1.4, "density": f"{jet} ? 1.4 : 0.14", "pressure": 1}
    gas["velocity"] = [0, f"{jet} ? 800 : 0", 0]
    for field in 0, np.sqrt(200):
        run = starsilt(case(domain, {"end": 0.002}, gas | {"magnetic_field": [0, field, 0]}))
        snapshot = run.snapshot()
        assert np.max(snapshot["gas/pressure"] / snapshot["gas/density"]) < 800**2 / 7


@pytest.mark.parametrize("pressure", [1e-3, 1e-6])
def test_a_force_free_rope_keeps_its_pressure_at_a_low_beta(starsilt, pressure):
    domain = {"cells": [96, 96, 1], "lower": [-4, -4, 0], "upper": [4, 4, 1]}
    gas = {
        "density": 1,
        "pressure": pressure,
        "velocity": [1, 1, 0],
        "magnetic_field": [0, 0, "sqrt(1 + (1 - x^2 - y^2)*exp(1 - x^2 - y^2))"],
        "vector_potential": [0, 0, "exp((1 - x^2 - y^2)/2)"],
    }
    run = starsilt(case(domain, {"end": 2}, gas))
    assert run.snapshot()["gas/pressure"] == pytest.approx(pressure, rel=0.05)
    assert_budgets_close(run)


def piston_compression(gamma, speed, field):
    """Of gas with rho = P = 1 that runs into a wall, across a field."""
    ratio = np.linspace(1.001, (gamma + 1) / (gamma - 1), 10**6)[:-1]
    inflow = speed * ratio / (ratio - 1)  # into the shock
    pressure = 1 + inflow * speed + field**2 * (1 - ratio**2) / 2
    heat = gamma / (gamma - 1) * (pressure / ratio - 1)
    excess = heat + field**2 * (ratio - 1) - inflow**2 * (1 - ratio**-2) / 2
    return ratio[np.nonzero(np.diff(np.sign(excess)))[0][0]]


@pytest.mark.parametrize(
    ("gamma", "speed", "field", "end"),
    [
        (5 / 3, 1000, [0, 300, 0], 6e-4),
        (1.001, 10, [0, 1, 0], 0.5),
        (1.001, 10, [1e-3, 1e-3, 0], 2),
        (1.001, 5, [10, 0, 0], 2),
    ],
)
def test_strong_shocks_keep_the_jump_conditions(starsilt, gamma, speed, field, end):
    """A shock along the field is the gas's own."""
    run = starsilt(
        VALIDATION / "isothermal_shock.yaml",
        "domain.cells=[100,1,1]",
        f"constants.mach={speed}",
        f"gas.gamma={gamma}",
        f"gas.magnetic_field={field}",
        f"time.end={end}",
    )
    ratio = piston_compression(gamma, speed, field[1])
    density = run.snapshot()["gas/density"].ravel()
    slab = density[density > (1 + ratio) / 2]
    assert len(slab) == pytest.approx(100 * end * speed / (ratio - 1), abs=1.5)
    assert np.median(slab) == pytest.approx(ratio, rel=0.03)


def test_a_grid_aligned_shock_grows_no_carbuncle(starsilt):
    """Quirk's duct, along a weak field."""
    domain = {"cells": [300, 8, 1], "upper": [300, 8, 1], "boundary": ["inflow", *["periodic"] * 2]}
    gas = {
        "gamma": 1.4,
        "density": "x < 10 ? 1512/205 : 1.4 * (1 + 1e-3 * (floor(y) == 4))",
        "velocity": ["x < 10 ? 175/36 : 0", 0, 0],
        "pressure": "x < 10 ? 251/6 : 1",
        "magnetic_field": [0.1, 0, 0],
    }
    density = starsilt(case(domain, {"end": 45}, gas)).snapshot()["gas/density"][0]
    assert np.argmax(density[0] < 4) == pytest.approx(10 + 6 * 45, abs=2)
    assert np.ptp(density, axis=0).max() < 2e-3 * 1512 / 205


# The gas's share of the pressure that holds up exp(-z), and the field.
ATMOSPHERES = {
    "uniform": (1, [0.2, 0, 0.2]),
    "beta_1": (0.5, ["exp(-z/2)", 0, 0]),
    "beta_0.01": (0.01, ["sqrt(1.98)*exp(-z/2)", 0, 0]),
}


@pytest.mark.parametrize("faces", ["reflecting", "outflow"])
@pytest.mark.parametrize("name", ATMOSPHERES)
def test_an_atmosphere_stays_at_rest(starsilt, name, faces):
    share, field = ATMOSPHERES[name]
    run = starsilt(
        VALIDATION / "atmosphere.yaml",
        f"domain.boundary=[periodic, periodic, {faces}]",
        f"gas.pressure={share}*exp(-z)",
        f"gas.magnetic_field={field}",
        "time.end=30",
    )
    snapshot = run.snapshot()
    assert snapshot["gas/pressure"] / snapshot["gas/density"] == pytest.approx(share, rel=1e-3)
    assert np.abs(vector_of(snapshot, "velocity")).max() < 1e-4
    assert abs(run.history["gas_left_mass"][-1]) < 1e-3


def test_free_fall_through_a_field_stays_cold(starsilt):
    gas = {"density": "1 + 0.5*sin(2*pi*x)", "pressure": 1e-6, "magnetic_field": [1e-3, 1e-3, 0]}
    run = starsilt(case({"cells": [64, 1, 1]}, {"end": 1}, gas, gravity={"external": [10, 0, 0]}))
    snapshot = run.snapshot()
    assert snapshot["gas/velocity_x"] == pytest.approx(10, rel=1e-6)
    assert snapshot["gas/pressure"] == pytest.approx(1e-6, rel=0.01)


def test_a_wall_along_the_field_is_a_mirror(starsilt):
    settings = *BLAST, "time.steps=12"
    whole = starsilt(*settings, "domain.cells=[16,16,16]", "domain.boundary=outflow").snapshot()
    half = starsilt(
        *settings,
        "domain.cells=[16,16,8]",
        "domain.lower=[-0.5,-0.5,0]",
        "domain.boundary=[outflow, outflow, [reflecting, outflow]]",
    ).snapshot()
    for name in "gas/density", "gas/pressure", "gas/velocity_z", "faces/magnetic_z":
        assert np.array_equal(half[name], whole[name][8:]), name


def test_a_wall_ties_the_lines_that_thread_it(starsilt):
    """Between two conductors they swing as a string does, with a period of 2."""
    errors = []
    for cells in 32, 64:
        domain = {"cells": [cells, 1, 1], "boundary": "reflecting"}
        gas = {"density": 1, "pressure": 1, "magnetic_field": [1, 0, 0]}
        run = starsilt(case(domain, {"end": 1}, gas | {"velocity": [0, "1e-4*sin(pi*x)", 0]}))
        snapshot = run.snapshot()
        swing = np.sin(np.pi * cell_centres(snapshot)[0])
        errors.append(np.abs(snapshot["gas/velocity_y"] / 1e-4 + swing).mean())
        assert run.history["gas_left_energy"][-1] == 0
        assert_budgets_close(run)
    assert errors[1] < min((np.pi / 64) ** 2, errors[0] / 3.5)


def test_a_potential_arcade_rests_on_its_wall_to_second_order(starsilt):
    gas = {"density": 1, "pressure": 0.05, "vector_potential": [0, 0, "cos(pi*x)*exp(-pi*y)/pi"]}
    speeds = []
    for cells in 24, 48:
        domain = {"cells": [cells, cells, 1], "lower": [-0.5, 0, 0], "upper": [0.5, 1, 1]}
        snapshot = starsilt(case(domain | {"boundary": "reflecting"}, {"end": 3}, gas)).snapshot()
        speeds.append(np.abs(vector_of(snapshot, "velocity")).max())
    assert speeds[1] < speeds[0] / 3
    assert snapshot["gas/density"] == pytest.approx(1, abs=0.02)


def test_an_outflow_face_does_not_pull_at_a_potential_field(starsilt):
    domain = {"cells": [48, 48, 1], "lower": [-0.5, 0, 0], "upper": [0.5, 1, 1]}
    gas = {"density": 1, "pressure": 0.05, "vector_potential": [0, 0, "cos(pi*x)*exp(-pi*y)/pi"]}
    history = starsilt(case(domain | {"boundary": "outflow"}, {"end": 0.2}, gas)).history
    assert history["gas_magnetic"][-1] == pytest.approx(history["gas_magnetic"][0], rel=0.005)


def test_a_loop_leaves_through_an_outflow_face_and_a_field_comes_in(starsilt):
    domain = {"cells": [48, 24, 1], "upper": [2, 1, 1]}
    domain["boundary"] = [["inflow", "outflow"], "periodic", "periodic"]
    gas = {
        "density": 1,
        "pressure": 1,
        "velocity": [5, 0, 0],
        "magnetic_field": [0.1, "x < 0 ? 0.2 : 0", "x < 0 ? 0.3 : 0"],
        "vector_potential": [0, 0, "0.1*max(0.3 - hypot(x - 1, y - 0.5), 0)"],
    }
    run = starsilt(case(domain, {"end": 1.5}, gas))
    field = vector_of(run.snapshot(), "magnetic").reshape(3, -1)
    assert np.abs(field.T - [0.1, 0.2, 0.3]).max() < 1e-8
    assert divergence(run.snapshot()) < 1e-13
    assert_budgets_close(run)


@pytest.mark.parametrize("way", [1, -1])
def test_a_window_uncovers_the_field_that_lies_ahead(starsilt, way):
    """The field is force-free, so nothing moves but the window."""
    domain = {"cells": [32, 32, 1], "boundary": ["inflow", "periodic", "periodic"]}
    domain["window"] = {"axis": "x", "speed": 10 * way}
    flux = "1e-3*sin(2*pi*x)*sin(2*pi*y)"
    gas = {"density": 1, "pressure": 1, "vector_potential": [0, 0, flux]}
    gas["magnetic_field"] = [0, 0, f"2*pi*sqrt(2)*{flux}"]
    run = starsilt(case(domain, {"end": 0.13}, gas))
    snapshot = run.snapshot()
    x, y, _ = (2 * np.pi * along for along in cell_centres(snapshot))
    assert abs(snapshot["lower"][0]) > 1
    exact = [np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), np.sqrt(2) * np.sin(x) * np.sin(y)]
    assert np.abs(vector_of(snapshot, "magnetic") / (2e-3 * np.pi) - exact).max() < 0.01
    assert divergence(snapshot) < 1e-13
    history = run.history
    kept = history["gas_magnetic"] + history["gas_kinetic"] + history["gas_thermal"]
    assert np.ptp(kept + history["gas_left_energy"]) < 1e-9 * history["gas_magnetic"][0]
