"""--notify: a command of the owner's at a job's events."""

import fcntl
import json
import os
import select
import time

import pytest

from harness import journal
from harness.node import (MANAGER, batch, configure, corral, pids_named, query, record, submit,
                          until)
from harness.users import PATIENCE, root, run

SAY = 'echo "$CORRAL_NOTIFY_JOB $CORRAL_NOTIFY_EVENT" >news'


@pytest.fixture
def news(folder):
    """Gives the next lines that commands write to the pipe "news" in the folder."""
    run("mkfifo", "-m", "666", folder / "news")
    pipe = os.open(folder / "news", os.O_RDWR)

    def lines(count):
        text = b""
        while text.count(b"\n") < count:
            assert select.select([pipe], [], [], PATIENCE)[0], f"only {text}"
            text += os.read(pipe, 1 << 16)
        return text.decode().splitlines()
    yield lines
    until(lambda: not root("systemctl", "list-jobs", "--no-legend", "corral-notify-*"))
    assert not select.select([pipe], [], [], 0)[0], os.read(pipe, 1 << 16)
    os.close(pipe)


def test_it_runs_as_the_owner_at_the_end_with_the_record_on_stdin(folder, news):
    name = "$(touch made) `touch made`"
    job = batch("-J", name, "--notify", '{ id -un; echo "$CORRAL_NOTIFY_MESSAGE"; cat; } >news',
                wrap="exit 3", cwd=folder)
    user, message, given = news(3)
    assert (user, message) == ("alice", f"corral job {job} ({name}) on testbed ended: failed")
    assert json.loads(given) == record(job) and not (folder / "made").exists()


def test_the_events_are_those_of_mail_type_even_on_a_node_without_mail(folder, news):
    configure("MailProgram=/nonexistent")
    record(batch("--mail-type=FAIL", "--notify", SAY, wrap="true", cwd=folder))
    job = batch("--mail-type=BEGIN,FAIL", "--notify", SAY, "--hold", wrap="false", cwd=folder)
    corral("update", "--comment", "it keeps its command", job)
    corral("release", job)
    assert news(2) == [f"{job} BEGIN", f"{job} FAIL"]
    assert not query("node")["faults"]


def test_an_array_notifies_once_unless_each_element_is_asked_to(folder, news):
    whole = batch("--array=1-3", "--notify", SAY, wrap="true", cwd=folder)
    assert news(1) == [f"{whole} END"]
    each = batch("--array=1-2", "--mail-type=ARRAY_TASKS", "--notify", SAY, wrap="true", cwd=folder)
    assert sorted(news(2)) == [f"{each}_1 END", f"{each}_2 END"]


def test_a_users_commands_come_one_a_second_after_a_burst(folder, news):
    began = time.time()  # Not the first command's time, which can be late.
    batch("--array=1-22", "--mail-type=ARRAY_TASKS", "-O", "--notify", "date +%s.%N >news",
          wrap="true", cwd=folder, user="operator1")
    assert max(map(float, news(22))) - began > 1.9


def test_a_directive_and_the_bus_ask_for_it_too(folder, news):
    (folder / "job.sh").write_text(f"#!/bin/sh\n#SBATCH -o /dev/null --notify '{SAY}'\n")
    job = batch("job.sh", cwd=folder)
    assert news(1) == [f"{job} END"]
    record(batch("--notify", "", "job.sh", cwd=folder))
    step = run("busctl", "call", *MANAGER, "Run", "asa{sv}", 1, "true", 3, "output", "s", "none",
               "cwd", "s", folder, "notify", "s", SAY).stdout.split('"')[1]
    assert news(1) == [f"{step.removesuffix('.0')} END"]


def test_what_cannot_work_is_refused():
    assert "put it in a script" in corral("run", "--notify", "x" * 2049, "true", status=125).stderr
    assert "is blank" in run("busctl", "call", *MANAGER, "Run", "asa{sv}", 1, "true", 1,
                             "notify", "s", " ", status=1).stderr
    assert "is for a new job" in corral("alloc", "corral", "run", "--notify", "true", "true",
                                        status=125).stderr


def test_a_failure_is_in_the_jobs_events_and_output_and_is_no_fault_of_the_node(folder):
    job = batch("-o", "log", "--notify", r"printf 'no\033route'; exit 7", "--wrap", "echo done",
                cwd=folder)
    journal.await_entry("SYSLOG_IDENTIFIER=corrald", f"--grep=notify failed for job {job} ")
    cause = r"the command exited with code 7: no\x1broute"
    assert f"at END: {cause}" in " ".join(corral("logs", "--events", job).stdout.split())
    assert (folder / "log").read_text() == f"done\ncorral: --notify failed: {cause}\n"
    assert not query("node")["faults"]


def test_a_command_that_hangs_is_ended_with_all_that_it_started():
    configure("HookTimeoutSec=1")
    job = batch("--notify", "trap '' TERM; setsid tail -f /dev/null & echo stuck; wait",
                wrap="true")
    journal.await_entry("SYSLOG_IDENTIFIER=corrald",
                        f"--grep=job {job} at END: the command took too long, and was ended: stuck")
    assert not pids_named("tail")


def test_waiting_commands_outlast_the_daemon_and_hold_up_no_other_user(folder, news):
    gate = folder / "gate"
    gate.touch(0o666)
    with open(gate) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        jobs = [batch("--notify", f"flock -s gate true; {SAY}", wrap="true", cwd=folder)
                for _ in range(10)]
        corral("wait", *jobs)
        other = submit("--notify", SAY, "true", user="bob", cwd=folder)
        assert news(1) == [f"{other.removesuffix('.0')} END"]
        shown = run("systemctl", "show", "corral-notify-*", user="bob").stdout
        assert "DevicePolicy=closed" in shown and "flock" not in shown
        assert "flock" not in corral("status", "--json", jobs[0], user="bob", status=None).stdout
        root("systemctl", "restart", "corrald")
    assert sorted(news(10)) == sorted(f"{job} END" for job in jobs)
