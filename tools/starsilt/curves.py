"""Profiles, phase diagrams and the history."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from unyt import unyt_array

from .errors import Error
from .figures import (
    add_colors,
    add_legend,
    axes_for,
    figure_of,
    label,
    scale_curves,
    set_labels,
    set_title,
    unit_text,
)
from .history import History
from .reductions import (
    Field,
    Profile,
    check_bins,
    check_snapshot,
    default_direction,
    profile,
    samples,
)
from .run import Run
from .scales import Limits, scale_for, without_high_tail
from .snapshot import Snapshot
from .units import Amount


def draw_curve(
    ax: Axes,
    snapshot: Snapshot,
    curve: Profile,
    along: str,
    name: Field,
    scale: str,
    limits: Limits,
) -> None:
    position = snapshot.units.shown(curve.position)
    ax.plot(position.d, curve.value.d, marker="." if len(position) <= 64 else "")
    set_labels(ax, label(along, position), label(name, curve.value))
    scale_curves(ax, curve.value, scale, limits)


def plot_profile(
    snapshot: Snapshot,
    field: Field,
    along: str | None = None,
    *,
    center: Sequence[Amount] | None = None,
    axis: str | None = None,
    bins: int | None = None,
    weight: Field | None = None,
    of: str | None = None,
    unit: str | None = None,
    scale: str = "auto",
    limits: Limits = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws the mean of a field along x, y, z, r or R; see `profile`."""
    position, value = profile(
        snapshot, field, along, center=center, axis=axis, bins=bins, weight=weight, of=of
    )
    curve = Profile(position, snapshot.units.shown(value, unit))
    ax = axes_for(ax)
    draw_curve(ax, snapshot, curve, along or default_direction(snapshot), field, scale, limits)
    set_title(ax, snapshot, of or "")
    return figure_of(ax)


def phase_weights(snapshot: Snapshot, of: str | None) -> tuple[unyt_array, str]:
    if of is not None:
        mass = samples(snapshot, "mass", of)
        return (mass, "mass") if mass.d.any() else (unyt_array(np.ones(len(mass))), "count")
    if "density" in snapshot.fields:
        return samples(snapshot, "density", None) * snapshot.cell_volume, "mass"
    return np.ones(np.prod(snapshot.cells)) * snapshot.cell_volume, "volume"


def plot_phase(
    snapshot: Snapshot,
    x: Field,
    y: Field,
    *,
    of: str | None = None,
    bins: int = 96,
    x_unit: str | None = None,
    x_scale: str = "auto",
    x_limits: Limits = None,
    y_unit: str | None = None,
    y_scale: str = "auto",
    y_limits: Limits = None,
    unit: str | None = None,
    scale: str = "auto",
    limits: Limits = None,
    cmap: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws the mass in bins of two fields, or of two columns of the particle set `of`.

    A grid with no density gives the volume.
    """
    check_snapshot(snapshot)
    check_bins(bins)
    right = snapshot.units.shown(samples(snapshot, x, of), x_unit)
    up = snapshot.units.shown(samples(snapshot, y, of), y_unit)
    weights, weight_name = phase_weights(snapshot, of)
    ax = axes_for(ax, (6.4, 4.8))
    across = scale_for(ax, without_high_tail(x, right), x_scale, x_limits, "x_")
    upward = scale_for(ax, without_high_tail(y, up), y_scale, y_limits, "y_")
    edges = [
        (np.geomspace if kind == "log" else np.linspace)(low, high, bins + 1)
        for kind, low, high in (across, upward)
    ]
    known = ~np.isnan(right.d + up.d + weights.d)
    totals = np.histogram2d(right.d[known], up.d[known], edges, weights=weights.d[known])[0].T
    shown = snapshot.units.shown(
        unyt_array(np.where(totals > 0, totals, np.nan), weights.units), unit
    )
    colors = add_colors(ax, shown, f"{weight_name} in a bin", scale, limits, cmap)
    blank = colors.cmap.with_extremes(bad="none")
    ax.pcolormesh(edges[0], edges[1], shown.d, norm=colors.norm, cmap=blank, rasterized=True)
    ax.set(xscale=across.kind, yscale=upward.kind)
    set_labels(ax, label(x, right), label(y, up))
    set_title(ax, snapshot, of or "")
    return figure_of(ax)


def plot_history(
    run: Run | History,
    *columns: str,
    unit: str | None = None,
    scale: str = "auto",
    limits: Limits = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws columns of the history, which must have the same dimensions, against time."""
    if not isinstance(run, Run | History):
        raise Error(f"expected a Run or a History, not {run!r}")
    history = run.history if isinstance(run, Run) else run
    if not columns:
        raise Error(f"name the columns to plot, out of {', '.join(history)}")
    time = history.units.shown(history["time"])
    curves = [history.units.shown(history[column], unit) for column in columns]
    for column, curve in zip(columns, curves, strict=True):
        if curve.units != curves[0].units:
            pair = f"{label(columns[0], curves[0])} and {label(column, curve)}"
            raise Error(f"{pair} cannot share an axis; plot them apart")
    ax = axes_for(ax)
    marker = "." if len(time) <= 64 else ""
    lines = [ax.plot(time.d, curve.d, marker=marker)[0] for curve in curves]
    name = label(columns[0], curves[0]) if len(columns) == 1 else unit_text(curves[0].units)
    set_labels(ax, label("time", time), name)
    if len(columns) > 1:
        add_legend(ax, lines, columns, "best")
    scale_curves(ax, unyt_array([curve.d for curve in curves], curves[0].units), scale, limits)
    return figure_of(ax)
