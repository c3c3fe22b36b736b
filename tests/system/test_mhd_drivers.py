"""Magnetised gas has the same bits from each driver, on any ranks and across a restart."""

import numpy as np
import pytest
from budgets import assert_budgets_close, assert_species_budgets_close
from harness import MOVE_CUTS, assert_same_bits
from mhd_scenes import BLAST, TANGLE, TANGLE_VARIANTS, divergence


def assert_same_cells(one, other):
    first, second = one.snapshot(), other.snapshot()
    for name in first:
        if name.startswith(("gas/", "faces/", "species/")):
            assert np.array_equal(first[name], second[name]), name


def assert_drivers_agree(starsilt, *case):
    for backend in "cpu", "device":
        tuned = starsilt(*case, backend=backend, checking=backend == "device")
        assert_same_cells(tuned, starsilt(*case, "gas.fused=false", backend=backend))
        assert_budgets_close(tuned)
        assert divergence(tuned.snapshot()) < 1e-14
    return tuned


@pytest.mark.parametrize("variant", TANGLE_VARIANTS)
def test_tuned_drivers_equal_the_plain_one(starsilt, variant):
    run = assert_drivers_agree(starsilt, TANGLE, *TANGLE_VARIANTS[variant], "time.steps=2")
    assert run.history["gas_dual_energy"][-1] != 0
    if "dye_total" in run.history.dtype.names:
        assert run.snapshot()["species/dye"].min() >= 0
        assert_species_budgets_close(run)


@pytest.mark.parametrize("cells", [[1, 1, 9], [1, 9, 5], [12, 1, 5], [67, 19, 1]])
def test_they_do_so_with_unused_axes_and_several_blocks(starsilt, cells):
    faces = ["inflow", "outflow"], ["reflecting", "outflow"], ["outflow", "reflecting"]
    boundary = [pair if count > 1 else "periodic" for pair, count in zip(faces, cells, strict=True)]
    settings = f"domain.cells={cells}", f"domain.boundary={boundary}", "time.steps=2"
    assert_drivers_agree(starsilt, TANGLE, *TANGLE_VARIANTS["falling"], *settings)


@pytest.mark.parametrize("variant", ["bounded", "falling"])
def test_the_patches_of_smaller_cards_change_no_bit(starsilt, variant):
    """Those of an A100 and an L40. A T4 takes the plain driver."""
    case = TANGLE, *TANGLE_VARIANTS[variant], "domain.cells=[32,20,3]", "time.steps=1"
    whole = starsilt(*case, backend="device")
    for kibibytes in "163", "99", "64":
        capped = starsilt(*case, backend="device", environment={"STARSILT_SHARED_KIB": kibibytes})
        assert_same_cells(whole, capped)


def test_they_agree_on_which_cells_the_field_makes_cold(starsilt):
    potential = [f"0.1*sin(2*pi*{axis})" for axis in ("y/0.9", "z", "x/1.2")]
    gas = f"gas={{density: 1, pressure: 1e-6, vector_potential: {potential}}}"
    run = assert_drivers_agree(starsilt, TANGLE, gas, "domain.cells=[24,20,1]", "time.steps=2")
    assert run.history["gas_dual_energy"][-1] != 0


def test_the_backends_agree(starsilt):
    on_cpu, on_device = (starsilt(TANGLE, backend=name).snapshot() for name in ("cpu", "device"))
    for name in "gas/density", "gas/pressure", "faces/magnetic_x":
        difference = np.abs(on_cpu[name] - on_device[name]).max()
        assert difference <= 1e-10 * np.abs(on_cpu[name]).max()


def test_rounding_does_not_choose_the_riemann_solver(starsilt):
    """Half of this gas moves as one through a rough field, so only rounding makes it converge."""
    nudged = "gas.density=exp(2*uniform() - 1) * (1 + 7e-16)"
    one, other = (starsilt(TANGLE, *more).snapshot()["gas/density"] for more in ([], [nudged]))
    assert 0 < np.abs(one - other).max() < 1e-12


def assert_ranks_and_a_restart_change_no_bit(starsilt, *case):
    alone = starsilt(*case, threads=2)
    saving = "time.steps=2", "output.checkpoints={}"
    first = starsilt(*case, *saving, "domain.ranks=[2,2,2]", ranks=8, checking=True)
    onward = *case, "--restart", "latest"
    second = starsilt(*onward, ranks=3, folder=first.folder, environment=MOVE_CUTS)
    assert_same_bits(alone, second, restarted=True)
    assert second.history["gas_divergence"].max() < 1e-14
    return alone


@pytest.mark.parametrize("variant", ["bounded", "meshed", "sliding"])
def test_ranks_and_a_restart_change_no_bit(starsilt, variant):
    assert_ranks_and_a_restart_change_no_bit(starsilt, TANGLE, *TANGLE_VARIANTS[variant])


def test_nor_do_they_while_cells_are_corrected_at_a_corner_of_the_bricks(starsilt):
    """One hot cell lies at the corner, in gas at a plasma beta of 1e-9."""
    hot = "x > 0 && y > 0 && z > 0 && r < 0.1"
    case = *BLAST, "domain.cells=[12,12,12]", "domain.tile=3", "time.steps=4"
    case += f"gas.pressure='{hot} ? 1e4 : 4e-7'", "gas.dual_energy=1e-30"
    # At that threshold no cell is cold, so only one that fails at first order adds to the tally.
    run = assert_ranks_and_a_restart_change_no_bit(starsilt, *case)
    assert run.history["gas_dual_energy"][-1] > 0
    assert_budgets_close(run)
    starsilt.refuses(*case, "gas.dual_energy=false", saying="even at first order", status=1)
