"""Problems that fill an H100, whose arrays have more than 2^31 items.

Each repeats a small periodic problem along every axis, and so has that problem's means.
"""

import pytest

GAS = """
    domain: {{cells: [{side}, {side}, {side}], upper: [{side}, {side}, {side}]}}
    time: {{steps: 6}}
    define: {{phase: "2*pi*(x + 2*y - z)/40"}}
    gas:
      density: 1 + 0.5*sin(phase)
      velocity: ["0.8*cos(phase)", "sin(2*pi*z/40)", 0.3]
      pressure: 1 + 0.4*cos(phase)
    output:
      snapshots: none
      history:
        sums:
          all: {{value: density^2*pressure}}
          top: {{value: density^2*pressure, where: "z > {side} - 40"}}
"""

# One species alone can have more than 2^31 cells.
SPECIES = """
    domain: {{cells: [{side}, {side}, {side}], upper: [{side}, {side}, {side}]}}
    time: {{steps: 3, dt: 0.1}}
    species:
      A: {{density: "1 + 0.5*sin(2*pi*(x + 2*y - z)/40)", diffusivity: 1}}
    reactions:
      - {{equation: 2 A -> A, rate: 0.5}}
    output:
      snapshots: none
      history:
        sums:
          all: {{value: A^2}}
          top: {{value: A^2, where: "z > {side} - 40"}}
"""


@pytest.mark.parametrize(("problem", "side"), [(GAS, 880), (SPECIES, 1320)], ids=["gas", "species"])
def test_a_repeated_problem_has_the_means_of_one_period(starsilt, problem, side):
    side = side if starsilt.backend == "gpu" else 80
    one, many = (starsilt(problem.format(side=cells)).history for cells in (40, side))
    assert abs(one["all"][-1] / one["all"][0] - 1) > 1e-3
    assert many["all"][-1] / side**3 == pytest.approx(one["all"][-1] / 40**3, rel=1e-11)
    assert many["top"][-1] / side**2 == pytest.approx(one["all"][-1] / 40**2, rel=1e-11)
