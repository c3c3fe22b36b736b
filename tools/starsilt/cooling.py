"""The gas's cooling time, from the cooling function that its snapshot carries."""

from typing import TYPE_CHECKING

import numpy as np

from .files import open_snapshot
from .units import HYDROGEN_MASS, Numbers

if TYPE_CHECKING:
    from .snapshot import Snapshot

MASS_PER_HYDROGEN = 1.4 * HYDROGEN_MASS  # g


def number_density(snapshot: "Snapshot", density: Numbers) -> Numbers:
    """Of hydrogen nuclei."""
    _, mass, _ = snapshot.units.scales or (1, 1, 1)
    return density * (mass / MASS_PER_HYDROGEN)


def why_no_cooling(snapshot: "Snapshot") -> str | None:
    with open_snapshot(snapshot.path) as file:
        if "cooling" not in file:
            return "a snapshot with the table /cooling, from a recent run with gas.cooling"
    return None


def metal_species(snapshot: "Snapshot") -> tuple[str, ...]:
    """The species that the cooling follows, if any."""
    cooling = snapshot.settings.get("gas", {}).get("cooling")
    follows_metals = isinstance(cooling, dict) and "metallicity" in cooling
    return (f"species/{cooling['metallicity']}",) if follows_metals else ()


def between(nodes: Numbers, values: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The nodes on each side of the values, and the upper one's share. The edges hold beyond."""
    place = np.interp(np.nan_to_num(values), nodes, np.arange(len(nodes)))
    below = place.astype(int)
    return below, np.minimum(below + 1, len(nodes) - 1), place - below


def cooling_time(
    snapshot: "Snapshot",
    density: Numbers,
    pressure: Numbers,
    temperature: Numbers,
    metals: Numbers | None = None,
) -> Numbers:
    """The thermal energy over n²Λ, whatever the heating. It is infinite where nothing cools."""
    with open_snapshot(snapshot.path) as file:
        table = {name: values[()] for name, values in file["cooling"].items()}
    length, mass, time = snapshot.units.scales or (1, 1, 1)
    hydrogen = number_density(snapshot, density) / length**3
    log_temperature = np.log10(temperature)
    thin, dense, denser = between(table["log_n"], np.log10(hydrogen))
    cold, hot, hotter = between(table["log_T"], log_temperature)
    rows = [
        (1 - hotter) * table["log_lambda"][row, cold] + hotter * table["log_lambda"][row, hot]
        for row in (thin, dense)
    ]
    rate = 10 ** ((1 - denser) * rows[0] + denser * rows[1])
    if metals is not None:
        bare = np.minimum(10 ** np.interp(log_temperature, *table["primordial"]), rate)
        rate = bare + metals / density / table["solar_metallicity"][0] * (rate - bare)
    loss = hydrogen**2 * rate
    thermal = pressure / ((snapshot.gamma or np.nan) - 1) * mass / (length * time**2)
    # Gas that has cooled as far as it can is there to rounding, which single precision coarsens.
    cools = log_temperature > table["log_coldest"][0] + 1e-7
    return np.where(cools, thermal / loss / time, np.inf)
