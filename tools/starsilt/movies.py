"""A plot of each snapshot, joined into a movie."""

import inspect
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from unyt import unyt_array

from .errors import Error, check_choice
from .files import PathName, as_path
from .scales import SCALES, choose_scale, deciding_values
from .snapshot import Snapshot

FORMATS = (".gif", ".mp4", ".webm", ".mov", ".mkv")


def draw(plot: Callable[..., Figure], snapshot: Snapshot, options: dict[str, Any]) -> Figure:
    figure = plot(snapshot, **options)
    if not isinstance(figure, Figure):
        raise Error(f"the plot of a movie must return its Figure, not {figure!r}")
    plt.close(figure)
    return figure


def steady_scales(
    snapshots: Sequence[Snapshot], plot: Callable[..., Figure], options: dict[str, Any]
) -> dict[str, Any]:
    """The options that give every frame the same scales, if `plot` takes them."""
    accepted = inspect.signature(plot).parameters
    if not {"scale", "limits"} <= accepted.keys():
        return {}
    free = {name: value for name, value in options.items() if not name.endswith("limits")}
    found: dict[str, list[unyt_array]] = {}
    for snapshot in snapshots:
        for ax in draw(plot, snapshot, free).axes:
            for prefix, values in deciding_values.get(ax, {}).items():
                found.setdefault(prefix, []).append(values)
    steady: dict[str, Any] = {}
    for prefix, parts in found.items():
        scale, limits = f"{prefix}scale", f"{prefix}limits"
        if scale in accepted and limits in accepted:
            values = unyt_array(np.concatenate([part.d for part in parts]), parts[0].units)
            usual = accepted[scale].default if accepted[scale].default in SCALES else "auto"
            kind, *ends = choose_scale(
                values, options.get(scale, usual), options.get(limits), not prefix
            )
            steady |= {scale: kind, limits: ends}
    return steady


def encode(frames: Sequence[Path], movie: Path, fps: float) -> None:
    if movie.suffix == ".gif":
        first, *others = (Image.open(frame).convert("RGB") for frame in frames)
        first.save(movie, save_all=True, append_images=others, duration=1000 / fps, loop=0)
        return
    command = ["ffmpeg", "-nostdin", "-loglevel", "error", "-framerate", str(fps), "-i", "%d.png"]
    # Most players need this pixel format, and it needs sides of even length.
    command += ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white", "-pix_fmt", "yuv420p"]
    done = subprocess.run([*command, movie.name], cwd=movie.parent, capture_output=True, text=True)
    if done.returncode:
        raise Error(f"ffmpeg failed: {done.stderr.strip()}")


def movie(
    run: Iterable[Snapshot],
    path: PathName,
    plot: Callable[..., Figure],
    *,
    fps: float = 10,
    **options: Any,
) -> Path:
    """Makes a frame of `plot(snapshot, **options)` for each snapshot, all on the same scales.

    Any format but .gif needs ffmpeg. A failure leaves an older file at `path` as it was.
    """
    target = as_path(path)
    check_choice("a movie's suffix", target.suffix.lower(), FORMATS)
    if target.suffix.lower() != ".gif" and not shutil.which("ffmpeg"):
        raise Error(f"a {target.suffix} movie needs ffmpeg on the PATH; a .gif does not")
    if not target.parent.is_dir():
        raise Error(f"cannot write {target}: there is no folder {target.parent}")
    if not 0 < fps < np.inf:
        raise Error(f"fps must be positive, not {fps}")
    snapshots = [] if isinstance(run, Snapshot | str | Path) else list(run)
    if not snapshots:
        raise Error(f"a movie needs a Run or a list with snapshots in it, not {run!r}")
    options |= steady_scales(snapshots, plot, options)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        frames = [Path(folder, f"{number}.png") for number in range(len(snapshots))]
        for snapshot, frame in zip(snapshots, frames, strict=True):
            # A tight box, which a matplotlibrc may ask for, would give each frame its own size.
            with plt.rc_context({"savefig.bbox": "standard"}):
                draw(plot, snapshot, options).savefig(frame)
        made = Path(folder, f"movie{target.suffix.lower()}")
        encode(frames, made, fps)
        made.replace(target)
    return target
