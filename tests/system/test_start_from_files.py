"""Gas and particles from snapshots, and particles from Gadget HDF5."""

import json
import shutil
import sys

import h5py
import numpy as np
import pytest
from checks import table_of
from harness import assert_same_bits

UNITS = {"length": "pc", "mass": "Msun", "time": "Myr"}
DOMAIN = {"cells": [12, 8, 6], "tile": 2, "lower": [-48, -32, 0], "upper": [48, 32, 48]}
FIRST = {
    "units": UNITS,
    "domain": DOMAIN,
    "time": {"steps": 3, "dt": 1e-4},
    "gas": {
        "density": "0.03*(1 + uniform())",
        "velocity": ["normal()", "2*normal()", "z/10"],
        "temperature": "8000*(1 + uniform())",
    },
    "particles": {
        "dust": {"list": [{"position": [-48, -32, 0], "id": 2**63 - 1, "radius": 0.25}]},
        "none": {},
        "stars": {
            "random": {"count": 50},
            "mass": "2e6*(1 + uniform())",
            "velocity": ["normal()", "normal()", "normal()"],
            "birth_time": "-5 - uniform()",
        },
    },
    "feedback": {"particles": "stars"},
}


def second(path, **changes):
    """FIRST again, from its snapshot, for no steps. A section set to None is left out."""
    files = {
        "time": {"steps": 0},
        "gas": {"file": str(path)},
        "particles": {name: {"file": str(path)} for name in FIRST["particles"]},
    }
    return json.dumps({key: value for key, value in (FIRST | files | changes).items() if value})


def only_gas(path, **changes):
    return second(path, particles=None, feedback=None, **changes)


def only_set(file, **changes):
    file = {"path": file} if not isinstance(file, dict) else file
    particles = {"p": {"file": file | {"path": str(file["path"])}}}
    return second(None, **({"gas": None, "feedback": None, "particles": particles} | changes))


@pytest.fixture(scope="module")
def first(starsilt):
    return starsilt(json.dumps(FIRST), ranks=2)


def altered(first, folder, change):
    path = shutil.copy(first.snapshots[-1], folder / "altered.h5")
    with h5py.File(path, "r+") as file:
        change(file)
    return path


def rounding_factor(file, name):
    """Heat is stored as part of the total energy, and rounds as that does."""
    if name not in ["gas/pressure", "gas/temperature"]:
        return 1
    speed_squared = sum(file[f"gas/velocity_{axis}"][()] ** 2 for axis in "xyz")
    return 1 + file["gas/density"][()] * speed_squared / (3 * file["gas/pressure"][()])


def assert_same_state(found, written, rtol, unit=(1, 1, 1)):
    """`unit` is the length, mass and time of `found`, in those of the file `written`."""
    with h5py.File(written) as file:
        groups = [file["gas"], *file["particles"].values()]
        for dataset in (dataset for group in groups for dataset in group.values()):
            name, values = dataset.name[1:], dataset[()]
            if name.endswith("/id"):
                assert np.array_equal(found[name], values)
                continue
            values = values.astype(float) - name.endswith("birth_time") * file.attrs["time"]
            scale = np.prod(np.array(unit, float) ** dataset.attrs["dimensions"][:3])
            size = 48 if name.endswith("position") else abs(values) * rounding_factor(file, name)
            assert found[name].shape == values.shape, name
            assert np.all(abs(found[name] * scale - values) <= rtol * size), name


@pytest.mark.parametrize("backend", [None, "device"])
def test_a_snapshot_reads_back_as_it_was_written(starsilt, first, backend):
    written = first.snapshot()
    assert np.any(written["particles/stars/mass"] < written["particles/stars/initial_mass"])
    found = starsilt(second(first.snapshots[-1]), ranks=2, backend=backend).snapshot()
    assert found["time"] == 0 < written["time"]
    assert_same_state(found, first.snapshots[-1], 2e-15)
    for name in ["gas/density", "particles/stars/initial_mass", "particles/stars/velocity"]:
        assert np.array_equal(found[name], written[name])


def test_a_run_from_a_snapshot_has_the_same_bits_on_any_ranks(starsilt, first):
    source = second(first.snapshots[-1], time=FIRST["time"])
    one = starsilt(source)
    assert one.history["supernovae"][-1] > 0
    assert_same_bits(one, starsilt(source, ranks=3, checking=True))


def test_a_run_from_a_snapshot_restarts_and_its_checkpoint_is_no_file(starsilt, first):
    source = second(first.snapshots[-1], time=FIRST["time"])
    begun = starsilt(source, "time.steps=1", "output.checkpoints={}")
    checkpoint = begun.file("*.checkpoint.*")
    starsilt.refuses(only_gas(checkpoint), ranks=2, saying=["gas.file", "--restart"])
    starsilt.refuses(only_set(checkpoint), ranks=2, saying=["particles.p.file", "--restart"])
    ended = starsilt(source, "--restart", "latest", folder=begun.folder, ranks=2)
    assert_same_bits(starsilt(source), ended, restarted=True)


def test_units_are_converted(starsilt, first):
    units = {"length": "0.7 kpc", "mass": "1e10 Msun", "time": "Gyr"}
    domain = DOMAIN | {end: [f"{at} pc" for at in DOMAIN[end]] for end in ["lower", "upper"]}
    found = starsilt(second(first.snapshots[-1], units=units, domain=domain)).snapshot()
    assert_same_state(found, first.snapshots[-1], 1e-14, unit=(700, 1e10, 1000))


def test_single_precision(starsilt):
    (_, path) = starsilt(json.dumps(FIRST), "output.snapshots.precision=single").snapshots
    # The temperature is derived from two rounded numbers, and compared with a third.
    assert_same_state(starsilt(second(path), ranks=2).snapshot(), path, 3 * 2**-24)


def test_gas_in_many_slabs_continues_as_the_unbroken_run(starsilt):
    shared = {"domain": {"cells": [50, 40, 37]}, "time": {"steps": 2, "dt": 1e-3}}
    gas = {"density": "1 + uniform()", "velocity": ["x", "y*z", "normal()/9"], "pressure": "2 + z"}
    unbroken = starsilt(json.dumps(shared | {"gas": gas}), "output.snapshots.every=1e-3")
    source = json.dumps(shared | {"gas": {"file": str(unbroken.snapshots[1])}})
    found, wanted = starsilt(source, "time.steps=1").snapshot(), unbroken.snapshot()
    for name in ["density", "velocity_x", "velocity_y", "velocity_z", "pressure"]:
        np.testing.assert_allclose(found[f"gas/{name}"], wanted[f"gas/{name}"], rtol=0, atol=1e-14)


def test_temperature_stands_in_for_a_missing_pressure(starsilt, first, tmp_path):
    path = altered(first, tmp_path, lambda file: file.pop("gas/pressure"))
    assert_same_state(starsilt(second(path)).snapshot(), first.snapshots[-1], 2e-15)


def test_another_gamma_keeps_the_pressure_with_a_warning(starsilt, first):
    run = starsilt(second(first.snapshots[-1]), "gas.gamma=1.4")
    assert "gamma = 1.66666666667 and this run 1.4" in run.stderr
    assert_same_state(run.snapshot(), first.snapshots[-1], 2e-15)


def test_formulas_set_only_the_gas_beyond_inflow_faces(starsilt):
    wind = """
        domain: {cells: [32, 1, 1], boundary: [[inflow, outflow], periodic, periodic]}
        time: {steps: 0}
        gas: {density: 1, velocity: [10, 0, 0], pressure: 1}
    """
    file = f"gas.file={starsilt(wind).snapshots[0]}"
    run = starsilt(wind, file, "gas.density=3", "time={end: 0.5}", ranks=2)
    assert np.all(run.snapshot(0)["gas/density"] == 1)
    np.testing.assert_allclose(run.snapshot()["gas/density"], 3, rtol=1e-9)
    starsilt.refuses(wind, file, "gas.density=null", ranks=2, saying=["density", "inflow faces"])
    starsilt.refuses(wind, file, "gas.density=-1", ranks=2, saying=["gas.density", "beyond an in"])


def without_units(file):
    for name in ["length_unit", "mass_unit", "time_unit"]:
        del file.attrs[name]


def test_a_snapshot_without_units_is_in_the_runs_or_in_those_given(starsilt, first, tmp_path):
    path = altered(first, tmp_path, without_units)
    run = starsilt(second(path), "particles.dust.file=" + f"{{path: {path}, units: {{mass: 4}}}}")
    assert "has no units" in run.stderr
    assert run.snapshot()["particles/dust/mass"].tolist() == [4]
    assert np.array_equal(run.snapshot()["gas/density"], first.snapshot()["gas/density"])


def test_a_run_without_units_is_told_which_to_add(starsilt, first):
    starsilt.refuses(only_set(first.snapshots[-1], units=None), ranks=2, saying="has units")
    source = only_gas(first.snapshots[-1], units=None)
    message = starsilt.refuses(source, ranks=2, saying="this run has none").stderr
    units = message[message.index("units: {") + 7 : message.index("}") + 1]
    found = starsilt(source, f"units={units}").snapshot()
    assert np.array_equal(found["gas/density"], first.snapshot()["gas/density"])


def test_a_set_is_chosen_by_key_or_as_the_only_one(starsilt, first):
    run = starsilt(only_set({"path": first.snapshots[-1], "set": "stars"}))
    again = starsilt(only_set(run.snapshots[0]).replace('"p"', '"other"')).snapshot()
    assert np.array_equal(again["particles/other/mass"], first.snapshot()["particles/stars/mass"])


def test_a_mass_field_replaces_the_initial_mass_too(starsilt, first):
    found = starsilt(second(first.snapshots[-1]), "particles.stars.mass=7").snapshot()
    assert found["particles/stars/initial_mass"].tolist() == [7] * 50


def put(name, where, value):
    return lambda file: file[name].__setitem__(where, value)


def replace(name, values):
    def change(file):
        file.pop(name, None)
        file[name] = values

    return change


def attribute(name, value, of="/"):
    return lambda file: file[of].attrs.create(name, value)


def remove(*names):
    return lambda file: [file.pop(name) for name in names]


BAD_SNAPSHOTS = [
    (attribute("format_version", 2), "format version 2"),
    (attribute("mass_unit", -1.0), "mass_unit is -1"),
    (lambda file: file.attrs.pop("format_version"), "neither a starsilt snapshot nor"),
    (remove("gas"), "holds no gas"),
    (remove("gas/velocity_y"), "no gas/velocity_y"),
    (remove("gas/pressure", "gas/temperature"), "no gas/pressure"),
    (replace("gas/density", np.ones((12, 8, 6))), ["gas/density", "(6, 8, 12)"]),
    (put("gas/density", (5, 7, 11), 0), ["gas/density is not a positive", "cell (11, 7, 5)"]),
    (put("gas/velocity_z", (1, 2, 9), np.nan), ["gas/velocity_z is not a fin", "cell (9, 2, 1)"]),
    (put("gas/pressure", (0, 0, 0), 1e-40), ["gas/pressure is lost in rounding", "(0, 0, 0)"]),
    (remove("particles"), "holds no particles"),
    (remove("particles/stars"), ['no set "stars"', "set: NAME", "dust, none"]),
    (remove("particles/stars/mass"), "no particles/stars/mass"),
    (replace("particles/stars/birth_time", np.ones(49)), "49 rows, but there are 50"),
    (put("particles/stars/velocity", (49, 1), np.nan), ["stars, row 49", "vy is not finite"]),
    (put("particles/stars/initial_mass", 30, -1), ["row 30", "initial_mass is -1"]),
    (put("particles/stars/id", 49, 0), "the id 0"),
    (put("particles/stars/id", 49, -1), "is negative"),
]


@pytest.mark.parametrize(("change", "saying"), BAD_SNAPSHOTS)
def test_a_bad_snapshot_is_refused(starsilt, first, tmp_path, change, saying):
    starsilt.refuses(second(altered(first, tmp_path, change)), ranks=2, saying=saying)


@pytest.mark.parametrize(
    ("override", "saying"),
    [
        ("domain.cells=[12,8,8]", "12 x 8 x 6 cells, but domain.cells is 12 x 8 x 8"),
        ("domain.upper=[48,32.001,48]", ["-32 to 32 along y", "-32 to 32.001"]),
        ("gas.density=1", ["gas.density", "no effect"]),
        ("gas.velocity=[0,0,0]", ["gas.velocity", "no effect"]),
        ("gas.file=absent.h5", ["absent.h5", "No such file"]),
        ("gas.file=.", "not a plain file"),
        ("gas.file=case.yaml", ["case.yaml", "as HDF5"]),
        ("particles.stars.file={path: PATH, set: strs}", "did you mean stars"),
        ("particles.stars.file={path: PATH, type: star}", "`type` does not apply"),
        ("particles.stars.file={path: PATH, units: {mass: 2}}", "units of its own"),
        ("particles.stars.file={path: case.yaml, set: stars}", "does not apply to CSV"),
        ("particles.stars.file={path: case.yaml, type: 1}", "does not apply to CSV"),
    ],
)
def test_check_finds_input_that_does_not_fit_the_snapshot(starsilt, first, override, saying):
    path = first.snapshots[-1]
    override = override.replace("PATH", str(path))
    starsilt.refuses(second(path), override, "--check", ranks=2, saying=saying)


def test_a_cut_off_file_is_refused(starsilt, first, tmp_path):
    path = tmp_path / "cut.h5"
    path.write_bytes(first.snapshots[-1].read_bytes()[:-1000])
    starsilt.refuses(only_set(path), ranks=2, saying=["cut.h5", "truncated"])


# Gadget


def gadget_table(count):
    """Rows of id, position, velocity and mass that single precision holds exactly."""
    random = np.random.default_rng(count)
    table = random.integers(1, 32 * 1024, (count, 8)) / 1024
    table[:, 0] = np.arange(count) + 2**32 - count
    return table


def write_gadget(path, types, totals=None, pieces=1, real="f4", whole="u4"):
    """`types` maps a type to its rows. Type 1 has its mass, 0.5, in the MassTable."""
    counts = [len(types.get(kind, [])) for kind in range(6)]
    with h5py.File(path, "w") as file:
        header = file.create_group("Header").attrs
        header["NumPart_ThisFile"] = np.array(counts, "i4")
        header["NumPart_Total"] = np.array(totals or counts, "u4")
        header["NumPart_Total_HighWord"] = np.zeros(6, "u4")
        header["MassTable"] = [0, 0.5, 0, 0, 0, 0]
        header["NumFilesPerSnapshot"] = np.int32(pieces)
        for kind, rows in types.items():
            group = file.create_group(f"PartType{kind}")
            group["ParticleIDs"] = rows[:, 0].astype(whole)
            group["Coordinates"] = rows[:, 1:4].astype(real)
            group["Velocities"] = rows[:, 4:7].astype(real)
            if kind == 1:
                rows[:, 7] = 0.5
            else:
                group["Masses"] = rows[:, 7].astype(real)
    return path


def three_types(table):
    return {0: table[:3], 1: table[3:-5], 4: table[-5:]}


def assert_has_rows(run, table, rtol=0):
    np.testing.assert_allclose(table_of(run), table, rtol=rtol, atol=0)


@pytest.mark.parametrize(("real", "whole"), [("f4", "u4"), (">f8", ">u8")])
def test_gadget_gives_every_type(starsilt, tmp_path, real, whole):
    table = gadget_table(20)
    path = write_gadget(tmp_path / "ics.hdf5", three_types(table), real=real, whole=whole)
    assert_has_rows(starsilt(only_set(path), ranks=2), table)


def test_gadget_in_many_batches_has_the_same_bits_on_any_ranks(starsilt, tmp_path):
    table = gadget_table(70000)
    source = only_set(write_gadget(tmp_path / "ics.hdf5", three_types(table)))
    one = starsilt(source)
    assert_has_rows(one, table)
    assert_same_bits(one, starsilt(source, ranks=3))


@pytest.mark.parametrize(("kind", "rows"), [("dark", slice(3, -5)), (4, slice(-5, None))])
def test_gadget_type_and_units(starsilt, tmp_path, kind, rows):
    table = gadget_table(20)
    path = write_gadget(tmp_path / "ics.hdf5", three_types(table))
    units = {"length": "0.5 pc", "mass": "1e10 Msun", "velocity": "km/s"}
    run = starsilt(only_set({"path": path, "type": kind, "units": units}))
    assert_has_rows(run, table[rows] * ([1] + [0.5] * 3 + [1.022712165045695] * 3 + [1e10]), 1e-14)


def test_gadget_ids_keep_all_their_bits(starsilt, tmp_path):
    path = write_gadget(tmp_path / "ics.hdf5", {2: gadget_table(2)}, whole="u8")
    with h5py.File(path, "r+") as file:
        file["PartType2/ParticleIDs"][:] = np.array([2**53 + 1, 2**63 - 1], "u8")
    assert starsilt(only_set(path)).snapshot()["particles/p/id"].tolist() == [2**53 + 1, 2**63 - 1]


def test_gadget_in_pieces_is_read_whole_or_not_at_all(starsilt, tmp_path):
    table = gadget_table(30)
    parts = [{0: table[:4], 1: table[4:11]}, {}, {1: table[11:25], 4: table[25:]}]
    paths = [
        write_gadget(tmp_path / f"snap_007.{piece}.hdf5", types, [4, 21, 0, 0, 5, 0], pieces=3)
        for piece, types in enumerate(parts)
    ]
    assert_has_rows(starsilt(only_set(paths[2]), ranks=3), table)
    assert_has_rows(starsilt(only_set({"path": paths[0], "type": "star"})), table[25:])
    renamed = paths[2].rename(tmp_path / "renamed.hdf5")
    starsilt.refuses(only_set(paths[0]), ranks=2, saying=["snap_007.2.hdf5", "No such file"])
    starsilt.refuses(only_set(renamed), ranks=2, saying=["renamed.hdf5", "one of 3 files"])


BAD_GADGETS = [
    ({"type": 3}, remove(), "no particles of type 3"),
    ({"set": "stars"}, remove(), "`set` does not apply"),
    ({"bonsai_ids": True}, remove(), "`bonsai_ids` does not apply"),
    ({}, remove("Header", "PartType0", "PartType1", "PartType4"), "neither"),
    ({}, remove("PartType4"), "no PartType4/Coordinates"),
    ({}, remove("PartType4/Masses"), ["PartType4 has no Masses", "MassTable"]),
    ({}, attribute("NumPart_ThisFile", [3, 13, 0, 0, 5, 0], "Header"), "ThisFile says 13"),
    ({}, attribute("NumPart_Total", [3, 99, 0, 0, 5, 0], "Header"), "Total says 99"),
    ({}, replace("PartType0/Velocities", np.ones((3, 2))), "shape (N, 3)"),
    ({}, replace("PartType0/ParticleIDs", np.arange(3) + 0.5), "not whole"),
    ({}, replace("PartType0/ParticleIDs", np.array([1, 2, 2**63], "u8")), ["IDs", "too large"]),
    ({}, put("PartType4/Coordinates", (2, 0), 49), ["PartType4, row 2", "outside the box"]),
]


@pytest.mark.parametrize(("keys", "change", "saying"), BAD_GADGETS)
def test_check_finds_a_bad_gadget_file(starsilt, tmp_path, keys, change, saying):
    path = write_gadget(tmp_path / "ics.hdf5", three_types(gadget_table(20)))
    with h5py.File(path, "r+") as file:
        change(file)
    starsilt.refuses(only_set({"path": path} | keys), "--check", ranks=2, saying=saying)


# Prints the peak resident memory of the rank that it runs, in KiB.
WATCH_MEMORY = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
os.write(1, b"%d\\n" % usage.ru_maxrss)
sys.exit(status != 0)
"""


def test_a_rank_holds_only_its_share_of_a_file(starsilt, tmp_path):
    def peak_bytes(count, ranks):
        with h5py.File(tmp_path / "ics.hdf5", "w") as file:
            file["PartType1/Coordinates"] = np.random.default_rng(1).random((count, 3))
            file["PartType1/Masses"] = np.ones(count)
        source = only_set(tmp_path / "ics.hdf5", domain={"cells": [32, 32, 32]})
        wrapper = [sys.executable, "-c", WATCH_MEMORY]
        run = starsilt(source, "output.snapshots=none", ranks=ranks, backend="cpu", wrapper=wrapper)
        assert run.history["p_count"][0] == count
        return 1024 * max(map(int, run.stdout.split()))

    one, four = (peak_bytes(10**6, ranks) - peak_bytes(10, ranks) for ranks in [1, 4])
    assert four < one / 3
