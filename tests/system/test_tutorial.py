"""Does what docs/tutorial.md says, and expects what it promises.

Of its fenced blocks, `sh` is run, and `text` holds lines that the `sh` before it prints, with "..."
for any text. One that starts with "# NAME" is that file, or with "# NAME, continued" its next part.
Any other is a quotation from the input that the page last named.
"""

import os
import re
import shlex
import subprocess
import sys

from harness import INPUTS, LEAN_MPI, MPI_SETTINGS, ROOT
from PIL import Image

PAGE = ROOT / "docs/tutorial.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def make_environment(starsilt, folder):
    """A shell whose `starsilt` and `python` are the ones under test."""
    folder.mkdir()
    program = shlex.quote(str(starsilt.programs / "starsilt"))
    for name, command in [
        ("starsilt", f'{program} "$@" --backend {starsilt.backend}'),
        ("python", f'{shlex.quote(sys.executable)} "$@"'),
    ]:
        (folder / name).write_text(f"#!/bin/sh\nexec {command}\n")
        (folder / name).chmod(0o755)
    packages = os.pathsep.join([str(ROOT / "tools"), *sys.path])
    settings = {"PATH": f"{folder}:{os.environ['PATH']}", "PYTHONPATH": packages}
    settings |= {"OMP_NUM_THREADS": "1", "OMPI_MCA_orte_tmpdir_base": str(folder)}
    return os.environ | MPI_SETTINGS | (LEAN_MPI if starsilt.backend == "cpu" else {}) | settings


def check_commands(commands, promised, folder, environment):
    done = subprocess.run(
        ["bash", "-ec", commands],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert done.returncode == (2 if "starsilt: error" in promised else 0), commands + done.stdout
    for line in promised.splitlines():
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert re.search(f"^{pattern}$", done.stdout, re.MULTILINE), f"{line}\n{done.stdout}"


def test_the_tutorial_works_as_written(starsilt, tmp_path):
    environment = make_environment(starsilt, tmp_path / "bin")
    (tmp_path / "inputs").symlink_to(INPUTS)
    page = PAGE.read_text()
    assert "```" not in BLOCK.sub("", page)
    for block in BLOCK.finditer(page):
        language, text, promised = block.groups("")
        if language == "sh":
            check_commands(text, promised, tmp_path, environment)
        elif named := re.match(r"# (\w+\.\w+)(, continued)?\n", text):
            with (tmp_path / named[1]).open("a" if named[2] else "x") as file:
                file.write(text)
        else:
            quoted = re.findall(r"inputs/(\w+\.yaml)", page[: block.start()])[-1]
            assert text in (INPUTS / quoted).read_text()

    # Every file that the prose or a table names is there, and every figure has something in it.
    named = re.findall(r"`([\w./]+\.(?:png|h5|csv|json|xdmf|yaml|py))`", page)
    places = [tmp_path, tmp_path / "out/cooled", INPUTS]
    assert [name for name in named if not any((place / name).exists() for place in places)] == []
    for name in ["temperature.png", "remnant.png"]:
        assert len(Image.open(tmp_path / name).getcolors(2**24)) > 20
