"""The folders depend on each other in one direction: that of the table in docs/architecture.md."""

import re

from harness import ROOT

LAYOUT = (ROOT / "docs/architecture.md").read_text().split("## Layout")[1].split("\n## ")[0]
ORDER = re.findall(r"(\w+)/`", "".join(re.findall(r"^\|[^|]*", LAYOUT, re.MULTILINE)))
FOLDERS = [ROOT / "gpu", ROOT / "mpi", *filter(lambda path: path.is_dir(), ROOT.glob("src/*"))]
# Each is a file, and a folder and a header of it that the file includes from outside its own.
INCLUDES = [
    (path.relative_to(ROOT), other, header)
    for folder in FOLDERS
    for path in sorted(folder.iterdir())
    for other, header in re.findall(r'^#include "(.*)/(.*)"', path.read_text(), re.MULTILINE)
    if other != folder.name
]


def offenders(is_wrong):
    assert INCLUDES
    return [
        f"{path} includes {other}/{header}"
        for path, other, header in INCLUDES
        if is_wrong(path.parent.name, other, header)
    ]


def test_the_table_names_every_folder_once():
    assert sorted(ORDER) == sorted(folder.name for folder in FOLDERS)


def test_a_folder_includes_only_those_before_it():
    assert offenders(lambda folder, other, _: other not in ORDER[: ORDER.index(folder)]) == []


def test_only_the_run_includes_the_writers():
    assert offenders(lambda folder, other, _: other == "output" and folder != "run") == []


def test_a_module_keeps_its_instance_and_its_kernels_to_itself():
    def is_wrong(folder, other, header):
        shared_kernels = folder == "gpu" or other in ("core", "domain")
        return header == "instance.h" or (header.endswith("_kernels.h") and not shared_kernels)

    assert offenders(is_wrong) == []
