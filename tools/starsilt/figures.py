"""What all plots share: the figure, its labels and its colour bar.

Names are the user's, so no text is ever read as mathtext.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter
from unyt import Unit, unyt_array

from .errors import unknown
from .reductions import Field
from .scales import Limits, Scale, scale_for, without_high_tail
from .snapshot import Snapshot
from .units import LEVEL, RAISED, Numbers

SUPERSCRIPTS = str.maketrans(LEVEL, RAISED)


class Colors(NamedTuple):
    norm: Normalize
    cmap: Colormap

    def clip(self, values: unyt_array) -> Numbers:
        """Unclipped, zero on a log scale would take the colour of solids."""
        return np.asarray(np.clip(values.d, self.norm.vmin, self.norm.vmax))


def axes_for(ax: Axes | None, size: tuple[float, float] = (6.4, 4.4)) -> Axes:
    return ax or plt.subplots(figsize=size, dpi=130, layout="constrained")[1]


def figure_of(ax: Axes) -> Figure:
    return ax.figure.figure


def unit_text(unit: Unit) -> str:
    if str(unit) == "dimensionless":
        return ""
    text = re.sub(
        r"\*\*(\(-?\d+\)|-?\d+)",
        lambda power: power[1].strip("()").translate(SUPERSCRIPTS),
        str(unit),
    )
    return text.replace("**", "^").replace("*", " ")


def label(field: Field, values: unyt_array) -> str:
    name = field if isinstance(field, str) else getattr(field, "__name__", "value")
    name = "value" if name == "<lambda>" else name
    unit = unit_text(values.units)
    return f"{name} ({unit})" if unit else name


def amount_text(snapshot: Snapshot, amount: unyt_array) -> str:
    shown = snapshot.units.shown(amount)
    return f"{float(shown):.4g} {unit_text(shown.units)}".strip()


def set_labels(ax: Axes, right: str, up: str) -> None:
    ax.set_xlabel(right, parse_math=False)
    ax.set_ylabel(up, parse_math=False)


def set_title(ax: Axes, snapshot: Snapshot, remark: str = "") -> None:
    time = f"t = {amount_text(snapshot, snapshot.time)}"
    ax.set_title(f"{time}, {remark}" if remark else time, fontsize="medium", parse_math=False)


def add_legend(
    ax: Axes, handles: Sequence[Artist], names: Sequence[str], place: Literal["best", "upper right"]
) -> None:
    # Named afterwards, since matplotlib drops an entry whose name starts with an underscore.
    legend = ax.legend(handles, ["name"] * len(names), loc=place, fontsize="small")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def add_colors(
    ax: Axes, values: unyt_array, name: Field, scale: str, limits: Limits, cmap: str | None
) -> Colors:
    """Chooses the colours of `values`, and draws their bar."""
    chosen = scale_for(ax, without_high_tail(name, values), scale, limits, centered=True)
    colors = Colors(chosen.norm, color_map(cmap, chosen))
    bar = ax.figure.colorbar(ScalarMappable(*colors), cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_label(label(name, values), parse_math=False)
    return colors


def color_map(name: str | None, scale: Scale) -> Colormap:
    name = name or ("RdBu_r" if scale.low == -scale.high else "viridis")
    if name not in plt.colormaps:
        raise unknown("matplotlib", "colour map", name, plt.colormaps)
    return plt.colormaps[name].with_extremes(bad="0.6")


def scale_curves(ax: Axes, values: unyt_array, scale: str, limits: Limits) -> None:
    """Without limits the upward axis stays free, to take in curves that are added later."""
    chosen = scale_for(ax, values, scale, limits)
    ax.set_yscale(chosen.kind)
    if limits is not None:
        ax.set_ylim(chosen.low, chosen.high)
    if isinstance(across := ax.xaxis.get_major_formatter(), ScalarFormatter):
        across.set_powerlimits((-2, 5))  # labels such as 0.00025 run into each other
    ax.grid(True, alpha=0.25)
