"""Turbulent driving: its power, its momentum, its spectrum and its memory."""

import numpy as np
import pytest
from budgets import assert_budgets_close
from harness import INPUTS, assert_same_bits

TURBULENCE = INPUTS / "turbulence.yaml"

# So heavy and cold that it hardly moves: its velocity is the sum of the kicks.
STILL = """
    domain: {cells: [16, 12, 20], upper: [1, 1, 2], tile: 4}
    time: {steps: 1, dt: 0.01}
    gas:
      density: 1
      pressure: 1e-12
      driving: {power: 1e-18, correlation_time: 0.05, modes: [1.5, 3]}
"""
ROUGH = [
    "domain={cells: [12, 10, 14], tile: 4, upper: [1, 1.2, 1.5]}",
    "gas.density=exp(normal())",
    "gas.velocity=[2 + normal(), normal(), normal()]",
    "gas.driving={power: 40, correlation_time: 0.02, solenoidal: 0.5}",
    "output={history: {every_steps: 1}}",
    "time.steps=12",
]


def velocity_of(snapshot):
    return np.array([snapshot[f"gas/velocity_{axis}"] for axis in "xyz"])


def test_the_gas_gains_the_power_and_no_momentum(starsilt):
    run = starsilt(TURBULENCE, *ROUGH)
    history = run.history
    energy = history["gas_kinetic"] + history["gas_thermal"] + history["gas_cooled"]
    np.testing.assert_allclose(np.diff(energy) / history["dt"][1:], 40, rtol=1e-9)
    for axis in "xyz":
        assert np.ptp(history[f"gas_momentum_{axis}"]) < 1e-13
    assert_budgets_close(run)
    assert_same_bits(run, starsilt(TURBULENCE, *ROUGH, ranks=3, checking=True))
    on_device = starsilt(TURBULENCE, *ROUGH, "time.steps=2", backend="device").history
    np.testing.assert_allclose(on_device["gas_kinetic"], history["gas_kinetic"][:3], 1e-10)


def test_solid_cells_are_not_stirred(starsilt):
    run = starsilt(TURBULENCE, *ROUGH, "domain.solid=x < 0.3 && y < 0.5")
    assert run.history["driving_energy"][-1] == pytest.approx(40 * run.history["time"][-1])
    assert_budgets_close(run)
    assert not run.snapshot()["gas/density"][run.snapshot()["solid"] > 0].any()


@pytest.mark.parametrize(
    ("cells", "solenoidal", "tolerance"),
    [
        ([16, 12, 20], 1, 1e-12),
        ([16, 12, 20], 0, 1e-12),
        ([16, 1, 20], 1, 1e-12),
        ([16, 12, 20], 0.3, 0.06),
    ],
)
def test_the_force_fills_its_band_with_the_given_share(starsilt, cells, solenoidal, tolerance):
    run = starsilt(STILL, f"domain.cells={cells}", f"gas.driving.solenoidal={solenoidal}")
    spectrum = np.fft.fftn(velocity_of(run.snapshot()), axes=(1, 2, 3))
    waves = [np.fft.fftfreq(n, side / n) for n, side in zip(cells, [1, 1, 2], strict=True)]
    vector = np.array(np.meshgrid(*waves[::-1], indexing="ij"))[::-1]
    length = np.linalg.norm(vector, axis=0)
    power = (abs(spectrum) ** 2).sum(0) / (abs(spectrum) ** 2).sum()
    band = (length > 1.499) & (length < 3.001)
    np.testing.assert_array_equal(power > 1e-20, band)
    along = abs((spectrum * vector).sum(0)[band] / length[band]) ** 2
    assert along.sum() / (abs(spectrum) ** 2).sum() == pytest.approx(1 - solenoidal, abs=tolerance)
    assert cells[1] > 1 or not spectrum[1].any()


def test_the_force_forgets_over_the_correlation_time(starsilt):
    run = starsilt(STILL, "time.steps=16", "output.snapshots={every: 0.01}")
    velocities = [velocity_of(run.snapshot(i)).ravel() for i in range(17)]
    correlation = np.corrcoef(np.diff(velocities, axis=0))
    for lag in 1, 5:
        assert np.diagonal(correlation, lag).mean() == pytest.approx(np.exp(-lag / 5), abs=0.04)


def test_cold_gas_is_not_thrown_across_a_cell_by_one_kick(starsilt):
    run = starsilt(STILL, "time={steps: 1, end: 100}", "gas.driving.power=1", "gas.pressure=1e-8")
    speed = np.sqrt((velocity_of(run.snapshot()) ** 2).sum(0).mean())
    assert speed * run.history["dt"][-1] == pytest.approx(0.3 / 16)


@pytest.mark.parametrize(
    ("override", "saying"),
    [
        ("gas.driving.modes=[3, 1]", ["driving.modes", "holds no mode"]),
        ("gas.driving.modes=[1, 6]", ["driving.modes", "6 waves along y", "12 cells"]),
    ],
)
def test_mistakes_are_named(starsilt, override, saying):
    starsilt.refuses(STILL, override, saying=saying)
