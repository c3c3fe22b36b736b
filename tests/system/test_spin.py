"""Spin from every kind of source, and its share of the kinetic energy."""

import numpy as np
import pytest

BOX = """
units: {length: m, mass: kg, time: s}
domain: {cells: [16, 16, 1], lower: [0, 0, 0], upper: [1, 1, 1]}
time: {steps: 0}
"""


def test_spin_comes_from_fields_items_files_and_snapshots(starsilt, tmp_path):
    (tmp_path / "tops.csv").write_text("x,y,Spin_Z,spin_y\n0.5,0.5,3,-1\n")
    run = starsilt(
        BOX
        + f"""particles:
  drawn: {{random: {{count: 50}}, spin: [x, 2*y, normal()], radius: 0.1*y, mass: 1 + x}}
  listed:
    list: [{{position: [0.25, 0, 0], spin: [1, 2, 3]}}, {{position: [0.5, 0, 0]}}]
    spin: [0, x, 0]
  read: {{file: {{path: "{tmp_path}/tops.csv", units: {{time: ms}}}}}}
""",
        ranks=2,
    )
    found = run.snapshot()
    position, spin, radius, mass = (
        found[f"particles/drawn/{name}"] for name in ("position", "spin", "radius", "mass")
    )
    np.testing.assert_allclose(spin[:, :2], position[:, :2] * [1, 2], atol=1e-15)
    assert found["particles/listed/spin"].tolist() == [[1, 2, 3], [0, 0.5, 0]]
    np.testing.assert_allclose(found["particles/read/spin"], [[0, -1000, 3000]], rtol=1e-15)
    energy = (0.5 * 0.4 * mass * radius**2 * (spin**2).sum(axis=1)).sum()
    assert run.history["drawn_kinetic"][0] == pytest.approx(energy, rel=1e-14)
    assert run.history["listed_kinetic"][0] == 0

    again = starsilt(BOX + f'particles: {{drawn: {{file: "{run.snapshots[0]}"}}}}', "units.time=ms")
    np.testing.assert_allclose(again.snapshot()["particles/drawn/spin"], spin / 1000, rtol=1e-15)


def test_a_spin_that_is_not_finite_is_refused(starsilt):
    tops = "particles: {p: {random: {count: 9}, spin: [0, sqrt(-x), 0]}}"
    starsilt.refuses(BOX + tops, saying=["p.spin", "spin_y is not finite"])
