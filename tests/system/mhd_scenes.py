"""The magnetised inputs that more than one test file uses, and the measurements of them."""

import json

import numpy as np
from harness import INPUTS

BLAST = INPUTS / "magnetised_blast.yaml", "output.images=null"

# The frame of a wave that crosses a box of 3 x 1.5 x 1.5 obliquely, with a wavelength of 1.
FRAME = np.array([[1, 2, 2], [-2, 1, 0], [-2, -4, 5]]) / np.sqrt([[9], [5], [45]])
PHASE = "2*pi*(x + 2*y + 2*z)/3"


def case(domain, time, gas, **more):
    return json.dumps({"domain": domain, "time": time, "gas": gas} | more)


def oblique_wave(cells, period, pressure, field, sine, cosine=(0,) * 7):
    """`sine` and `cosine` multiply the density, velocity, pressure and transverse field."""

    def wave(mean, of_sine, of_cosine):
        return f"{mean:.17g} + ({of_sine:.17g})*sin({PHASE}) + ({of_cosine:.17g})*cos({PHASE})"

    def vector(mean, of_sine, of_cosine):
        turned = (np.array(each) @ FRAME for each in (mean, of_sine, of_cosine))
        return [wave(*terms) for terms in zip(*turned, strict=True)]

    k = 2 * np.pi
    potential = [0, cosine[6] / k, -cosine[5] / k], [0, -sine[6] / k, sine[5] / k]
    gas = {
        "density": wave(1, sine[0], cosine[0]),
        "velocity": vector([0, 0, 0], sine[1:4], cosine[1:4]),
        "pressure": wave(pressure, sine[4], cosine[4]),
        "magnetic_field": list(np.array(field) @ FRAME),
        "vector_potential": vector([0, 0, 0], *potential),
    }
    return case({"cells": [2 * cells, cells, cells], "upper": [3, 1.5, 1.5]}, {"end": period}, gas)


def vector_of(snapshot, name):
    return np.array([snapshot[f"gas/{name}_{axis}"] for axis in "xyz"])


def conserved(snapshot):
    density, velocity = snapshot["gas/density"], vector_of(snapshot, "velocity")
    field = vector_of(snapshot, "magnetic")
    energy = snapshot["gas/pressure"] / (snapshot["gamma"] - 1)
    energy += 0.5 * np.sum(density * velocity**2 + field**2, axis=0)
    return np.array([density, *(density * velocity), energy, *field])


def error_after_period(run):
    """The norm of the eight conserved variables' mean changes."""
    change = conserved(run.snapshot()) - conserved(run.snapshot(0))
    return np.linalg.norm(np.abs(change).mean(axis=(1, 2, 3)))


def divergence(snapshot):
    """From the faces, as a share of the strongest field over the finest cell."""
    spacing = (snapshot["upper"] - snapshot["lower"]) / snapshot["cells"]
    total = 0
    for axis, name in enumerate("xyz"):
        faces = snapshot[f"faces/magnetic_{name}"]
        if faces.shape[2 - axis] == snapshot["cells"][axis]:
            faces = np.concatenate([faces, faces.take([0], 2 - axis)], 2 - axis)
        total = total + np.diff(faces, axis=2 - axis) / spacing[axis]
    strongest = np.linalg.norm(vector_of(snapshot, "magnetic"), axis=0).max()
    return np.abs(total).max() * spacing[snapshot["cells"] > 1].min() / strongest


# Noisy gas in a tangled field at a low plasma beta. Its fast half is cold enough for dual energy.
TANGLE = case(
    {"cells": [12, 10, 9], "upper": [1.2, 0.9, 1], "tile": 3},
    {"steps": 4},
    {
        "density": "exp(2*uniform() - 1)",
        "velocity": [f"x > 0.6 ? {cold} : 2*uniform() - 1" for cold in ("x/9", "0.1", "4")],
        "pressure": "x > 0.6 ? 1e-3 : 0.02*exp(-9*uniform())",
        "magnetic_field": [0.5, 0.3, -0.4],
        "vector_potential": ["0.05*uniform()", "0.05*uniform()", "0.05*uniform()"],
    },
)
MIXED_FACES = "domain.boundary=[[inflow, outflow], [reflecting, outflow], [outflow, reflecting]]"
DIFFUSIVE = [
    "gas.viscosity=0.3/density + t",
    "gas.resistivity=(y > 0.3)*(1 + x^2)",
    "gas.conductivity=2*sqrt(pressure/density)",
]
TANGLE_VARIANTS = {
    "periodic": [],
    "bounded": [MIXED_FACES, "species.dye={fraction: uniform() < 0.3}"],
    "falling": [MIXED_FACES, "gravity.external=[0.1*y, -0.05, -0.2]"],
    "stratified": [MIXED_FACES, "gravity.external=[0, 0, -0.2 - z]"],
    "meshed": [
        "domain.boundary=[periodic, periodic, outflow]",
        "gravity={gas: true, constant: 0.05}",
        "gas.floors={density: 0.4}",
        "gas.ceilings={alfven_speed: 1.8}",
        "species.dye={fraction: uniform()}",
    ],
    "sliding": [
        "domain.boundary=[[outflow, inflow], periodic, reflecting]",
        "domain.window={axis: x, speed: 30}",
    ],
}
