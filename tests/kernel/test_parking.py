"""A scavenger that holds most of the memory makes way for a job that needs it."""

import os
import random
from pathlib import Path

import pytest

from harness.chaos import Chaos
from harness.node import (attached, await_state, batch, cgroup_of, configure, corral, kill,
                          main_pid, record, status)
from harness.users import finish, root, run

MIB = 1 << 20
TOTAL = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // MIB
LIMIT = f"{TOTAL * 6 // 10}M"
USED = TOTAL * 55 // 100
# Each page has its number, which must still be there afterwards.
WORK = f"""
import array, mmap
pages = memoryview(mmap.mmap(-1, {USED} << 20, mmap.MAP_PRIVATE)).cast("q")[::512]
numbers = memoryview(array.array("q", range(len(pages))))
pages[:] = numbers
open("ready", "w").close()
open("go").close()
print(pages == numbers)
"""


@pytest.fixture
def swap():
    root("sh", "-ec", f"fallocate -l {LIMIT} /swap; chmod 600 /swap; mkswap /swap; swapon /swap")
    yield
    root("sh", "-c", "swapoff /swap; rm /swap", timeout=600)


def start_scavenger(folder):
    configure("[Partition scavenger]", "GraceSec=20min")  # The disk is emulated too.
    run("mkfifo", folder / "ready", folder / "go")
    (folder / "work.py").write_text(WORK)
    job = batch("--qos", "scavenger", "--mem", LIMIT, "-o", "log", "--wrap", "python3 work.py",
                cwd=folder)
    run("cat", folder / "ready", timeout=600)
    return job


def oom_kills():
    return [line for line in Path("/proc/vmstat").read_text().splitlines() if "oom_kill" in line][0]


def test_with_swap_it_is_parked_and_its_result_is_right(folder, swap):
    before = oom_kills()
    scavenger = start_scavenger(folder)
    other = attached("--mem", LIMIT, user="bob", script=f"exec hog {USED} hold", stdin=-1)
    kill(main_pid("corrald"))
    assert status(scavenger)["reason"] == "parked, to make way for other jobs"
    tasks = cgroup_of(f"{scavenger}.0") / "tasks"
    assert int((tasks / "memory.swap.current").read_text()) > (2 * USED - TOTAL) * MIB
    finish(other, input="")
    await_state(scavenger, "running")
    assert (tasks / "memory.swap.max").read_text() == "0\n"
    run("sh", "-c", ": >go", cwd=folder)
    ended = record(scavenger)
    assert (folder / "log").read_text() == "True\n", ended["reason"]
    assert (ended["state"], ended["restarts"], oom_kills()) == ("completed", 0, before)


def test_without_swap_it_is_requeued_unless_what_it_does_not_use_is_enough(folder):
    scavenger = start_scavenger(folder)
    reserve = max(TOTAL // 20, 256)
    corral("run", "--mem", f"{TOTAL - reserve - USED - 40}M", "true", user="bob")
    assert status(scavenger)["restarts"] == 0
    await_state(scavenger, "running")
    corral("run", "--mem", LIMIT, "true", user="bob")
    assert "requeued: it was preempted for job" in (folder / "log").read_text()
    await_state(scavenger, "running")
    assert status(scavenger)["restarts"] == 1


def test_restarts_amid_parking_leave_no_job_frozen(folder, swap):
    chaos = Chaos(folder, 1, 0)
    for seed in range(3):
        chaos.one_squeeze(random.Random(seed), ["--mem", LIMIT], restarts=True)
    ended = chaos.check_squeezes()
    assert any(each["given_back_usec"] for each in ended) and len(ended) == 6


def test_logins_are_held_to_the_reserved_memory():
    limit = Path("/sys/fs/cgroup/user.slice/memory.max")
    configure("ReservedCPUs=0-1", "ConfineLogins=yes", "ReservedMemory=200M")
    corral("run", "true")
    in_login = ("systemd-run", "--quiet", "--scope", "--slice=user.slice", "hog", "300")
    run(*in_login, user="root", status=-9)
    configure("ReservedMemory=200M")
    corral("run", "true")
    assert root(*in_login) == "ready" and limit.read_text() == "max\n"
