"""Particle sources, motion through faces and ranks, and what is refused."""

import numpy as np
import pytest
from harness import INPUTS, assert_same_bits
from scipy import spatial, stats

BOX = """
domain: {cells: [32, 24, 17], lower: [-1, -1, -1], upper: [1, 1, 1], boundary: periodic}
time: {steps: 0}
"""

# A lattice slab that crosses rank faces at once, a clump, fast strays and an empty set.
MIXED = """
domain:
  cells: [32, 24, 17]
  lower: [-1, -1, -1]
  upper: [1, 1, 1]
  boundary: [periodic, [reflecting, outflow], reflecting]
time: {dt: 0.05, steps: 8}
particles:
  slab:
    lattice: {spacing: 0.06, where: "abs(x + 0.1) < 0.05", jitter: 0.001}
    velocity: [3, 0, 0]
  clump:
    plummer: {count: 1500, radius: 0.02, total_mass: 0.01}
    birth_time: -uniform()
  strays:
    random: {count: 4000, weight: 2 + x}
    velocity: [30*normal(), normal(), 20*normal()]
    mass: 1 + uniform()
  named:
    list: [{position: [0, 0, 0], velocity: [-5, 0, 0], id: 9007199254740993}]
  nobody: {}
gravity: {external: [0, -y, -z]}
"""


def columns(run, name="p", index=-1):
    prefix = f"particles/{name}/"
    return {
        key.removeprefix(prefix): value
        for key, value in run.snapshot(index).items()
        if key.startswith(prefix)
    }


def one_set(text):
    return BOX + f"particles:\n  p: {text}\n"


@pytest.fixture(scope="module")
def mixed(starsilt):
    return starsilt(MIXED)


@pytest.mark.parametrize(
    "options",
    [{"ranks": 2, "threads": 2}, {"ranks": 3, "checking": True}, {"ranks": 8}],
    ids=str,
)
def test_the_same_bits_on_any_ranks(starsilt, mixed, options):
    assert_same_bits(mixed, starsilt(MIXED, **options))


def test_the_device_agrees_with_the_cpu_and_with_itself(starsilt):
    device = starsilt(MIXED, "particles.strays.random.weight=1", backend="device")
    split = starsilt(
        MIXED, "particles.strays.random.weight=1", backend="device", ranks=2, checking=True
    )
    assert_same_bits(device, split)
    host = starsilt(MIXED, "particles.strays.random.weight=1", backend="cpu")
    for name in ["slab", "clump", "strays"]:
        for key, values in columns(host, name).items():
            np.testing.assert_allclose(columns(device, name)[key], values, rtol=0, atol=1e-11)


def test_history_adds_up_and_tallies_what_left(mixed):
    history = mixed.history
    first, last = columns(mixed, "strays", 0), columns(mixed, "strays")
    gone = ~np.isin(first["id"], last["id"])
    assert gone.sum() > 100
    assert history["strays_left_count"][-1] == gone.sum()
    assert history["strays_left_mass"][-1] == pytest.approx(first["mass"][gone].sum(), rel=1e-14)
    assert np.all(history["strays_count"] + history["strays_left_count"] == 4000)
    momenta = last["mass"][:, None] * last["velocity"]
    for axis, name in enumerate("xyz"):
        total = history[f"strays_momentum_{name}"][-1]
        assert total == pytest.approx(momenta[:, axis].sum(), rel=1e-11)
    kinetic = 0.5 * (momenta * last["velocity"]).sum()
    assert history["strays_kinetic"][-1] == pytest.approx(kinetic, rel=1e-13)
    assert history["strays_mass"][-1] == pytest.approx(last["mass"].sum(), rel=1e-14)


def test_ids_count_over_the_sets_and_keep_all_their_bits(mixed):
    ids = [columns(mixed, name, 0)["id"] for name in ["slab", "clump", "strays"]]
    assert np.array_equal(np.concatenate(ids), np.arange(sum(map(len, ids))))
    assert columns(mixed, "named")["id"].tolist() == [2**53 + 1]
    assert columns(mixed, "nobody")["position"].shape == (0, 3)


@pytest.mark.parametrize("ranks", [1, 4])
def test_free_flight_wraps_mirrors_and_is_pinned_on_an_unused_axis(starsilt, ranks):
    run = starsilt(
        one_set("{random: {count: 3000}, velocity: [9*normal(), 9*normal(), 7]}"),
        "domain.cells=[32,24,1]",
        "domain.boundary=[periodic,reflecting,periodic]",
        "time={dt: 0.25, steps: 4}",
        ranks=ranks,
    )
    first, last = columns(run, index=0), columns(run)
    free = first["position"] + first["velocity"]
    folded = (free[:, 1] + 1) % 4
    expected = [(free[:, 0] + 1) % 2 - 1, 1 - abs(folded - 2), np.zeros(3000)]
    np.testing.assert_allclose(last["position"].T, expected, rtol=0, atol=1e-13)
    first["velocity"][folded > 2, 1] *= -1
    assert np.array_equal(last["velocity"], first["velocity"])


@pytest.mark.parametrize("precision", ["double", "single"])
def test_written_positions_stay_below_a_periodic_upper_face(starsilt, precision):
    run = starsilt(
        one_set(
            "{list: [{position: [-0.1, -0.1, -0.1], velocity: [-3e-18, 0, 0]},"
            " {position: [0.1, 0.1, 0.1]}]}"
        ),
        "domain={cells: [8, 8, 8], lower: [-0.1, -0.1, -0.1], upper: [0.1, 0.1, 0.1]}",
        "time={dt: 1, steps: 1}",
        f"output.snapshots.precision={precision}",
    )
    positions = columns(run)["position"].astype(float)
    assert np.all((positions >= -0.1) & (positions < 0.1))
    np.testing.assert_allclose(positions, [[0.1, -0.1, -0.1], [-0.1, -0.1, -0.1]], rtol=2e-7)


def test_leapfrog_is_of_second_order(starsilt):
    source = one_set("{list: [{position: [0.5, 0, 0], velocity: [0, 0.25, 0]}]}")
    errors = []
    for dt in [0.1, 0.05]:
        run = starsilt(source, "gravity={external: [-x, -y, -z]}", f"time={{dt: {dt}, end: 2}}")
        exact = [0.5 * np.cos(2), 0.25 * np.sin(2), 0]
        errors.append(np.linalg.norm(columns(run)["position"][0] - exact))
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.01)


def test_the_fastest_particle_limits_the_step_from_the_start(starsilt):
    source = one_set("{list: [{position: [0, 0, 0], velocity: [1, -4, 0]}]}")
    run = starsilt(source, "time={steps: 1, cfl: 0.3}", ranks=2)
    assert run.history["time"][-1] == pytest.approx(0.3 * (2 / 24) / 4, rel=1e-14)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_particle_that_overflows_is_named(starsilt, ranks):
    source = one_set("{list: [{position: [0, 0, 0]}, {position: [0.9, 0, 0], id: 41}]}")
    starsilt.refuses(
        source,
        'particles.p.velocity=["x > 0.5 ? 1e150 : 0", 0, 0]',
        "time={dt: 1e200, steps: 3}",
        ranks=ranks,
        status=1,
        saying=["particle 41", "step 1"],
    )


def test_the_benchmark_scene_moves_its_share(starsilt):
    run = starsilt(
        INPUTS / "bench/sort.yaml",
        "constants.side=32",
        "constants.share=0.07",
        "time.steps=1",
        "output.snapshots={}",
        backend="device",
    )
    first, last = columns(run, "points", 0), columns(run, "points")
    expected = (first["position"] + first["velocity"]) % 32
    np.testing.assert_allclose(last["position"], expected, rtol=0, atol=2e-14)
    moved = np.any(first["position"] // 8 != last["position"] // 8, axis=1)
    assert moved.mean() == pytest.approx(0.07, abs=0.004)


def test_a_lattice_fills_its_region_in_order(starsilt):
    run = starsilt(
        one_set("{lattice: {spacing: [0.1, 0.2, 0.4], where: r < 0.8}, radius: 0.04, density: 3}"),
        ranks=3,
    )
    z, y, x = np.meshgrid(*(np.arange(-1 + s / 2, 1, s) for s in [0.4, 0.2, 0.1]), indexing="ij")
    sites = np.stack([x.ravel(), y.ravel(), z.ravel()], axis=1)
    found = columns(run)
    inside = sites[np.linalg.norm(sites, axis=1) < 0.8]
    np.testing.assert_allclose(found["position"], inside, rtol=0, atol=1e-14)
    np.testing.assert_allclose(found["mass"], 4 * np.pi * 0.04**3, rtol=1e-14)
    assert np.all(found["radius"] == 0.04)


def test_jitter_is_a_length(starsilt):
    found = columns(starsilt(one_set("{lattice: {spacing: 0.2, jitter: 0.03}}")))
    displacements = (found["position"].ravel() + 1) % 0.2 - 0.1
    assert stats.kstest(displacements, stats.uniform(-0.03, 0.06).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("weight", "power"), [("1", 3), ("r^2", 5), ("1/r^2", 1)])
def test_random_places_follow_the_weight(starsilt, weight, power):
    run = starsilt(one_set(f"{{random: {{count: 2000, where: r < 1, weight: {weight}}}}}"))
    radii = np.linalg.norm(columns(run)["position"], axis=1)
    assert len(radii) == 2000
    assert radii.max() < 1
    assert stats.kstest(radii**power, "uniform").pvalue > 1e-3


def test_a_plummer_sphere_follows_its_distribution_function(starsilt):
    radius, mass, constant = 0.002, 5, 3
    sphere = f"count: 40000, radius: {radius}, total_mass: {mass}, center: [0.1, 0, 0]"
    run = starsilt(
        one_set(f"{{plummer: {{{sphere}, velocity: [0, 7, 0]}}}}"),
        f"gravity={{constant: {constant}, external: [0, 0, 0]}}",
    )
    found = columns(run)
    places, velocities = found["position"] - [0.1, 0, 0], found["velocity"] - [0, 7, 0]
    radii, speeds = np.linalg.norm(places, axis=1), np.linalg.norm(velocities, axis=1)
    softened = np.hypot(radii, radius)
    assert stats.kstest((radii / softened) ** 3, "uniform").pvalue > 1e-3
    of_escape = speeds**2 * softened / (2 * constant * mass)
    assert stats.kstest(of_escape, stats.beta(1.5, 4.5).cdf).pvalue > 1e-3
    cosines = (places * velocities).sum(axis=1) / (radii * speeds)
    assert stats.kstest(cosines, stats.uniform(-1, 2).cdf).pvalue > 1e-3
    virial = 3 * np.pi / 64 * constant * mass**2 / radius
    assert 0.5 * (found["mass"] * speeds**2).sum() == pytest.approx(virial, rel=0.015)


@pytest.mark.parametrize(("cutoff", "reach"), [("", 3**0.5), (", cutoff: 0.5", 0.5)])
def test_a_plummer_tail_is_redrawn_inside(starsilt, cutoff, reach):
    run = starsilt(one_set(f"{{plummer: {{count: 3000, radius: 1{cutoff}}}, mass: 2}}"))
    found = columns(run)
    assert found["mass"].sum() == 6000
    assert 0.85 * reach < np.linalg.norm(found["position"], axis=1).max() < reach


def test_an_item_of_a_list_outranks_its_set(starsilt):
    items = "[{position: [0.5, 0, 0], mass: 7, velocity: [1, 2, 3]}, {position: [0.25, 0, 0]}]"
    found = columns(starsilt(one_set(f"{{list: {items}, mass: 8*x, birth_time: -x}}")))
    assert found["mass"].tolist() == [7, 2]
    assert found["velocity"].tolist() == [[1, 2, 3], [0, 0, 0]]
    assert found["birth_time"].tolist() == [-0.5, -0.25]


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("{list: [{position: [0, 0, 0]}, {position: [0, 1.5, 0]}]}", ["list.1", "y is 1.5"]),
        ("{list: [{position: [0, 0, 0], id: 5}, {position: [0, 0, 0], id: 5}]}", "the id 5"),
        ("{list: [{position: [0, 0, 0], id: 0}, {position: [0, 0, 0]}]}", "given none"),
        ("{list: [{position: [0, 0, 0]}], density: 2}", "needs a radius"),
        ("{random: {count: 9}, lattice: {spacing: 1}}", "at most one source"),
        ("{random: {count: 9}, mass: -1}", ["p.mass", "negative"]),
        ("{random: {count: 9}, mass: x}", ["p.mass", "negative", "for particle"]),
        ("{random: {count: 9}, velocity: [0, sqrt(x), 0]}", ["vy is not finite", "for particle"]),
        ("{random: {count: 9}, mass: 1, density: 1}", "not both"),
        ("{random: {count: 9, where: r > 2}}", "no room"),
        ("{random: {count: 9, weight: x}}", "negative"),
        ("{random: {count: 9}, dipole: [0, 0, sqrt(-1 - x^2)]}", "mz is not finite"),
        ("{lattice: {spacing: 3}}", "box's width"),
        ("{lattice: {spacing: 1e-9}}", "sites"),
        ("{lattice: {spacing: 0.1, jitter: 0.06}}", "half the spacing"),
        ("{lattice: {spacing: 0.1, where: r > 2}}", "false at every site"),
        ("{plummer: {count: 9, radius: 1}}", "needs total_mass"),
        ("{plummer: {count: 9, radius: 1, total_mass: 1, center: [0, 0, 2]}}", "z is 2"),
    ],
)
def test_check_finds_mistakes(starsilt, text, saying):
    starsilt.refuses(one_set(text), "--check", saying=saying)


def test_a_bad_value_names_the_same_particle_on_any_ranks(starsilt):
    source = one_set("{random: {count: 70000}, mass: 1.6 - r}")
    lines = [
        next(line for line in run.stderr.splitlines() if "starsilt: error" in line)
        for run in (starsilt.refuses(source, ranks=n, saying="negative") for n in [1, 3])
    ]
    assert lines[0] == lines[1]


@pytest.mark.parametrize(
    ("cells", "upper", "count", "neighbours"),
    [([8, 8, 8], [3 * 2**0.5] * 3, 108, 12), ([8, 1, 8], [5, 1, 2 * 3**0.5], 20, 6)],
)
def test_fcc_is_close_packing(starsilt, cells, upper, count, neighbours):
    text = one_set("{lattice: {spacing: 1, kind: fcc}}")
    box = f"domain={{cells: {cells}, lower: [0, 0, 0], upper: {upper}}}"
    position = columns(starsilt(text, box))["position"]
    distances, _ = spatial.KDTree(position, boxsize=upper).query(position, neighbours + 2)
    assert len(position) == count
    np.testing.assert_allclose(distances[:, 1:-1], 1)
    assert distances[:, -1].min() > 1.4

    walled = columns(starsilt(text, box, "domain.boundary=reflecting"))["position"]
    np.testing.assert_allclose(walled.min(axis=0), 0.5)
    assert (walled <= np.array(upper) - 0.5 + 1e-12).all()
    assert spatial.distance.pdist(walled).min() == pytest.approx(1)


def test_a_close_packed_lattice_is_counted_over_all_of_its_region(starsilt):
    state = starsilt(
        """
        domain: {cells: [4, 4, 4], boundary: outflow}
        time: {steps: 0}
        particles:
          high: {lattice: {spacing: 0.2, kind: fcc, where: z > 0.6}}
          next: {random: {count: 3}}
        """
    ).snapshot()
    ids = np.concatenate([state["particles/high/id"], state["particles/next/id"]])
    np.testing.assert_array_equal(ids, np.arange(2 * 18 + 3))
