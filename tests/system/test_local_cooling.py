"""Cooling that follows a species of metals, and heating from a formula."""

import numpy as np
import pytest
from budgets import assert_budgets_close
from checks import assert_drivers_ranks_and_a_restart_agree
from scenes import ENRICHED
from scipy.optimize import brentq

from starsilt import Snapshot

BOLTZMANN, MYR = 1.380649e-16, 3.15576e13
BOX = """
    units: {length: pc, mass: Msun, time: Myr}
    constants: {Z: 1, T0: 1e6}
    domain: {cells: [4, 1, 1], upper: [1e4, 1, 1]}
    time: {steps: 1, dt: 1e-5}
    gas:
      density: 1.4*m_H/cm^3
      temperature: T0
      cooling: {curve: cie, metallicity: metals}
    species: {metals: {fraction: 0.02*Z}}
"""


def measured_lambda(starsilt, temperature, metallicity):
    run = starsilt(BOX, f"constants={{Z: {metallicity}, T0: {temperature}}}", "time.dt=1e-7")
    share = run.history["gas_cooled"][-1] / run.history["gas_thermal"][0]
    found = Snapshot(run.snapshots[0])["cooling_time"]
    assert np.asarray(found) == pytest.approx(1e-7 / share, rel=2e-3)
    return share * 1.5 * 1.4 / 0.6 * BOLTZMANN * temperature / (1e-7 * MYR)


def test_the_metals_part_of_the_rate_goes_as_their_abundance(starsilt):
    solar = 10 ** (-1.3 * 0.25**2 - 21.25)  # at 10^5.5 K
    none, tenth, twice = (measured_lambda(starsilt, 10**5.5, z) for z in (0, 0.1, 2))
    assert none < 0.05 * solar
    assert [tenth, twice] == pytest.approx(none + np.array([0.1, 2]) * (solar - none), rel=2e-3)


def test_without_metals_hot_gas_cools_by_bremsstrahlung(starsilt):
    """Of Rybicki and Lightman (1979), with their mean Gaunt factor of 1.2, which holds to 20%."""
    assert measured_lambda(starsilt, 1e8, 0) == pytest.approx(
        1.4e-27 * 1e4 * 1.2 * 1.4 * 1.2, rel=0.1
    )


def test_helium_gives_the_primordial_curve_its_second_peak(starsilt):
    """Sutherland and Dopita (1993) have it near 10^4.95 K and 1e-22, and a trough on each side."""
    rates = [measured_lambda(starsilt, 10**power, 0) for power in (4.65, 4.95, 5.8)]
    assert rates[0] < rates[1] > 5 * rates[2]
    assert rates[1] == pytest.approx(1e-22, rel=0.3)


@pytest.mark.parametrize("heating", [2e-26, 2e-25])
def test_heated_gas_finds_its_equilibrium(starsilt, heating):
    def excess(t):
        return (
            2e-19 * np.exp(-1.184e5 / (t + 1000)) + 2.8e-28 * np.sqrt(t) * np.exp(-92 / t) - heating
        )

    formula = f"{heating}*erg/s * density/(1.4*m_H)"
    cooling = f"gas.cooling={{curve: ism, heating: {formula}}}"
    run = starsilt(BOX, cooling, "constants.T0=100", "time={end: 300}")
    assert run.snapshot()["gas/temperature"] == pytest.approx(brentq(excess, 10, 1e4), rel=2e-3)
    assert_budgets_close(run)


def test_drivers_ranks_and_a_restart_change_no_bit(starsilt):
    assert_budgets_close(assert_drivers_ranks_and_a_restart_agree(starsilt, *ENRICHED))


@pytest.mark.parametrize(
    ("cooling", "message"),
    [
        ("{metallicity: metals}", "give one of `curve` and `table`"),
        ("{curve: cie, metallicity: iron}", 'there is no species "iron"'),
        ("{curve: cie, heating: 1e-26*erg/s}", "power per volume"),
        ("{curve: cie, heating: sqrt(-density)}", "heating is not a finite number"),
    ],
)
def test_bad_input_is_refused_by_name(starsilt, cooling, message):
    starsilt.refuses(BOX, f"gas.cooling={cooling}", saying=message)
