"""Running work does not depend on the daemon, or on the files that it was started from."""

import os
import shutil
import signal
import threading
from pathlib import Path

import pytest

from harness import journal
from harness.node import (CONFIG, attached, await_state, batch, configure, corral,
                          descriptors_at_rest, job_keeper, job_of, kill, main_pid, pids_named,
                          query, record, status, submit, until)
from harness.users import finish, root, run, start
from testbed.slurm import CORRALS_COMMANDS

LIBEXEC = Path("/usr/libexec/corral")


def paused_step(*options):
    return attached(*options, script="echo ready; read; seq 3; exit 9", stdin=-1)


@pytest.mark.parametrize("disturb", [
    lambda: root("systemctl", "restart", "corrald"),
    lambda: root("systemctl", "stop", "corrald"),
    lambda: kill(main_pid("corrald")),
    lambda: root("systemctl", "daemon-reexec"),
], ids=["restart", "stop", "kill", "reexec"])
def test_disturbing_the_daemon_loses_nothing(disturb):
    client = paused_step("-l")
    disturb()
    assert finish(client, 9, input="\n").stdout == "0: 1\n0: 2\n0: 3\n"
    assert [(each["state"], each["exit_code"]) for each in query("acct", job_of(client.step))] \
        == [("failed", 9)] * 2


def test_a_new_daemon_controls_the_steps_of_the_old():
    step = submit("sleep", "600")
    waiter = start("corral", "wait", step)
    before = status(step)
    root("systemctl", "restart", "corrald")
    assert {key: status(step)[key] for key in ("cpus", "start_usec", "state")} \
        == {key: before[key] for key in ("cpus", "start_usec", "state")}
    assert int(job_of(submit("-O", "true"))) > int(job_of(step))
    corral("cancel", step)
    finish(waiter, 143)


@pytest.mark.scale
def test_a_restart_loses_none_of_1000_live_steps():
    job = job_of(submit("-O", "sleep", "600", command="alloc"))
    steps = run("bash", "-c", f"seq 1000 | xargs -P4 -I. corral run --jobid {job} -d -o none "
                "sleep 600", timeout=900).stdout.split()
    root("systemctl", "restart", "corrald")
    assert query("list")[0]["id"] == job
    until(lambda: len(query("list")) > 1)  # A keeper of so many may be late with its steps.
    assert {each["id"] for each in query("list") if each["state"] == "running"} \
        == {job, f"{job}.0", *steps}
    corral("cancel", job)
    record(job)
    assert [each["state"] for each in query("acct", job)] == ["cancelled"] * 1002


@pytest.mark.parametrize("queued", [False, True], ids=["run", "submitted"])
def test_a_job_is_listed_while_its_keeper_has_not_answered_a_new_daemon(queued):
    def listed(user="alice"):
        return [(each["id"], each["state"], each["name"], each["start_usec"], each["reason"])
                for each in query("list", user=user)]

    job = batch(wrap="sleep 600") if queued else job_of(submit("sleep", "600"))
    await_state(f"{job}.0", "running")
    before, keeper = listed(), job_keeper(job)
    kill(keeper, signal.SIGSTOP)
    try:
        root("systemctl", "restart", "corrald")
        assert listed() == [(*before[0][:4], "its keeper does not answer")]
        assert listed("bob") == [(job, "running", "", before[0][3], None)]
        assert run(f"{CORRALS_COMMANDS}/squeue", "-h", "-o", "%i %T").stdout == f"{job} RUNNING\n"
    finally:
        kill(keeper, signal.SIGCONT)
    until(lambda: listed() == before)


def test_a_time_limit_holds_with_the_daemon_stopped():
    client = attached("-t", "2s")
    root("systemctl", "stop", "corrald")
    finish(client, 124)


def test_the_watchdog_restarts_a_hung_daemon():
    dropin = Path("/run/systemd/system/corrald.service.d")
    dropin.mkdir()
    (dropin / "test.conf").write_text("[Service]\nWatchdogSec=3\nTimeoutAbortSec=1\n")
    try:
        root("sh", "-c", "systemctl daemon-reload; systemctl restart corrald")
        client = paused_step()
        hung = main_pid("corrald")
        kill(hung, signal.SIGSTOP)
        journal.await_entry("UNIT=corrald.service", "UNIT_RESULT=watchdog")
        assert status(client.step)["state"] == "running" and main_pid("corrald") != hung
        finish(client, 9, input="\n")
    finally:
        shutil.rmtree(dropin)
        root("sh", "-c", "systemctl daemon-reload; systemctl restart corrald")


def test_its_status_line_is_live():
    submit("sleep", "600")
    until(lambda: root("systemctl", "show", "--value", "--property=StatusText", "corrald")
          == "1 job running, 0 pending")


def footprint():
    descriptors = sum(descriptors_at_rest().values())
    figures = Path(f"/proc/{main_pid('corrald')}/status").read_text()
    return descriptors, int(figures.split("RssAnon:")[1].split()[0])


@pytest.mark.scale
def test_5000_reloads_during_launches_break_nothing_and_leak_nothing():
    def reload_during_launches(count):
        failures, launches, done = [], [], threading.Event()

        def launch():
            while not done.is_set():
                launches.append(corral("run", "-O", "true", status=None))
                failures.extend(result.stderr for result in launches[-1:] if result.returncode)

        launcher = threading.Thread(target=launch)
        launcher.start()
        try:
            root("reloader", count, timeout=900)
        finally:
            done.set()
            launcher.join()
        assert launches and not failures

    daemon = main_pid("corrald")
    reload_during_launches(500)
    descriptors, kibibytes = footprint()
    reload_during_launches(5000)
    assert main_pid("corrald") == daemon
    # SQLite's page cache fills meanwhile, up to 2 MB. A leak of 500 bytes a reload would show.
    assert footprint()[0] <= descriptors and footprint()[1] < kibibytes + 2400


def test_a_bad_file_keeps_the_old_configuration():
    configure("MaxTimeSec=1h")
    CONFIG.write_text("[Node]\nMaxTimeSec=2h\nKillWaitSecs=3\n")
    run("systemctl", "reload", "corrald", user="root", status=1)
    entry = journal.await_entry("MESSAGE_ID=4d60a8f9b2c7419eb15c3e7a8d94f026")
    assert f"{CONFIG}:3" in entry["MESSAGE"] and "KillWaitSecs" in entry["MESSAGE"]
    assert "1h at the most" in corral("run", "-t", "90", "true", status=125).stderr
    CONFIG.write_bytes(b"\xef\xbb\xbf[Node]\r\n  MaxTimeSec = 2h \r\n")
    root("systemctl", "reload", "corrald")
    corral("run", "-t", "90", "true")


def test_a_daemon_that_starts_with_a_bad_file_keeps_its_jobs_and_says_why_it_takes_none():
    step = submit("sleep", "600")
    CONFIG.write_text("[Node]\nMaxCPUsPerUser=-1\n")
    root("systemctl", "restart", "corrald")
    assert f"{CONFIG}:2" in corral("run", "true", status=125).stderr
    corral("cancel", step)
    configure()
    corral("run", "true")


def test_a_job_keeps_the_configuration_that_it_started_with():
    client = attached()
    configure(kill_wait=600)
    corral("cancel", client.step)
    finish(client, 137)


@pytest.fixture
def binaries():
    """Copies that a test may destroy, in the place of the installed ones."""
    copy = Path("/var/tmp/libexec")
    shutil.copytree(LIBEXEC, copy, ignore=shutil.ignore_patterns("slurm"))
    root("mount", "--bind", copy, LIBEXEC)
    root("systemctl", "restart", "corrald")
    yield copy
    root("umount", "--lazy", LIBEXEC)
    shutil.rmtree(copy)
    root("systemctl", "restart", "corrald")


@pytest.mark.parametrize("replace", [True, False], ids=["replaced", "deleted"])
def test_a_step_finishes_without_its_binaries(binaries, replace):
    client = paused_step("-l")
    for path in list(binaries.iterdir()):
        path.unlink()
        if replace:
            path.write_text("something else")
    assert finish(client, 9, input="\n").stdout == "0: 1\n0: 2\n0: 3\n"


def test_a_step_whose_binary_is_truncated_dies_whole(binaries):
    # The kernel refuses to truncate a running program, but not one that the loader was told to
    # map; and an NFS server's truncation takes the pages away in the same manner.
    (binaries / "corral-keeper").rename(binaries / "mapped")
    loader = next(Path("/usr/lib").glob("*/ld-linux*.so.*"))
    (binaries / "corral-keeper").write_text(f'#!/bin/sh\nexec {loader} {LIBEXEC}/mapped "$@"\n')
    (binaries / "corral-keeper").chmod(0o755)
    root("systemctl", "restart", "corrald")
    client = attached("-O", "-n", "4", ready=4)
    os.truncate(binaries / "mapped", 0)
    corral("signal", "USR1", client.step, status=None)
    finish(client, 125)
    assert record(client.step)["state"] == "lost"
    assert not pids_named("stubborn")
    # The clean-up is the same program, so it has to wait until that is whole again.
    root("unshare", "--mount", "sh", "-c",
         f"umount --lazy {LIBEXEC}; {LIBEXEC}/corral-keeper {job_of(client.step)} --clean-up")


def test_launches_and_limits_survive_daemon_reloads():
    step = submit("-O", "sleep", "600")
    await_state(step, "running")
    reloads = start("bash", "-c", "for i in {1..8}; do systemctl daemon-reload; done", user="root")
    while reloads.poll() is None:
        assert corral("run", "-O", "echo", "hi").stdout == "hi\n"
    finish(reloads)
    assert root("systemctl", "show", "--value", "--property=CPUWeight",
                f"corral-{job_of(step)}.slice") == "1"
    assert status(step)["state"] == "running"
