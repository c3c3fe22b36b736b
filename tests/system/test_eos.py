"""Isothermal, locally isothermal and barotropic gas."""

import numpy as np
import pytest
from budgets import assert_budgets_close
from checks import assert_drivers_ranks_and_a_restart_agree
from harness import INPUTS
from mhd_scenes import case
from scenes import CLOSED_GAS, CLOSURES
from scipy.integrate import solve_ivp

STIFFENING = "density * (1 + (density/4)^(2/3))"


def line(cells, time, gas, **domain):
    return case({"cells": [cells, 1, 1]} | domain, time, gas)


@pytest.mark.parametrize("field", [{}, {"magnetic_field": [1e-3, 0, 0]}])
@pytest.mark.parametrize("mach", [1.5, 3, 10])
def test_an_isothermal_shock_compresses_by_its_mach_number_squared(starsilt, mach, field):
    """Gas runs into a wall, from which the shock recedes at c / M."""
    gas = {"eos": {"isothermal": 2}, "density": 1, "velocity": [-2 * (mach - 1 / mach), 0, 0]}
    faces = [["reflecting", "inflow"], "periodic", "periodic"]
    run = starsilt(line(64, {"end": 0.3 * mach}, gas | field, boundary=faces))
    last = run.snapshot()
    density = last["gas/density"].ravel()
    assert density[10:30].mean() == pytest.approx(mach**2, rel=0.01)
    assert last["gas/pressure"].ravel() == pytest.approx(4 * density, rel=1e-11)
    assert_budgets_close(run)
    assert not run.history["gas_dual_energy"].any()


@pytest.mark.parametrize("scheme", ["linear", "parabolic"])
@pytest.mark.parametrize(
    ("eos", "density", "speed"),
    [
        ({"isothermal": 3}, 1, 3),
        ({"barotropic": "2*density^1.4"}, 1, np.sqrt(2.8)),
        ({"barotropic": STIFFENING}, 4, np.sqrt(8 / 3)),
        ({"barotropic": "10 + ln(density)"}, 1, 1),  # far softer than its waves are solved for
    ],
)
def test_sound_travels_at_the_root_of_dp_by_drho(starsilt, eos, density, speed, scheme):
    errors = []
    for cells in 32, 64:
        wave = "1e-6*sin(2*pi*x)"
        gas = {"eos": eos, "density": f"{density}*(1 + {wave})", "reconstruction": scheme}
        gas["velocity"] = [f"{speed}*{wave}", 0, 0]
        run = starsilt(line(cells, {"end": 1 / speed}, gas))
        change = run.snapshot()["gas/density"] - run.snapshot(0)["gas/density"]
        errors.append(np.abs(change).mean() / (1e-6 * density))
        assert run.snapshot()["gas/sound_speed"] == pytest.approx(speed, rel=1e-5)
    assert errors[1] < 0.01
    assert np.log2(errors[0] / errors[1]) > 1.7


def test_a_steady_flow_through_a_varying_speed_of_sound_converges_at_second_order(starsilt):
    """The mass flux and rho (v^2 + c^2) are constant."""
    sound = "(1 + 0.3*sin(2*pi*x))"
    speed = f"((5 + sqrt(25 - 4*{sound}^2))/2)"
    gas = {"eos": {"isothermal": sound}, "density": f"1/{speed}", "velocity": [speed, 0, 0]}
    errors = []
    for cells in 64, 128:
        run = starsilt(line(cells, {"end": 0.1}, gas))
        errors.append(
            np.abs(run.snapshot()["gas/density"] / run.snapshot(0)["gas/density"] - 1).mean()
        )
    assert errors[1] < 1e-4
    assert np.log2(errors[0] / errors[1]) > 1.8


def test_a_barotropic_shock_keeps_the_jump_conditions(starsilt):
    """It takes the gas from the soft part of the formula to the stiff one."""
    after = 20
    pressure = [rho * (1 + (rho / 4) ** (2 / 3)) for rho in (1, after)]
    stream = np.sqrt((pressure[1] - pressure[0]) * (1 - 1 / after))
    gas = {"eos": {"barotropic": STIFFENING}, "density": 1, "velocity": [-stream, 0, 0]}
    faces = [["reflecting", "inflow"], "periodic", "periodic"]
    run = starsilt(line(64, {"end": 0.6 * (after - 1) / stream}, gas, boundary=faces))
    assert run.snapshot()["gas/density"].ravel()[10:30].mean() == pytest.approx(after, rel=0.01)
    assert_budgets_close(run)


def test_a_barotropic_atmosphere_rests(starsilt):
    """With P = rho^2 / 2 and g = -1, the density falls as 2 - x."""
    gas = {"eos": {"barotropic": "density^2/2"}, "density": "2 - x"}
    domain = {"cells": [32, 1, 1], "boundary": ["reflecting", "periodic", "periodic"]}
    last = starsilt(case(domain, {"end": 10}, gas, gravity={"external": [-1, 0, 0]})).snapshot()
    assert last["gas/density"].ravel() == pytest.approx(2 - (np.arange(32) + 0.5) / 32, rel=1e-3)
    assert np.abs(last["gas/velocity_x"]).max() < 1e-3


def test_a_species_may_not_hide_the_speed_of_sound(starsilt):
    gas = {"eos": {"isothermal": 1}, "density": 1}
    run = starsilt(line(8, {"steps": 1}, gas), "species.sound_speed.fraction=1", status=2)
    assert "another field" in run.stderr


def test_turbulence_at_mach_10_keeps_its_temperature(starsilt):
    settings = "constants.mach=10", "domain.cells=[16,16,16]", "output.images=null"
    run = starsilt(INPUTS / "turbulence.yaml", *settings)
    last = run.snapshot()
    assert last["gas/pressure"] == pytest.approx(last["gas/density"], rel=1e-11)
    assert run.history["gas_cooled"][-1] > 0.3 * run.history["driving_energy"][-1]
    assert np.ptp(run.history["total_energy"]) < 1e-12 * run.history["driving_energy"][-1]


def test_heat_from_viscosity_and_drag_is_radiated(starsilt):
    gas = {"eos": {"isothermal": 1}, "density": 1, "velocity": [0, "sin(2*pi*x)", 0]}
    run = starsilt(line(64, {"end": 0.5}, gas | {"viscosity": 0.02}))
    last = run.snapshot()
    assert last["gas/pressure"] == pytest.approx(last["gas/density"], rel=1e-14)
    decay = solve_ivp(lambda _, e: -2 * 0.02 * (2 * np.pi) ** 2 * e, (0, 0.5), [0.25], rtol=1e-8)
    assert run.history["gas_cooled"][-1] == pytest.approx(0.25 - decay.y[0, -1], rel=0.01)


@pytest.mark.parametrize("variant", CLOSURES)
def test_drivers_ranks_and_a_restart_change_no_bit(starsilt, variant):
    run = assert_drivers_ranks_and_a_restart_agree(starsilt, CLOSED_GAS, *CLOSURES[variant])
    assert_budgets_close(run)


@pytest.mark.parametrize("before", ["ideal", "{barotropic: density^2}"])
def test_a_restart_may_make_the_gas_isothermal(starsilt, before):
    start = [f"gas.eos={before}", *(["gas.pressure=7"] if before == "ideal" else [])]
    first = starsilt(CLOSED_GAS, *start, "time.steps=2", "output.checkpoints={}")
    last = starsilt(CLOSED_GAS, "--restart", "latest", folder=first.folder).snapshot()
    assert last["gas/pressure"] == pytest.approx(0.25 * last["gas/density"], rel=1e-12)


UNITS = "units={length: pc, mass: Msun, time: Myr}"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            ["gas.pressure=1"],
            "gas.pressure: needs an energy equation, which isothermal gas has not",
        ),
        (["gas.gamma=1.4"], "gas.gamma: needs an energy"),
        (["gas.floors.pressure=1"], "gas.floors.pressure: needs an energy"),
        ([UNITS, "gas.cooling=cie"], "gas.cooling: needs an energy"),
        (["gas.conductivity=1"], "gas.conductivity: needs an energy"),
        (["gas.sources=[{heating: 1}]"], "heating: needs an energy"),
        ([UNITS, "particles.stars={}", "feedback.particles=stars"], "feedback: needs an energy"),
        (["gas.eos={isothermal: 0}"], "is the speed of sound, and must be positive"),
        (["gas.eos={isothermal: x - 0.5}"], "gas.eos.isothermal: is not a positive"),
        (["gas.eos={barotropic: 1/density}"], "rises with the density in"),
        (["gas.eos={barotropic: 3}"], "as a formula of `density`"),
        (["gas.eos={barotropic: density, isothermal: 1}"], "give one of"),
    ],
)
def test_what_cannot_be_is_refused_by_name(starsilt, settings, message):
    starsilt.refuses(CLOSED_GAS, *settings, saying=message)
