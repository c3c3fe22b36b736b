"""A species that overflows ends the run, and the message names the cell."""

import pytest

ROW = """
    domain: {cells: [16, 1, 1], boundary: [reflecting, periodic, periodic]}
    time: {steps: 3, dt: 0.1}
    species: {A: {density: 0}, B: {density: 1}}
"""
FLUX = "species.B.flux={where: x > 0.5, flux: 1e308}"
HUGE = "species.B.density=9e289 * (x > 0.8)"
BY_SOURCE = ["step 1: species.B", "`flux` or `fixed`", "cell (15, 0, 0)"]


@pytest.mark.parametrize(
    ("case", "status", "saying"),
    [
        ([FLUX], 1, BY_SOURCE),
        ([FLUX, "species.B.diffusivity=1"], 1, BY_SOURCE),
        ([FLUX, "gas={density: 1, pressure: 1e-3}"], 1, BY_SOURCE),
        ([FLUX, "reactions=[{equation: B -> A, rate: 1}]"], 1, ["step 1", "cell (15, 0, 0)"]),
        ([HUGE, "flow.velocity=[0.1, 0, 0]"], 1, ["step 1: species.B", "the flow", "cell (15, 0"]),
        (
            [HUGE, "reactions=[{equation: B -> 2 B, rate: 2}]"],
            1,
            ["step 1: the reactions in cell (13, 0, 0)", "runs away"],
        ),
        (["species.B.fixed={where: x > 0.9, density: 1e308}"], 2, ["species.B", "cell (14, 0, 0)"]),
        (["species.B.density=1e308"], 2, ["species.B.density", "cell (0, 0, 0)", "to 1e+290"]),
    ],
)
def test_an_overflow_is_named(starsilt, case, status, saying):
    starsilt.refuses(ROW, *case, status=status, saying=saying)


def test_the_cell_is_named_from_another_rank_on_the_device(starsilt):
    starsilt.refuses(ROW, FLUX, status=1, saying=BY_SOURCE, ranks=2, backend="device")
