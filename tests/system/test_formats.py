"""Files that a release wrote open, whole, in every later one."""

import h5py
import numpy as np
import pytest
from harness import ROOT

VERSIONS = sorted((ROOT / "tests/fixtures").glob("version*"))
GAS = ["density", "velocity_x", "velocity_y", "velocity_z", "pressure"]
STARS = ["id", "position", "velocity", "mass", "initial_mass"]

pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


def assert_holds(snapshot, folder, names):
    with h5py.File(folder / "snapshot.h5") as kept:
        for name in names:
            scale = np.abs(kept[name]).max()
            assert scale > 0, name
            assert snapshot[name] == pytest.approx(kept[name][()], abs=1e-12 * scale), name


def test_a_checkpoint_restores_the_state_of_its_snapshot(starsilt, folder):
    run = starsilt(folder / "run.yaml", "--restart", folder / "checkpoint.h5", ranks=2)
    columns = [*STARS, "birth_time", "acceleration", "potential"]
    names = [f"gas/{name}" for name in GAS] + [f"particles/stars/{name}" for name in columns]
    assert_holds(run.snapshot(), folder, names)
    kept = np.genfromtxt(folder / "history.csv", delimiter=",", names=True)
    for column in kept.dtype.names:
        assert run.history[column][-1] == pytest.approx(kept[column][-1], rel=1e-11), column


def test_a_run_goes_on_from_a_checkpoint(starsilt, folder):
    run = starsilt(folder / "run.yaml", "time.steps=12", "--restart", folder / "checkpoint.h5")
    first, last = (
        np.genfromtxt(folder / "history.csv", delimiter=",", names=True)[0],
        run.history[-1],
    )
    assert last["step"] == 12
    gained = last["injected_mass"] - last["gas_left_mass"]
    assert last["gas_mass"] == pytest.approx(first["gas_mass"] + gained, rel=1e-12)


def test_a_run_starts_from_a_snapshot(starsilt, folder):
    path = folder / "snapshot.h5"
    sources = f"gas={{file: '{path}'}}", f"particles.stars={{file: '{path}'}}"
    run = starsilt(
        folder / "run.yaml", *sources, "domain.boundary=outflow", "time.steps=0", ranks=2
    )
    names = [f"gas/{name}" for name in GAS] + [f"particles/stars/{name}" for name in STARS]
    assert_holds(run.snapshot(), folder, names)
