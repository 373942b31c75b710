"""What only a real kernel can show: a task that cannot be killed, and a core dump."""

import signal

from harness import journal
from harness.node import (attached, configure, corral, job_of, kill, query, read_line, record,
                          status, step_keeper, until)
from harness.users import finish, root


def test_a_task_that_cannot_be_killed_keeps_its_cpus_and_drains_the_node(folder):
    configure("UnkillableTimeoutSec=2")
    root("sh", "-ec", f"cd {folder}; truncate -s 8M disk; mke2fs -q disk; mkdir frozen; "
         "mount -o loop disk frozen; chmod 777 frozen; fsfreeze --freeze frozen")
    try:
        client = attached(script=f"trap '' TERM; echo ready; echo $$; : >{folder}/frozen/file")
        pid = read_line(client)
        corral("cancel", client.step)
        assert f"PID {pid}" in until(lambda: query("node")["drain_reason"])
        stuck = status(client.step)
        assert (stuck["state"], stuck["pids"]) == ("completing", [int(pid)])
        assert query("node")["holders"][0]["id"] == job_of(client.step)
    finally:
        root("fsfreeze", "--unfreeze", folder / "frozen")
        root("umount", "--lazy", folder / "frozen")
    finish(client, 137)
    assert record(client.step)["state"] == "cancelled"


def test_a_crashed_keeper_leaves_a_core_dump_and_a_journal_entry():
    client = attached()
    keeper = step_keeper(client.step)
    kill(keeper, signal.SIGBUS)
    finish(client, 125)
    journal.await_entry("MESSAGE=corral-step crashed with SIGBUS")
    dump = journal.await_entry(f"COREDUMP_PID={keeper}")
    assert int(root("stat", "--format=%s", dump["COREDUMP_FILENAME"])) > 0
