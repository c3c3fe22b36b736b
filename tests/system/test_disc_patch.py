"""The patch of disc: self-gravity, cooling, star formation, winds and supernovae at once."""

import numpy as np
import pytest
from budgets import assert_budgets_close
from harness import INPUTS, assert_same_bits

DISC = INPUTS / "disc_patch.yaml"

# Stars form and explode from the first steps on, and gas leaves the box.
HASTY = [
    "constants.width=96",
    "domain.cells=[8,8,32]",
    "domain.tile=4",
    "time.steps=10",
    "star_formation={particles: stars, density_threshold: hydrogen, particle_mass: 100}",
    "star_formation.efficiency=1",
    "star_formation.jeans_cells=100",
    "feedback.rate=once",
    "output={history: {every_steps: 1}}",
]


@pytest.fixture(scope="module")
def alone(starsilt):
    return starsilt(DISC, *HASTY)


def test_the_budgets_close(alone):
    history = alone.history
    for process in "formed_mass", "wind_mass", "supernovae", "gas_cooled", "gas_left_mass":
        assert history[process][5] > 0, process
    kept = history["gas_mass"] + history["stars_mass"] - history["gas_floored_mass"]
    total = kept + history["gas_left_mass"] + history["stars_left_mass"]
    assert np.abs(total / total[0] - 1).max() < 1e-14
    assert_budgets_close(alone)


def test_ranks_and_a_restart_change_no_bit(starsilt, alone):
    first = starsilt(DISC, *HASTY, "time.steps=5", "output.checkpoints={}", ranks=8, checking=True)
    second = starsilt(DISC, *HASTY, "--restart", "latest", ranks=3, folder=first.folder)
    assert_same_bits(alone, second, restarted=True)


def test_feedback_regulates_the_star_formation(starsilt):
    if starsilt.backend != "gpu":
        pytest.skip("takes thousands of steps")
    small = ["constants.width=256", "domain.cells=[16,16,64]", "time.end=35", "output={}"]
    stirred, quiet = starsilt(DISC, *small), starsilt(DISC, *small, "feedback=null")
    assert 0 < stirred.history["formed_mass"][-1] < 0.5 * quiet.history["formed_mass"][-1]
    assert_budgets_close(stirred, 1e-11)
