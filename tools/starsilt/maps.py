"""Pictures along an axis: slices, projections and particles."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from unyt import unyt_array

from .curves import draw_curve
from .errors import Error
from .figures import add_colors, add_legend, amount_text, axes_for, figure_of, set_title
from .particles import AXES, Particles
from .reductions import Field, Profile, cut, particle_values, place_along, projection
from .scales import Limits
from .snapshot import Snapshot
from .units import LENGTH, Amount, Numbers
from .view import View

# Of the sets, in turn. None is near the usual colour maps.
SET_COLORS = ("#f08a3c", "#4c9be8", "#e0507a", "#8a6fd6", "#a5714e", "#777777")


def chosen_sets(snapshot: Snapshot, names: bool | str | Sequence[str]) -> list[Particles]:
    if isinstance(names, bool):
        return list(snapshot.particles.values()) if names else []
    return [snapshot.particles[name] for name in ([names] if isinstance(names, str) else names)]


def draw_sets(
    ax: Axes, view: View, sets: Sequence[Particles], colors: Sequence[Numbers], at: float | None
) -> None:
    spheres = [view.has_spheres(particles) for particles in sets]
    if any(spheres):
        places = np.flatnonzero(spheres).tolist()
        joined = np.concatenate([colors[place] for place in places])
        view.draw_spheres(ax, [sets[place] for place in places], joined, at)
    for particles, color, drawn in zip(sets, colors, spheres, strict=True):
        if len(particles) and not drawn:
            view.draw_dots(ax, particles, color)


def draw_by_set(ax: Axes, view: View, sets: Sequence[Particles], at: float | None) -> None:
    order = list(view.snapshot.particles)
    tints = [to_rgba(SET_COLORS[order.index(each.name) % len(SET_COLORS)]) for each in sets]
    colors = [np.tile(tint, (len(each), 1)) for each, tint in zip(sets, tints, strict=True)]
    draw_sets(ax, view, sets, colors, at)
    if len(sets) > 1:
        keys = [Line2D([], [], marker="o", linestyle="", color=tint) for tint in tints]
        add_legend(ax, keys, [each.name for each in sets], "upper right")


def draw_map(
    ax: Axes | None,
    view: View,
    values: unyt_array,
    name: Field,
    scale: str,
    limits: Limits,
    cmap: str | None,
    sets: Sequence[Particles],
    at: float | None,
) -> Axes:
    """A map that is one cell high or wide is a curve."""
    snapshot = view.snapshot
    if values.size == 1 and max(snapshot.cells) > 1:
        raise Error(f"along {AXES[view.sight]} this 1-D run is one cell; leave out the axis")
    if 1 in values.shape:
        along = AXES[view.plane[values.shape[0] > 1]]
        ax = axes_for(ax)
        curve = Profile(snapshot.centers(along), values.ravel())
        draw_curve(ax, snapshot, curve, along, name, scale, limits)
        for particles in sets:
            places = snapshot.units.shown(particles[along]).d
            ax.plot(places, np.full(len(places), 0.02), "|", transform=ax.get_xaxis_transform())
        return ax
    ax = view.axes(ax)
    colors = add_colors(ax, values, name, scale, limits, cmap)
    ax.imshow(colors.clip(values), colors.cmap, colors.norm, origin="lower", extent=view.box)
    draw_by_set(ax, view, sets, at)
    view.frame(ax)
    return ax


def plane_text(view: View, place: float) -> str:
    if view.snapshot.cells[view.sight] == 1:
        return ""
    amount = view.snapshot.units.attach(place, LENGTH)
    return f"{AXES[view.sight]} = {amount_text(view.snapshot, amount)}"


def plot_slice(
    snapshot: Snapshot,
    field: Field,
    axis: str | None = None,
    at: Amount | None = None,
    *,
    center: Sequence[Amount] | None = None,
    width: Amount | None = None,
    height: Amount | None = None,
    particles: bool | str | Sequence[str] = False,
    unit: str | None = None,
    scale: str = "auto",
    limits: Limits = None,
    cmap: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws the layer of cells across `axis` that holds `at`, or else the center of the view."""
    view = View(snapshot, axis, center, width, height)
    at = center[view.sight] if at is None and center is not None else at
    place = place_along(snapshot, view.sight, at)
    values = snapshot.units.shown(cut(snapshot, field, axis, place), unit)
    sets = chosen_sets(snapshot, particles)
    ax = draw_map(ax, view, values, field, scale, limits, cmap, sets, place)
    set_title(ax, snapshot, plane_text(view, place))
    return figure_of(ax)


def plot_projection(
    snapshot: Snapshot,
    field: Field,
    axis: str | None = None,
    *,
    center: Sequence[Amount] | None = None,
    width: Amount | None = None,
    height: Amount | None = None,
    particles: bool | str | Sequence[str] = False,
    unit: str | None = None,
    scale: str = "auto",
    limits: Limits = None,
    cmap: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws the integral of a density along `axis`, or the mass-weighted mean of another field."""
    view = View(snapshot, axis, center, width, height)
    values, method = projection(snapshot, field, view.sight)
    values = snapshot.units.shown(values, unit)
    sets = chosen_sets(snapshot, particles)
    name = field
    if method == "integral" and isinstance(field, str):
        name = "column density" if field == "density" else f"column density of {field}"
    ax = draw_map(ax, view, values, name, scale, limits, cmap, sets, None)
    set_title(ax, snapshot, f"{method} along {AXES[view.sight]}")
    return figure_of(ax)


def plot_particles(
    snapshot: Snapshot,
    sets: str | Sequence[str] = (),
    axis: str | None = None,
    at: Amount | None = None,
    *,
    color: Field | None = None,
    center: Sequence[Amount] | None = None,
    width: Amount | None = None,
    height: Amount | None = None,
    unit: str | None = None,
    scale: str = "linear",
    limits: Limits = None,
    cmap: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws grains as spheres of their true size, and other particles as dots.

    They are coloured by set, or by the column `color`. `at` keeps the grains that a plane cuts.
    """
    view = View(snapshot, axis, center, width, height)
    chosen = chosen_sets(snapshot, sets or True)
    if not chosen:
        raise Error(f"{snapshot.path.name} has no particle sets")
    place = None if at is None else place_along(snapshot, view.sight, at)
    if color is None:
        if (unit, scale, cmap) != (None, "linear", None) or limits is not None:
            raise Error("unit, scale, limits and cmap are for a color, such as 'speed'")
        ax = view.axes(ax)
        draw_by_set(ax, view, chosen, place)
    else:
        chosen = [each for each in chosen if len(each)] or chosen[:1]
        values = [snapshot.units.shown(particle_values(each, color), unit) for each in chosen]
        ax = view.axes(ax)
        joined = unyt_array(np.concatenate([each.d for each in values]), values[0].units)
        colors = add_colors(ax, joined, color, scale, limits, cmap)
        tints = [colors.cmap(colors.norm(colors.clip(each))) for each in values]
        draw_sets(ax, view, chosen, tints, place)
    view.frame(ax)
    set_title(ax, snapshot, "" if place is None else plane_text(view, place))
    return figure_of(ax)
