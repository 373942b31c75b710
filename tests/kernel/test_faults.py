"""What only a real kernel can show: a process that cannot be killed, and a core dump."""

import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import journal
from harness.node import (STATE, Deaths, attached, await_state, configure, corral, job_of, kill,
                          query, read_line, record, status, step_keeper, until)
from harness.users import finish, root, run, start


@contextmanager
def frozen_file_system(folder):
    """Whoever writes to it cannot be killed until it thaws."""
    root("sh", "-ec", f"cd {folder}; truncate -s 8M disk; mke2fs -q disk; mkdir frozen; "
         "mount -o loop disk frozen; chmod 777 frozen; fsfreeze --freeze frozen")
    try:
        yield folder / "frozen"
    finally:
        root("fsfreeze", "--unfreeze", folder / "frozen")
        root("umount", "--lazy", folder / "frozen")


def test_a_task_that_cannot_be_killed_keeps_its_cpus_and_drains_the_node(folder):
    configure("UnkillableTimeoutSec=2")
    with frozen_file_system(folder) as frozen:
        client = attached(script=f"trap '' TERM; echo ready; echo $$; : >{frozen}/file")
        pid = read_line(client)
        corral("cancel", client.step)
        assert f"PID {pid}" in until(lambda: query("node")["drain_reason"])
        stuck = status(client.step)
        assert (stuck["state"], stuck["pids"]) == ("completing", [int(pid)])
        assert query("node")["holders"][0]["id"] == job_of(client.step)
    finish(client, 137)
    assert record(client.step)["state"] == "cancelled"


def drained_for():
    """Waits until the node has drained, and gives the names of the processes that it blames."""
    pids = until(lambda: query("node")["drain_reason"]).partition("PID ")[2].split(", ")
    return [Path(f"/proc/{pid}/comm").read_text().strip() for pid in pids]


@pytest.mark.parametrize("options, line", [
    (("-t", "2s"), ": >{}/file"),
    ((), ": >{}/file & until grep -q 'D (disk' /proc/$!/status; do :; done"),
], ids=["at-its-time-limit", "left-behind"])
def test_a_sweeps_command_that_cannot_be_killed_drains_the_node(folder, options, line):
    configure("UnkillableTimeoutSec=2")
    with frozen_file_system(folder) as frozen:
        (folder / "commands").write_text(line.format(frozen))
        sweep = start("corral", "map", *options, folder / "commands")
        assert drained_for() == ["sh"]
    finish(sweep, 124 if options else 0)


def test_a_helper_that_cannot_be_killed_drains_the_node(folder):
    configure("UnkillableTimeoutSec=2")
    with frozen_file_system(folder) as frozen:
        client = start("corral", "run", "-t", "5s", "-o", frozen / "out", "true")
        assert drained_for() == ["corral-helper"]
    finish(client, 124)


def test_a_step_keeper_that_cannot_be_killed_drains_the_node(folder):
    configure("UnkillableTimeoutSec=2")
    client = attached()
    await_state(client.step, "running")
    with frozen_file_system(folder) as frozen:
        root("mount", "--bind", frozen, STATE / "spool")  # It blocks on writing the record.
        try:
            corral("cancel", client.step)
            assert drained_for() == ["corral-step"]
        finally:
            root("umount", "--lazy", STATE / "spool")
    finish(client, 125)
    assert record(client.step)["state"] == "lost"


def test_a_process_that_the_first_kill_of_a_command_missed_is_killed_by_the_next(folder):
    """Stands in for a child that was being forked, which kernels before 6.14 can miss."""
    with frozen_file_system(folder) as frozen:
        run("mkfifo", folder / "pids")
        (folder / "commands").write_text(
            f": >{frozen}/file & stuck=$!; until grep -q 'D (disk' /proc/$stuck/status; "
            f"do :; done; sleep 600 & echo $$ $stuck $! >{folder}/pids; wait\n")
        sweep = start("corral", "map", folder / "commands")
        shell, stuck, left_behind = map(int, run("cat", folder / "pids").stdout.split())
        first_kill = Deaths([left_behind])
        kill(shell)
        first_kill.wait()
        missed = start("sleep", "600")
        cgroup = Path(f"/proc/{stuck}/cgroup").read_text().strip().removeprefix("0::")
        Path(f"/sys/fs/cgroup{cgroup}/cgroup.procs").write_text(str(missed.pid))
        finish(missed, -signal.SIGKILL)
    finish(sweep, 137)


def test_a_crashed_keeper_leaves_a_core_dump_and_a_journal_entry():
    client = attached()
    keeper = step_keeper(client.step)
    kill(keeper, signal.SIGBUS)
    finish(client, 125)
    journal.await_entry("MESSAGE=corral-step crashed with SIGBUS")
    dump = journal.await_entry(f"COREDUMP_PID={keeper}")
    assert int(root("stat", "--format=%s", dump["COREDUMP_FILENAME"])) > 0
