"""Pictures, read back as a person would: by matching their colours against the colour bar."""

import h5py
import numpy as np
import pytest
from harness import cell_centres
from pictures import Picture
from PIL import Image
from scenes import GRADIENTS, images

STARS = f"""{GRADIENTS}
    particles:
      one: {{list: [{{position: [3, 0.5, 0.25], mass: 1}}]}}
      many: {{random: {{count: 3000, where: x < 1}}, mass: 1}}
"""


def test_slices_show_the_layer_asked_for(starsilt):
    run = starsilt(
        GRADIENTS,
        images(
            "{fields: [density, pressure, velocity_x]}",
            "{fields: density, axis: z, at: 0.3, range: [2, 12]}",
            "{fields: density, axis: x, at: 4, scale: log}",
        ),
    )
    snapshot = run.snapshot()
    density = snapshot["gas/density"]
    assert Picture(run, "density").frame.shape == (192, 768, 3)
    Picture(run, "density").assert_spans(density[:, 20, :])
    Picture(run, "pressure").assert_spans(np.log(snapshot["gas/pressure"][:, 20, :]))
    velocity = snapshot["gas/velocity_x"][:, 20, :]
    Picture(run, "velocity_x").assert_shows(velocity, -velocity.max(), velocity.max())
    Picture(run, "density-2").assert_shows(density[7], 2, 12)
    Picture(run, "density-3").assert_spans(np.log(density[:, :, -1]))


def test_projections_integrate_density_and_weight_the_rest_by_mass(starsilt):
    run = starsilt(
        GRADIENTS,
        images(
            "{fields: density, kind: projection, range: [0, 60]}",
            "{fields: pressure, kind: projection, axis: x, scale: log, range: [1, 1e6]}",
        ),
        backend="device",
        ranks=2,
    )
    snapshot = run.snapshot()
    x, _, z = cell_centres(snapshot)
    Picture(run, "density").assert_shows((2 * (1 + x + 5 * z * x) + 16 / 3)[:, 0, :], 0, 60)
    mean = np.average(snapshot["gas/pressure"], axis=2, weights=snapshot["gas/density"])
    Picture(run, "pressure").assert_shows(np.log10(mean), 0, 6)


def saved(run, label):
    with h5py.File(run.file(f"*.{label}.00000.data.h5")) as file:
        return file["values"][()]


def test_formulas_are_drawn_as_fields(starsilt):
    entries = images(
        '{fields: {beta: "2*pressure/(magnetic_x^2 + magnetic_z^2)"}, data: true}',
        "{fields: [density, {density: vx*z + t}], axis: z, at: 0.3, data: true}",
    )
    run = starsilt(GRADIENTS, "gas.magnetic_field=[3, 0, 4]", entries, backend="device", ranks=2)
    x, y, z = cell_centres(run.snapshot())
    beta = (10 ** (x + y - 2 * z) / 12.5)[:, 20, :]
    np.testing.assert_allclose(saved(run, "beta"), beta, rtol=1e-12)
    Picture(run, "beta").assert_spans(np.log(beta))
    np.testing.assert_allclose(saved(run, "density-2"), np.tile(((x - 1) * z)[7], (40, 1)))


def test_a_formula_is_projected_around_solid_cells(starsilt):
    entries = images(
        "{fields: {sum: x*density/density}, kind: integral, data: true}",
        "{fields: {mean: 1/density}, kind: projection, data: true}",
    )
    run = starsilt(GRADIENTS, "domain.solid=y > 1.5", entries)
    x, y, z = cell_centres(run.snapshot())
    np.testing.assert_allclose(saved(run, "sum"), np.tile(1.5 * x[0], (24, 1)), rtol=1e-12)
    density = (1 + x + 2 * y**2 + 5 * z * x)[:, :30]
    np.testing.assert_allclose(saved(run, "mean"), 1 / density.mean(axis=1), rtol=1e-12)


def test_a_projected_density_is_labelled_as_a_column_density(starsilt):
    """The title starts with the letters of a formula's that is named so."""
    run = starsilt(GRADIENTS, images("{fields: [density, {column: x}], kind: projection}"))
    density, column = (
        np.asarray(Image.open(run.file(f"*.{name}.00000.png")))[:42]
        for name in ("density", "column")
    )
    end = np.flatnonzero((column != column[0, 0]).any(axis=(0, 2))).max()
    assert np.array_equal(density[:, :end], column[:, :end])


def test_more_cells_than_pixels_are_averaged(starsilt):
    stripes = "gas.density=2 + x + cos(pi*floor(x/4*3071))*(x < 3.9)"
    run = starsilt(GRADIENTS, "domain.cells=[3071, 4, 1]", stripes, images("{range: [0, 8]}"))
    x = (np.arange(48) + 0.5) / 12
    Picture(run, "density", width=1536).assert_shows(np.tile(2 + x, (4, 1)), 0, 8)


def test_one_dimension_gives_a_curve(starsilt):
    run = starsilt(GRADIENTS, "domain.cells=[1, 40, 1]", images("{range: [5, 20]}"))
    frame = Picture(run, "density").frame
    assert frame.shape == (480, 768, 3)
    columns = np.arange(20, 750, 10)
    ink = (frame[:, columns] - frame[-1, 0]).sum(axis=-1)
    heights = (ink * (np.arange(480)[:, None] + 0.5)).sum(axis=0) / ink.sum(axis=0)
    y = 2 * (columns + 0.5) / 768
    np.testing.assert_allclose(5 + 15 * heights / 480, 8 + 2 * y**2, atol=0.02)


def test_particles_are_drawn_where_they_are(starsilt):
    run = starsilt(STARS, images("{particles: false}", "{}"))
    changed = (Picture(run, "density").frame != Picture(run, "density-2").frame).any(axis=-1)
    assert changed[:, :190].mean() > 0.2
    rows, columns = np.nonzero(changed[:, 200:])
    centre = [columns.mean() + 200.5, rows.mean() + 0.5]
    np.testing.assert_allclose(centre, [3 * 192, 0.25 * 192], atol=0.1)


def test_particles_without_gas_give_their_number_per_area(starsilt):
    lattice = "particles={grid: {lattice: {spacing: 1/64, where: z < x/8 && y < 0.5}, mass: 1}}"
    entry = images("{particles: false, range: [0, 2e5]}")
    run = starsilt(GRADIENTS, "gas=null", "time.dt=1", lattice, entry)
    x, _, z = run.snapshot()["particles/grid/position"].T
    counts, _, _ = np.histogram2d(z, x, bins=(64, 256), range=[(0, 1), (0, 4)])
    assert counts.max() == 32
    Picture(run, "particles").assert_shows(counts * 64**2, 0, 2e5)


def test_pictures_have_the_same_bytes_on_any_ranks(starsilt):
    # Terms that differ by many decades and cancel would show any rounding in the order of a sum.
    noise = 'gas.velocity=["(y < 1 ? 1 : -1)*10^(9*abs(y - 1))/1e6 + 1e-13*normal()", 0, 0]'
    entries = images("{fields: [pressure, particles]}", "{fields: velocity_x, kind: projection}")
    arguments = (STARS, noise, "gas.density=1", entries)
    pictures = [
        {path.name: path.read_bytes() for path in run.out.glob("*.png")}
        for run in (
            starsilt(*arguments),
            starsilt(*arguments, "domain.ranks=[1, 3, 1]", ranks=3, threads=2),
            starsilt(*arguments, "domain.ranks=[2, 2, 2]", ranks=8, checking=True),
        )
    ]
    assert len(pictures[0]) == 3
    assert pictures[0] == pictures[1] == pictures[2]


@pytest.mark.parametrize(
    ("entry", "saying"),
    [
        ("{fields: [presure]}", "did you mean pressure"),
        ("{fields: []}", "empty"),
        ("{fields: {}}", "empty"),
        ("{fields: {beta: 2*presure}}", "did you mean pressure"),
        ("{fields: {../beta: pressure}}", "a name is up to"),
        ("{fields: {beta: [1, 2]}}", "expected a formula"),
        ("{fields: particles}", "no particles"),
        ("{axis: z, at: 1.5}", "outside the box"),
        ("{kind: projection, at: 1}", "only a slice"),
        ("{range: [2, 2]}", "below the second"),
        ("{range: [2, 2 + 1e-12]}", "too close"),
        ("{range: [-3, 2], scale: log}", "positive"),
    ],
)
def test_bad_entries_are_refused(starsilt, entry, saying):
    starsilt.refuses(GRADIENTS, images(entry), saying=["output.images", saying])


def test_a_line_cannot_be_seen_end_on(starsilt):
    starsilt.refuses(GRADIENTS, "domain.cells=[8, 1, 1]", images("{axis: x}"), saying="single cell")
