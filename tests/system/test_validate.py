"""tools/validate on its cheapest cases, the inputs of the rest, and its own exact solution."""

import os
import subprocess
import sys

import numpy as np
import pytest
from harness import MPI_SETTINGS, ROOT
from PIL import Image

from validation.blasts import sedov_density

VALIDATE = ROOT / "tools/validate"


def validate(starsilt, plots, *arguments, status=0):
    command = [sys.executable, VALIDATE, "--program", starsilt.programs / "starsilt"]
    command += ["--backend", starsilt.backend, "--launcher", "env RANKS={ranks}"]
    process = subprocess.run(
        [*command, "--plots", plots, *arguments],
        env=os.environ | MPI_SETTINGS | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == status, process.stdout + process.stderr
    return process


def test_cases_meet_their_limits_and_are_drawn(starsilt, tmp_path):
    printed = validate(starsilt, tmp_path, "window", "reactions").stdout
    for name in "window", "reactions":
        assert printed.count(f"{name}: ") == 2
        assert Image.open(tmp_path / f"{name}.png").size == (800, 290)


def test_a_wrong_answer_fails(starsilt, tmp_path):
    """The launcher slips in another friction than that of the exact answer."""
    launcher = """sh -c '"$@" contacts.friction=0.31' {ranks}"""
    printed = validate(starsilt, tmp_path, "contacts", "--launcher", launcher, status=1).stdout
    assert printed.count("FAILED: the limit is") == 2


def test_every_input_is_valid(starsilt):
    paths = sorted((ROOT / "tools/validation/inputs").glob("*.yaml"))
    assert paths
    for path in paths:
        starsilt(path, "--check")


def test_sedovs_profile_holds_the_mass_that_the_shock_has_swept_up():
    radius = (np.arange(10000) + 0.5) / 10000
    assert np.mean(3 * radius**2 * sedov_density(radius)) == pytest.approx(1, rel=1e-6)
