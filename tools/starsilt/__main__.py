"""Figures from a run's output, without a script."""

import argparse
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from . import compare, movie, movies
from .curves import plot_history, plot_phase, plot_profile
from .errors import Error, check_choice
from .figures import amount_text
from .maps import plot_particles, plot_projection, plot_slice
from .run import Run, open_either
from .scales import SCALES
from .snapshot import Snapshot

OPTIONS: dict[str, dict[str, Any]] = {
    "field": {"help": "a grid field, such as density, or a formula"},
    "x": {"help": "the field along the bottom"},
    "y": {"help": "the field up the side"},
    "sets": {"nargs": "*", "help": "particle sets; by default all"},
    "columns": {"nargs": "*", "help": "of the history, with the same dimensions"},
    "--time": {"help": "takes the snapshot nearest to this, such as '4 Myr'"},
    "--index": {"type": int, "help": "takes this snapshot, from 0; by default the last"},
    "--fps": {"type": float, "help": "frames a second of a movie; 10"},
    "--axis": {"help": "the line of sight; by default an unused axis, else y. For R, its axis: z"},
    "--at": {"help": "the place of the cut along the axis, such as '10 pc'"},
    "--along": {"help": "x, y, z, r or the cylindrical R; by default r, or the axis of a 1-D run"},
    "--center": {"nargs": 3, "metavar": ("X", "Y", "Z"), "help": "of the view, or of r"},
    "--width": {"help": "of the part to zoom in on"},
    "--height": {"help": "of that part; by default its width"},
    "--particles": {"action": "store_true", "help": "draws the particles on top"},
    "--color": {"help": "a column to colour by, such as speed"},
    "--of": {"metavar": "SET", "help": "a particle set to take instead of the grid"},
    "--bins": {"type": int, "help": "how many, along each axis"},
    "--weight": {"help": "a field to weight the mean by, such as density"},
    "--cmap": {"help": "one of matplotlib's colour maps"},
}
for prefix, subject in (("", "the values"), ("x-", "x"), ("y-", "y")):
    OPTIONS |= {
        f"--{prefix}unit": {"help": f"of {subject}, such as g/cm^3"},
        f"--{prefix}scale": {"choices": SCALES, "help": f"of {subject}"},
        f"--{prefix}limits": {"nargs": 2, "metavar": ("LOW", "HIGH"), "help": f"of {subject}"},
    }

SCALE = "--unit --scale --limits"
SERIES = f"{SCALE} --time --index --fps"
MAP = f"--axis --center --width --height --cmap {SERIES}"
PHASE_AXES = "--x-unit --x-scale --x-limits --y-unit --y-scale --y-limits"
PLOTS: dict[str, tuple[Callable[..., Figure], str, str]] = {
    "slice": (plot_slice, "one layer of cells", f"field --at --particles {MAP}"),
    "projection": (plot_projection, "a field through the whole box", f"field --particles {MAP}"),
    "particles": (plot_particles, "grains as spheres, others as dots", f"sets --color --at {MAP}"),
    "profile": (
        plot_profile,
        "a mean along an axis or a radius",
        f"field --along --center --axis --bins --weight --of {SERIES}",
    ),
    "phase": (
        plot_phase,
        "mass in bins of two fields",
        f"x y --of --bins --cmap {PHASE_AXES} {SERIES}",
    ),
    "history": (plot_history, "columns of the history against time", f"columns {SCALE}"),
}
PATH_HELP = "a run's output folder, FOLDER/NAME, or one snapshot"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m starsilt", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("info", help="what a run holds").add_argument("path", help=PATH_HELP)
    for name, (_, summary, options) in PLOTS.items():
        command = commands.add_parser(name, help=summary, argument_default=argparse.SUPPRESS)
        command.add_argument("path", help=PATH_HELP)
        for option in options.split():
            command.add_argument(option, **OPTIONS[option])
        command.add_argument("-o", "--output", help="a picture, or a .mp4 or .gif of the whole run")
    command = commands.add_parser("compare", help="whether two runs have the same shapes and bytes")
    command.add_argument("path", help=PATH_HELP)
    command.add_argument("other", help="another of the same kind")
    command.add_argument("--ignore", nargs="+", default=(), metavar="NAME", help="such as input")
    return parser


def describe(source: Run | Snapshot) -> None:
    if isinstance(source, Run):
        print(f"run        {source.folder / source.name}")
        print(f"snapshots  {len(source)}")
    if source:
        snapshot = source[-1] if isinstance(source, Run) else source
        sides = zip(snapshot.lower, snapshot.upper, strict=True)
        box = [" to ".join(amount_text(snapshot, end) for end in side) for side in sides]
        print(f"time       {amount_text(snapshot, snapshot.time)}, step {snapshot.step}")
        print(f"box        {', '.join(box)}")
        if snapshot.fields:
            print(f"cells      {' x '.join(map(str, snapshot.cells))}")
            print(f"fields     {', '.join(snapshot.fields)}")
            print(f"derived    {', '.join(snapshot.derived)}")
        if snapshot.faces:
            print(f"faces      {', '.join(snapshot.faces)}")
        for name, particles in snapshot.particles.items():
            print(f"particles  {name}: {len(particles)} with {', '.join(particles.columns)}")
    if isinstance(source, Run):
        print(f"history    {', '.join(source.history)}")


def pick_snapshot(source: Run | Snapshot, time: str | None, index: int | None) -> Snapshot:
    if time is not None and index is not None:
        raise Error("give either --time or --index, not both")
    if isinstance(source, Run):
        return source.at(time) if time is not None else source[-1 if index is None else index]
    if time is not None or index is not None:
        raise Error("--time and --index choose from a run, but this is one snapshot")
    return source


def make_plot(command: str, source: Run | Snapshot, options: dict[str, Any]) -> Path:
    plot = PLOTS[command][0]
    subjects = [options[name] for name in ("field", "x", "y") if name in options]
    name = ".".join([*subjects, command, "png"]).replace("/", "_")
    output = Path(options.pop("output", name)).expanduser()
    time, index = options.pop("time", None), options.pop("index", None)
    suffix = output.suffix.lower()
    if suffix in movies.FORMATS:
        if command == "history" or isinstance(source, Snapshot) or (time, index) != (None, None):
            raise Error("a movie shows a whole run's snapshots: name its folder, and no one time")
        movie(source, output, plot, **options)
        return output
    pictures = [f".{kind}" for kind in FigureCanvasBase.get_supported_filetypes()]
    check_choice("the output's suffix", suffix, dict.fromkeys([*pictures, *movies.FORMATS]))
    if options.pop("fps", None) is not None:
        raise Error("--fps is for a movie, such as -o movie.mp4")
    if command != "history":
        figure = plot(pick_snapshot(source, time, index), **options)
    elif isinstance(source, Run):
        figure = plot(source, *options.pop("columns", ()), **options)
    else:
        raise Error("a snapshot has no history; name the run's folder")
    figure.savefig(output, bbox_inches="tight")
    return output


def main(arguments: Sequence[str]) -> int:
    """Gives 0, or 1 where two runs differ, or 2 after a mistake."""
    # argparse would take -1e3 and -10pc for options.
    words = [f" {word}" if re.match(r"-\.?\d", word) else word for word in arguments]
    options = vars(make_parser().parse_args(words))
    command = options.pop("command")
    try:
        source = open_either(options.pop("path"))
        if command == "compare":
            differences = compare(source, **options)
            print("\n".join(differences) or "the same shapes and bytes")
            return int(bool(differences))
        if command == "info":
            describe(source)
        else:
            print(make_plot(command, source, options))
    except (Error, OSError) as error:
        print(f"starsilt: error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    matplotlib.use("agg")
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # ends quietly under `| head`
    warnings.formatwarning = lambda message, *_, **__: f"starsilt: warning: {message}\n"
    sys.exit(main(sys.argv[1:]))
