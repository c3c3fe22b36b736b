"""Starting starsilt under a launcher, and reading what the run cost."""

import argparse
import csv
import json
import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# An installed ROOT is PREFIX/share/starsilt.
PROGRAM = ROOT / "build/starsilt" if (ROOT / "src").is_dir() else ROOT / "../../bin/starsilt"
MPIRUN = "mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none -n {ranks}"


class RunFailed(Exception):
    """A run gave no figure. The text says why."""


@dataclass
class Result:
    """What one run left in its summary and its history."""

    summary: dict[str, Any]
    rows: list[dict[str, float]]

    @property
    def step_ms(self) -> float:
        return float(self.summary["step_ms"])

    @property
    def stage_ms(self) -> dict[str, float]:
        return dict(self.summary["stage_ms"])

    @property
    def peak_bytes(self) -> int:
        """On all ranks' devices, were each as full as the fullest."""
        return int(self.summary["peak_device_bytes"] * self.summary["ranks"])

    @property
    def first(self) -> dict[str, float]:
        return self.rows[0]

    @property
    def last(self) -> dict[str, float]:
        return self.rows[-1]

    def change(self, *columns: str) -> float:
        return sum(self.last[name] - self.first[name] for name in columns)


@dataclass(frozen=True)
class Starter:
    """A program, and how to start it."""

    program: Path
    launcher: str
    backend: str
    timeout: float | None

    def start(
        self, ranks: int, arguments: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> str:
        """Runs to the end, and returns the standard output."""
        command = [word.replace("{ranks}", str(ranks)) for word in shlex.split(self.launcher)]
        command += [str(self.program), *arguments, "--backend", self.backend]
        try:
            process = subprocess.Popen(
                command,
                env={**os.environ, **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="replace",
            )
        except OSError as error:
            raise RunFailed(f"cannot start {command[0]}: {error.strerror}") from error
        try:
            stdout, stderr = process.communicate(timeout=self.timeout)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"it was stopped after {self.timeout:g} s") from None
        finally:
            stop(process)
        if process.returncode != 0:
            # What comes before the program's own message is progress.
            cause = stderr[max(stderr.find("starsilt: error"), 0) :].strip()
            raise RunFailed(f"exit status {process.returncode}: {cause or 'no message'}")
        return stdout

    def version(self) -> tuple[str, str]:
        """The program's name for itself, and the commit that it was built from."""
        text = self.start(1, ["--version"])
        version, _, commit = text.strip().partition(", commit ")
        return version, commit or "unknown"

    def run(
        self,
        ranks: int,
        arguments: Sequence[str],
        folder: Path,
        environment: Mapping[str, str] | None = None,
    ) -> Result:
        """Runs an input, with its output in `folder`."""
        summary_path = folder / "run.summary.json"
        summary_path.unlink(missing_ok=True)
        place = f"output.directory={json.dumps(str(folder), ensure_ascii=False)}"
        self.start(ranks, [*arguments, "name=run", place], environment)
        try:
            summary = json.loads(summary_path.read_text())
            with (folder / "run.history.csv").open(newline="") as file:
                rows = [{k: float(v) for k, v in row.items()} for row in csv.DictReader(file)]
        except FileNotFoundError as error:
            raise RunFailed(f"it left no {error.filename}") from error
        if summary["status"] != "finished":
            raise RunFailed(f"it stopped early, by {summary['status']}")
        if summary["ranks"] != ranks:
            raise RunFailed(
                f"the program saw {summary['ranks']} of {ranks} ranks; "
                "is the launcher that of the MPI which it was built with?"
            )
        return Result(summary, rows)


def stop(process: subprocess.Popen[str]) -> None:
    """Asks first, since a launcher that is killed leaves its ranks running."""
    process.terminate()
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        process.kill()


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def launcher_command(text: str) -> str:
    try:
        shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error} in: {text}") from error
    if "{ranks}" not in text:
        raise argparse.ArgumentTypeError("it must hold {ranks}, as in 'srun -n {ranks}'")
    return text


def add_options(parser: argparse.ArgumentParser, launcher: str = MPIRUN) -> None:
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--backend", default="auto", choices=["auto", "cpu", "gpu"])
    parser.add_argument(
        "--launcher",
        type=launcher_command,
        default=launcher,
        metavar="COMMAND",
        help="such as 'srun -n {ranks}'; by default mpirun",
    )
    parser.add_argument("--timeout", type=positive, metavar="SECONDS", help="for each run")


def starter_from(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Starter:
    if not options.program.is_file():
        parser.error(f"{options.program} does not exist; tools/run --version builds it")
    return Starter(options.program.resolve(), options.launcher, options.backend, options.timeout)


def publish(path: Path, text: str) -> None:
    """Replaces a file whole, so that a job which is killed keeps the last one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
