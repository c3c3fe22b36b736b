"""The measurements and assertions that more than one test file makes of a run."""

import json
import re

import numpy as np
from harness import MOVE_CUTS, assert_same_bits, cell_centres


def assert_same_gas(one, other):
    first, second = one.snapshot(), other.snapshot()
    for name in "density", "velocity_x", "velocity_y", "velocity_z", "pressure":
        assert np.array_equal(first[f"gas/{name}"], second[f"gas/{name}"]), name


def densities(run, names, index=-1):
    snapshot = run.snapshot(index)
    return np.array([snapshot[f"species/{name}"].ravel() for name in names])


def assert_same_files(one, other):
    """Every product is the same, and there is none besides."""

    def products(run):
        kept = (
            path for path in run.out.iterdir() if not re.search("checkpoint|summary", path.name)
        )
        return {path.name: path.suffix == ".h5" or path.read_bytes() for path in kept}

    assert products(one) == products(other)
    assert_same_bits(one, other, restarted=True)


def assert_drivers_ranks_and_a_restart_agree(starsilt, *case):
    """For a case of four steps. The tuned drivers' tallies are rounded in another order."""
    for backend in "cpu", "device":
        tuned, plain = (
            starsilt(*case, f"gas.fused={way}", backend=backend).snapshot()
            for way in ("true", "false")
        )
        for name in tuned:
            assert not name.startswith(("gas/", "species/")) or np.array_equal(
                tuned[name], plain[name]
            ), name
    alone = starsilt(*case, threads=2)
    first = starsilt(*case, "time.steps=2", "output.checkpoints={}", ranks=8, checking=True)
    second = starsilt(
        *case, "--restart", "latest", ranks=3, folder=first.folder, environment=MOVE_CUTS
    )
    assert_same_bits(alone, second, restarted=True)
    return alone


def events(run):
    return [json.loads(line) for line in run.file("*.jsonl").read_text().splitlines()]


def gained(run, *columns):
    return sum(run.history[name][-1] - run.history[name][0] for name in columns)


def radial_momentum(snapshot, centre):
    offsets = [axis - at for axis, at in zip(cell_centres(snapshot), centre, strict=True)]
    outward = sum(snapshot[f"gas/velocity_{a}"] * d for a, d in zip("xyz", offsets, strict=True))
    volume = np.prod((snapshot["upper"] - snapshot["lower"]) / snapshot["cells"])
    return volume * np.sum(snapshot["gas/density"] * outward / np.sqrt(sum(d**2 for d in offsets)))


def rms_error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def columns(run, *names, of="p", index=-1):
    """Of one particle set."""
    snapshot = run.snapshot(index)
    return [snapshot[f"particles/{of}/{name}"] for name in names]


def motion(run, name, index=-1):
    return columns(run, "position", "velocity", of=name, index=index)


def in_solid(run, name, index=-1):
    solid = run.snapshot(index)["solid"]
    x, y, z = (motion(run, name, index)[0] * solid.shape[::-1]).astype(int).T
    return solid[z, y, x] > 0


def state(run, name="p", index=-1):
    return columns(run, "position", "velocity", "spin", of=name, index=index)


def matrices(run, *names, index=-1):
    """As `columns`, but a scalar column has the shape [N, 1]."""
    return (column.reshape(len(column), -1) for column in columns(run, *names, index=index))


def table_of(run):
    return np.column_stack(columns(run, "id", "position", "velocity", "mass"))
