"""The box as seen along an axis, and the particles in it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .errors import Error
from .figures import axes_for, label, set_labels
from .particles import AXES, Particles
from .reductions import line_of_sight
from .snapshot import Snapshot
from .spheres import render_spheres
from .units import LENGTH, Amount, Numbers, number_in

PIXELS = 1200  # along the longer side of a picture of spheres
MOST_ELONGATED = 12  # beyond this, the shorter side is stretched, unless there are grains


class View:
    """Seen from low y, or from high x or z, so that the other two axes point right and up."""

    def __init__(
        self,
        snapshot: Snapshot,
        axis: str | None,
        center: Sequence[Amount] | None,
        width: Amount | None,
        height: Amount | None,
    ) -> None:
        self.snapshot = snapshot
        self.sight = line_of_sight(snapshot, axis)
        self.plane = [index for index in range(3) if index != self.sight]
        self.length = snapshot.units.shown(snapshot.units.attach(1, LENGTH))
        self.lower, self.upper = snapshot.lower.d[self.plane], snapshot.upper.d[self.plane]
        self.box = self.extent()
        if width is None and (center is not None or height is not None):
            raise Error("a center or a height needs a width, for the part of the box to show")
        if width is not None:
            asked = {"width": width, "height": width if height is None else height}
            sides = np.array([number_in(snapshot.lower.units, side) for side in asked.values()])
            for name, side in zip(asked, sides, strict=True):
                if side <= 0:
                    raise Error(f"the {name} must be positive, not {asked[name]}")
            middle = (
                (self.lower + self.upper) / 2
                if center is None
                else snapshot.point(center)[self.plane]
            )
            self.lower, self.upper = middle - sides / 2, middle + sides / 2
        self.sides = self.upper - self.lower
        self.true_shape = self.sides.max() <= MOST_ELONGATED * self.sides.min()

    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, in the unit of the plot's axes."""
        (left, bottom), (right, top) = np.array([self.lower, self.upper]) * float(self.length)
        return left, right, bottom, top

    def axes(self, ax: Axes | None) -> Axes:
        shape = self.sides / self.sides.max()
        width, height = 4.8 * np.maximum(shape, 0.25) * (1.5 if shape[1] < 0.5 else 1)
        return axes_for(ax, (width + 2, height + 0.9))

    def frame(self, ax: Axes) -> None:
        """Comes last, since each image moves the limits."""
        left, right, bottom, top = self.extent()
        aspect = "equal" if self.true_shape else "auto"
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect=aspect)
        set_labels(ax, *(label(AXES[index], self.length) for index in self.plane))

    def has_spheres(self, particles: Particles) -> bool:
        pixel = self.sides.max() / PIXELS
        return "radius" in particles and bool((particles["radius"].d > pixel).any())

    def draw_dots(self, ax: Axes, particles: Particles, colors: Numbers) -> None:
        right, up = particles["position"].d[:, self.plane].T * float(self.length)
        area = np.clip(4000 / max(len(particles), 1), 0.4, 16)  # points squared
        ax.scatter(right, up, area, colors, linewidths=0, rasterized=True)

    def with_images(self, center: Numbers, radius: Numbers) -> tuple[Numbers, NDArray[np.intp]]:
        """Adds the image of each sphere that crosses a periodic face, and its original's index."""
        whose = np.arange(len(radius))
        lower, upper = self.snapshot.lower.d, self.snapshot.upper.d
        for axis in range(3):
            if self.snapshot.periodic[axis] and self.snapshot.cells[axis] > 1:
                shift = np.eye(3)[axis] * (upper - lower)
                below = center[:, axis] - radius[whose] < lower[axis]
                above = center[:, axis] + radius[whose] > upper[axis]
                center = np.concatenate([center, center[below] + shift, center[above] - shift])
                whose = np.concatenate([whose, whose[below], whose[above]])
        return center, whose

    def draw_spheres(
        self, ax: Axes, sets: Sequence[Particles], colors: Numbers, at: float | None
    ) -> None:
        """With `at`, only those that the plane there cuts, at the size of the cut."""
        self.true_shape = True
        radius = np.concatenate([particles["radius"].d for particles in sets])
        center = np.concatenate([particles["position"].d for particles in sets])
        center, whose = self.with_images(center, radius)
        radius, depth = radius[whose], center[:, self.sight]
        shown = (depth >= self.snapshot.lower.d[self.sight]) & (
            depth <= self.snapshot.upper.d[self.sight]
        )
        if at is not None and self.snapshot.cells[self.sight] > 1:
            shown = abs(depth - at) < radius
            radius = np.sqrt(np.maximum(radius**2 - (depth - at) ** 2, 0))
            depth = np.zeros_like(depth)
        pixel = self.sides.max() / PIXELS
        across, upward = np.ceil(self.sides / pixel).astype(int)
        towards = -depth if self.sight == 1 else depth
        place = np.column_stack([center[:, self.plane] - self.lower, towards]) / pixel
        picture = render_spheres(
            place[shown], radius[shown] / pixel, colors[whose[shown]], (upward, across)
        )
        left, _, bottom, _ = self.extent()
        step = pixel * float(self.length)
        extent = (left, left + across * step, bottom, bottom + upward * step)
        ax.imshow(picture, origin="lower", extent=extent, interpolation="hanning")
