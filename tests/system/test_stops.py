"""Clean stops, and kills."""

import ctypes
import os
import random
import shutil
import signal
import time

import pytest
from checks import assert_same_files
from harness import AT_ONCE, BEHIND, finish, kill, ranks_of, wait_until_running
from scenes import BUSY, ENDLESS, STARBURST


def assert_stopped_and_goes_on(starsilt, run, status):
    """With no `checkpoints` in its input, and with nothing written off schedule."""
    steps = run.summary["steps"]
    assert run.summary["status"] == status
    assert run.checkpoints == [steps]
    assert len(run.snapshots) == 1
    further = f"time.steps={steps + 3}"
    resumed = starsilt(ENDLESS, further, "--restart", "latest", folder=run.folder)
    assert resumed.summary["status"] == "finished"
    assert_same_files(starsilt(ENDLESS, further), resumed)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
def test_a_signal_to_one_rank_stops_all_cleanly(starsilt, number):
    process = starsilt.start(ENDLESS, ranks=4, environment=BEHIND)
    wait_until_running(process)
    os.kill(ranks_of(process)[-1], number)
    assert_stopped_and_goes_on(starsilt, finish(process), "signal")


@pytest.mark.parametrize("name", ["stop", "case.stop"])
def test_a_stop_file_stops_cleanly_and_is_removed(starsilt, name):
    process = starsilt.start(ENDLESS, ranks=2)
    wait_until_running(process)
    (process.folder / "out" / name).touch()
    assert_stopped_and_goes_on(starsilt, finish(process), "stop_file")


def test_wall_time_stops_cleanly_after_at_least_a_step(starsilt):
    run = starsilt(ENDLESS, "--wall-time", "00:00:01", ranks=2)
    assert run.summary["steps"] >= 1
    assert_stopped_and_goes_on(starsilt, run, "wall_time")


def test_a_long_wall_time_lets_the_run_finish(starsilt):
    run = starsilt(ENDLESS, "time.steps=3", "--wall-time", "2-00:00:00")
    assert (run.summary["status"], run.checkpoints) == ("finished", [])


@pytest.mark.parametrize("text", ["30:00", "90", "1h", "00:00:00", "01:75:00"])
def test_an_unclear_wall_time_is_refused(starsilt, text):
    starsilt.refuses(ENDLESS, "--wall-time", text, saying=["HH:MM:SS", text], ranks=2)


def test_checkpoints_by_the_clock_change_no_bit(starsilt):
    saved = starsilt(
        ENDLESS, "time.steps=5", "output.checkpoints={every_minutes: 1e-9, keep: 3}", ranks=2
    )
    assert saved.checkpoints == [3, 4, 5]
    plain = starsilt(ENDLESS, "time.steps=5").snapshot()
    assert saved.snapshot()["gas/density"].tobytes() == plain["gas/density"].tobytes()


def test_a_lock_that_a_killed_run_left_in_open_mpi_hangs_nothing(starsilt):
    name = f"locked{os.getpid()}"
    semaphore = f"OMPIO_{name}.00000.h5.part".encode()
    libc = ctypes.CDLL(None)
    assert libc.sem_open(semaphore, os.O_CREAT, 0o600, 0)
    try:
        assert len(starsilt(ENDLESS, f"name={name}", "time.steps=1", ranks=2).snapshots) == 2
    finally:
        libc.sem_unlink(semaphore)


def test_a_run_that_is_killed_again_and_again_ends_with_the_same_bits(starsilt, request):
    kills = request.config.getoption("--kills")
    chance = random.Random(1)
    case = [STARBURST, *BUSY, "time={end: 1e9}", "output.checkpoints={every_steps: 3}"]
    folder = next(starsilt.folders)
    # Nobody clears the shared memory of a killed job away.
    scratch = {"OMPI_MCA_btl_vader_backing_directory": str(folder.parent)}
    inside_writes = 0
    for turn in range(kills):
        process = starsilt.start(
            *case,
            "--restart",
            "latest",
            folder=folder,
            ranks=chance.randint(1, 3),
            environment=scratch | (AT_ONCE if turn % 5 == 4 else BEHIND),
        )
        if turn % 6 != 5:  # else it is killed while it restarts
            wait_until_running(process)
        else:
            while not ranks_of(process):
                time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.25))
        draft = ("*.checkpoint.*.part", "*.0*.h5.part", None)[turn % 3]
        while draft and not any((folder / "out").glob(draft)):
            assert process.poll() is None
        assert "starsilt: error" not in kill(process)
        inside_writes += any((folder / "out").glob("*.part"))
    assert inside_writes >= kills // 6

    newest = max(int(path.name.split(".")[-2]) for path in folder.glob("out/*.checkpoint.*.h5"))
    end = f"time.steps={newest + 100}"
    survivor = starsilt(*case, end, "--restart", "latest", folder=folder)
    # A run that was killed before its first checkpoint is set aside by the next.
    for earlier in folder.glob("out/*.earlier.*"):
        shutil.rmtree(earlier)
    assert_same_files(starsilt(*case, end), survivor)
