"""Dual energy and parabolic reconstruction: exact solutions, and the same bits everywhere."""

import numpy as np
import pytest
from budgets import assert_budgets_close, assert_species_budgets_close
from harness import INPUTS, assert_same_bits
from test_gas import SOD
from test_gas_drivers import ROUGH
from test_window import BLAST, sliding

from validation.riemann import exact_density

DUAL = "gas.dual_energy=true"
PARABOLIC = "gas.reconstruction=parabolic"

# The speed of sound is 1 in the blob and 2 around it. The wind's shear, 50 from side to side, moves
# it without compressing it.
BLOB = """
    domain: {cells: [64, 64, 1]}
    time: {end: 1e-3}
    gas:
      density: "hypot(x - 0.5, y - 0.5) < 0.25 ? 4 : 1"
      velocity: ["600 + 25*sin(2*pi*y)", 800, 0]
      pressure: 2.4
"""


def test_a_cold_blob_at_mach_1000_keeps_its_temperature(starsilt):
    def warming(*arguments):
        run = starsilt(BLOB, *arguments)
        assert_budgets_close(run)
        snapshot = run.snapshot()
        # All but its rim, which has mixed with the wind.
        inside = snapshot["gas/density"] > 3.9
        inside &= np.all([np.roll(inside, way, axis) for way in (-2, 2) for axis in (1, 2)], axis=0)
        assert inside.sum() > 300
        return np.abs(snapshot["gas/pressure"] / snapshot["gas/density"] / 0.6 - 1)[inside].max()

    assert warming(DUAL) < 0.01
    assert warming(DUAL, PARABOLIC) < 0.01
    assert warming() > 0.1


def test_cold_gas_is_compressed_adiabatically(starsilt):
    """A wave with no pressure to speak of steepens until it is three times as dense."""
    run = starsilt(
        """
        domain: {cells: [1, 1, 256]}
        time: {end: 2/3 / (2*pi)}
        gas: {density: 1, velocity: [0, 0, 2 + sin(2*pi*z)], pressure: 1e-8, dual_energy: 1e-4}
        """
    )
    snapshot = run.snapshot()
    assert snapshot["gas/density"].max() == pytest.approx(3, rel=0.01)
    entropy = snapshot["gas/pressure"] / snapshot["gas/density"] ** (5 / 3)
    assert entropy == pytest.approx(1e-8, rel=0.005)
    assert run.history["gas_dual_energy"][-1] != 0
    assert_budgets_close(run)


@pytest.mark.parametrize("options", [["gas.dual_energy=0.05", "time.cfl=0.01"], [DUAL, PARABOLIC]])
def test_cold_gas_is_shocked_at_a_wall_however_short_the_step(starsilt, options):
    run = starsilt(
        """
        domain: {cells: [40, 1, 1], boundary: [[reflecting, inflow], periodic, periodic]}
        time: {end: 1.5}
        gas: {density: 1, velocity: [-1, 0, 0], pressure: 1e-8}
        output: {history: {every: 0.5}}
        """,
        *options,
    )
    snapshot = run.snapshot()
    density, pressure = (snapshot[f"gas/{name}"].ravel() for name in ("density", "pressure"))
    assert density[5:17].mean() == pytest.approx(4, rel=0.01)
    assert pressure[:17].mean() == pytest.approx(4 / 3, rel=0.01)
    assert pressure[25:] == pytest.approx(1e-8, rel=1e-4)
    assert abs(run.history["gas_dual_energy"][-1]) < 0.01 * run.history["gas_thermal"][-1]
    assert_budgets_close(run, 1e-11)


def test_parabolas_are_third_order_on_the_sound_wave(starsilt):
    def error(cells, *arguments):
        run = starsilt(INPUTS / "sound_wave.yaml", f"domain.cells={[cells] * 3}", *arguments)
        return np.abs(run.snapshot()["gas/density"] - run.snapshot(0)["gas/density"]).mean()

    coarse = error(16, PARABOLIC)
    assert coarse < 0.1 * error(16)
    assert np.log2(coarse / error(24, PARABOLIC)) / np.log2(1.5) > 2.9


def test_parabolas_keep_a_contact_sharper_with_no_overshoot(starsilt):
    contact = """
        domain: {cells: [100, 1, 1]}
        time: {end: 1}
        gas: {density: "abs(x - 0.5) < 0.25 ? 2 : 1", velocity: [1, 0, 0], pressure: 0.6}
    """
    linear, parabolic = starsilt(contact), starsilt(contact, PARABOLIC)
    start = linear.snapshot(0)["gas/density"]
    errors = [np.abs(run.snapshot()["gas/density"] - start).mean() for run in (linear, parabolic)]
    assert errors[1] < 0.7 * errors[0]
    assert np.abs(parabolic.snapshot()["gas/density"] - 1.5).max() < 0.5 + 1e-9


def test_parabolas_solve_the_shock_tube_better(starsilt):
    exact = exact_density(((np.arange(400) + 0.5) / 400 - 0.5) / 0.2, *SOD, 1.4)
    runs = (starsilt(INPUTS / "sod.yaml", "output.images=null", *own) for own in ([], [PARABOLIC]))
    linear, parabolic = (np.abs(run.snapshot()["gas/density"].ravel() - exact) for run in runs)
    assert parabolic.mean() < linear.mean()


def test_a_blast_keeps_its_symmetries_exactly(starsilt):
    run = starsilt(
        INPUTS / "sedov.yaml", "domain.cells=[16,16,16]", "output.images=null", DUAL, PARABOLIC
    )
    density = run.snapshot()["gas/density"]
    assert density.max() > 1.3
    assert np.array_equal(density, density.transpose(0, 2, 1))
    for axis in range(3):
        assert np.array_equal(density, np.flip(density, axis))


# Half of the box is ROUGH's, which is shocked and mended. The other is a smooth, cold wind, where
# parabolas hold and dual energy acts.
PATCHY = [
    ROUGH,
    "domain.cells=[33,16,9]",
    "time.steps=2",
    "define={rough: y > 0.3, wave: sin(pi*(x + y + z)) + 0.1*uniform()}",
    "gas.density=m_H/cm^3 * 10^(3*rough*uniform() + 0.1*wave)",
    "gas.velocity=[200 + (200*rough + 1)*normal(), 100 + 200*rough*normal(), 50 + 5*wave]",
    "gas.temperature=100",
]
BARE = ["domain.boundary=periodic", "gravity=null", "gas.cooling=none"]
DYE = "species={dye: {fraction: uniform()}}"
LADEN = [
    "domain.solid=hypot(x, y + 0.3) < 0.2 && z < 0",
    DYE,
    "gas.floors={density: 0.02, pressure: 0.01}",
]
# One for each copy of the GPU's kernel, and a grid with an unused axis.
VARIANTS = {
    "dual": [DUAL, *BARE],
    "dual_sources": [DUAL],
    "dual_species": [DUAL, DYE],
    "dual_laden": [DUAL, *LADEN],
    "parabolic": [PARABOLIC, *BARE],
    "both_laden": [DUAL, PARABOLIC, *LADEN],
    "both_flat": [DUAL, PARABOLIC, "domain.cells=[33,16,1]"],
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_tuned_drivers_equal_the_plain_one(starsilt, variant):
    case = *PATCHY, *VARIANTS[variant]
    plain = None
    for backend in "cpu", "device":
        # The emulator rounds as the CPU does.
        if not plain or starsilt.backend == "gpu":
            plain = starsilt(*case, "gas.fused=false", backend=backend)
        tuned = starsilt(*case, backend=backend, checking=True)
        first, second = plain.snapshot(), tuned.snapshot()
        for name in first.keys() - {"input"}:
            assert np.array_equal(first[name], second[name]), name
        if backend == "cpu":  # only outside checking mode does it use the widest vectors
            assert_same_bits(tuned, starsilt(*case, backend=backend))
        for run in plain, tuned:
            assert_budgets_close(run)
            assert DUAL not in case or run.history["gas_dual_energy"][-1] != 0


def test_ranks_and_a_restart_change_no_bit(starsilt):
    case = *PATCHY, *VARIANTS["both_laden"], "species.dye.diffusivity=1", "time.steps=4"
    alone = starsilt(*case, backend="device")
    assert_species_budgets_close(alone)
    halfway = "time.steps=2", "output.checkpoints={}"
    begun = starsilt(*case, *halfway, backend="device", ranks=8, checking=True)
    ended = starsilt(*case, "--restart", "latest", backend="device", ranks=3, folder=begun.folder)
    assert_same_bits(alone, ended, restarted=True)


DUST = ["domain.cells=[48,16,1]", "particles.dust.random.count=300", "output={}", "time.steps=3"]


@pytest.mark.parametrize(
    "case", [[INPUTS / "dusty_shock.yaml", *DUST], [BLAST, *sliding(-1), "time.steps=3"]]
)
def test_drag_and_the_window_follow_the_wider_ghost_zone(starsilt, case):
    alone = starsilt(*case, DUAL, PARABOLIC)
    assert_budgets_close(alone)
    assert_same_bits(alone, starsilt(*case, DUAL, PARABOLIC, ranks=2, checking=True))
