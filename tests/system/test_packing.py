"""Random grains overlap nothing, by a search of all pairs."""

import numpy as np
import pytest
from harness import assert_same_bits
from scipy import spatial, stats

BOX = """
domain: {cells: [24, 24, 24], lower: [0, 0, 0], upper: [3, 3, 3], boundary: periodic}
time: {steps: 0, dt: 1e-6}
contacts: {particles: p}
"""

# The boulders come last in the input, and would find no room among the sand.
MIXED = """
domain:
  cells: [24, 16, 16]
  lower: [0, 0, 0]
  upper: [3, 2, 2]
  boundary: [periodic, reflecting, outflow]
time: {steps: 0, dt: 1e-6}
particles:
  sand:
    random: {count: 3500, where: z < 1.5}
    radius: (0.02 + 0.02*uniform())*(1 + 0.3*z)
  posts: {lattice: {spacing: 0.5, where: z > 0.5}, radius: 0.08}
  boulders: {random: {count: 60, where: z < 1.5}, radius: 0.1}
contacts:
  particles: [sand, posts, boulders]
  walls:
    ramp: {distance: 5*(z - 0.2*y)}
    ball: {sphere: {center: [1.5, 1, 1], radius: 0.3}, grains: outside}
"""


def grains(run, *names):
    found = run.snapshot()
    return [
        np.concatenate([found[f"particles/{name}/{column}"] for name in names])
        for column in ("position", "radius")
    ]


def least_gap(position, radius, periods):
    """Between any two grains. An axis that is not periodic has a period of 0."""
    tree = spatial.KDTree(position, boxsize=periods)
    one, other = tree.query_pairs(2.1 * radius.max(), output_type="ndarray").T
    way = np.abs(position[one] - position[other])
    way = np.minimum(way, np.abs(way - periods))
    return (np.linalg.norm(way, axis=1) - radius[one] - radius[other]).min()


@pytest.fixture(scope="module")
def mixed(starsilt):
    return starsilt(MIXED)


def test_grains_are_clear_of_each_other_other_sets_and_walls(mixed):
    assert 0 <= least_gap(*grains(mixed, "sand", "posts", "boulders"), [3, 0, 0]) < 1e-3
    position, radius = grains(mixed, "sand", "boulders")
    _, y, z = position.T
    assert len(radius) == 3560
    assert 0 <= z.min() < z.max() < 1.5
    ball = np.linalg.norm(position - [1.5, 1, 1], axis=1) - 0.3
    for distance in y, 2 - y, (z - 0.2 * y) / np.hypot(1, 0.2), ball:
        assert 0 <= (distance - radius).min() < 0.01
    draws = (radius / (1 + 0.3 * z) - 0.02)[:3500] / 0.02
    assert 0 < draws.min() < draws.max() < 1


@pytest.mark.parametrize(
    "options", [{"ranks": 3, "threads": 2}, {"ranks": 8, "checking": True}], ids=str
)
def test_the_ranks_change_nothing(starsilt, mixed, options):
    assert_same_bits(mixed, starsilt(MIXED, **options))


@pytest.mark.parametrize(
    ("cells", "count", "filled"),
    [
        ("[24, 24, 24]", 4000, 4 * np.pi / 3 * 0.08**3 / 27),
        ("[24, 1, 24]", 210, np.pi * 0.08**2 / 9),
    ],
)
def test_equal_grains_fill_much_of_the_box(starsilt, cells, count, filled):
    assert count * filled > 0.3
    text = BOX + f"particles: {{p: {{random: {{count: {count}}}, radius: 0.08}}}}"
    position, radius = grains(starsilt(text, f"domain.cells={cells}", backend="device"), "p")
    assert len(radius) == count
    assert least_gap(position, radius, [3, 3, 3]) >= 0


def test_crowding_keeps_the_sizes(starsilt):
    text = BOX + "particles: {p: {random: {count: 18000}, radius: 0.08*uniform()}}"
    position, radius = grains(starsilt(text), "p")
    assert (4 * np.pi / 3 * radius**3).sum() / 27 > 0.35
    assert least_gap(position, radius, [3, 3, 3]) >= 0
    assert np.array_equal(radius, grains(starsilt(text, "contacts=null"), "p")[1])


def test_crowding_keeps_the_weight(starsilt):
    text = BOX + "particles: {p: {random: {count: 8000, weight: 3 + z}, radius: 0.055}}"
    # Across a periodic face this weight would jump, and a jump is blurred.
    position, _ = grains(starsilt(text, "domain.boundary=outflow"), "p")
    assert stats.kstest(position[:, 2], lambda z: (3 * z + z**2 / 2) / 13.5).pvalue > 0.01


@pytest.mark.parametrize(
    "override",
    [
        "particles.p.random.where=x < 0.3 && y < 0.3",
        "contacts.walls={cell: {sphere: {center: [1, 1, 1], radius: 0.05}}}",
    ],
)
def test_grains_that_do_not_fit_are_refused(starsilt, override):
    text = BOX + "particles: {p: {random: {count: 500}, radius: 0.08}}"
    starsilt.refuses(
        text, override, ranks=2, saying=["p.random", "do not fit", "of 500", "`count`"]
    )


def test_a_wall_that_faces_away_is_suspected(starsilt):
    text = BOX + "particles: {p: {random: {count: 5, where: x < 1}, radius: 0.08}}"
    gate = "contacts.walls={gate: {plane: {point: [1, 0, 0], normal: [1, 0, 0]}}}"
    starsilt.refuses(text, gate, saying=["0 of 5", "face the grains", "`normal`"])
