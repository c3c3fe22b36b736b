"""What a case works with: runs of the program, two panels to draw in, and the errors it finds."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from timing.launch import ROOT, Starter

Array = NDArray[Any]

INPUTS = Path(__file__).parent / "inputs"
EXAMPLES = ROOT / "inputs"


@dataclass(frozen=True)
class Error:
    """A measured difference from the exact answer, and the most that the case accepts."""

    text: str
    value: float
    limit: float


class Run:
    """The history and snapshots of a finished run."""

    def __init__(self, folder: Path, rows: list[dict[str, float]]) -> None:
        self.history = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        self.snapshots = sorted(folder.glob("run.[0-9]*.h5"))

    def read(self, name: str, index: int = -1) -> Array:
        """A dataset or root attribute of one snapshot, without its axes of length 1."""
        with h5py.File(self.snapshots[index]) as file:
            return np.asarray(file.attrs[name] if name in file.attrs else file[name]).squeeze()

    def series(self, name: str) -> Array:
        return np.array([self.read(name, index) for index in range(len(self.snapshots))])

    def centres(self, axis: int = 0) -> Array:
        cells, lower, upper = (self.read(name)[axis] for name in ("cells", "lower", "upper"))
        return np.asarray(lower + (np.arange(cells) + 0.5) * (upper - lower) / cells)

    def radii(self) -> Array:
        """Of every cell, from the origin."""
        z, y, x = np.meshgrid(*(self.centres(axis) for axis in (2, 1, 0)), indexing="ij")
        return np.asarray(np.sqrt(x**2 + y**2 + z**2))


class Panel:
    """Exact answers are black lines, and runs are coloured dots."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes

    def exact(self, x: ArrayLike, y: ArrayLike, label: str = "exact", style: str = "-") -> None:
        known = label in self.axes.get_legend_handles_labels()[1]
        self.axes.plot(x, y, "k" + style, linewidth=0.9, label=None if known else label, zorder=3)

    def measured(self, x: ArrayLike, y: ArrayLike, label: str = "starsilt") -> None:
        self.axes.plot(x, y, "o", markersize=3.5, label=label)

    def convergence(self, counts: Sequence[int], errors: Array, order: int, label: str) -> None:
        self.measured(counts, errors, label)
        slope = errors[-1] * (counts[-1] / np.array(counts)) ** order
        self.exact(counts, slope, f"order {order}", "--" if order == 2 else ":")
        self.axes.set(xscale="log", yscale="log")
        self.axes.set_xticks(counts, [str(count) for count in counts])
        self.axes.set_xticks([], minor=True)

    def name(self, title: str, x: str, y: str, **settings: Any) -> None:
        self.axes.set(xlabel=x, ylabel=y, **settings)
        self.axes.set_title(title, fontsize=10)
        self.axes.legend(frameon=False, fontsize=8)


class Lab:
    def __init__(self, starter: Starter, scratch: Path) -> None:
        self.starter = starter
        self.folders = (scratch / str(number) for number in itertools.count())
        self.figure = Figure(figsize=(8, 2.9), dpi=100, layout="constrained")
        self.left, self.right = (Panel(self.figure.add_subplot(1, 2, n)) for n in (1, 2))

    def run(self, path: Path, *overrides: str) -> Run:
        folder = next(self.folders)
        result = self.starter.run(1, [str(path), "output.images=null", *overrides], folder)
        return Run(folder, result.rows)

    def save(self, path: Path) -> None:
        """With a palette, which makes the file a third as large."""
        pixels, size = FigureCanvasAgg(self.figure).print_to_buffer()  # type: ignore[no-untyped-call]
        image = Image.frombytes("RGBA", size, pixels).convert("RGB")
        image.quantize(64, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def largest(difference: ArrayLike) -> float:
    return float(np.abs(difference).max())


def mean(difference: ArrayLike) -> float:
    return float(np.abs(difference).mean())
