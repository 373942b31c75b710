"""A waiting job is a row on the disk: what that survives, and what it costs."""

import contextlib
import shutil
import signal
import sqlite3
from pathlib import Path

import pytest

from harness.node import (MANAGER, STATE, await_clean, await_state, batch, corral, hold_the_node,
                          job_keeper, job_of, kill, main_pid, pids_named, poll, query, record,
                          status, submit, until)
from harness.users import finish, root, run, start


def waiting_client(*command, **options):
    """Its step's id is its `step`."""
    client = start("corral", "run", *command, **options)
    client.step = client.stderr.readline().split()[2]
    return client


def test_stopping_all_of_corral_loses_no_waiting_job(folder):
    running = batch("--exclusive", "--requeue", cwd=folder,
                    wrap='[ "$SLURM_RESTART_COUNT" ] || sleep 600')
    await_state(running, "running")
    waiting = [batch("-a", "1-3", wrap="true"), batch(wrap="true"), submit("true")]
    root("systemctl", "stop", "corral*", status=None)  # Some units go before their turn.
    corral("wait", running, *waiting)
    assert [each["state"] for each in query("acct", "-X", running)] == ["cancelled", "completed"]


@pytest.mark.parametrize("pause", range(8))
def test_a_job_whose_start_meets_a_stop_runs_later(folder, pause):
    holder = job_of(hold_the_node())
    array = batch("-a", "1-3", cwd=folder, wrap="echo $SLURM_ARRAY_TASK_ID >>begun")
    root("sh", "-c", f"systemctl stop --no-block corral-{holder}.slice; sleep 0.0{pause}; "
                     "systemctl stop 'corral*'", status=None)
    corral("wait", array, status=None)
    runs = query("acct", array)
    others = [each for each in runs if each["state"] not in ("completed", "cancelled")]
    assert not others, "\n".join(f"{each['id']}: {each['reason']}" for each in others)
    # Each element has started once. The stop may have ended it after that.
    started = [each["id"] for each in runs if each["id"].endswith(".0") and each["start_usec"]]
    assert len(started) == len(set(started)) == 3
    begun = (folder / "begun").read_text().split() if (folder / "begun").exists() else []
    assert len(begun) == len(set(begun))


@pytest.mark.parametrize("flags, states", [([], ["lost"]), (["--requeue"], ["lost", "completed"])])
def test_a_lost_job_runs_again_only_if_it_allowed_that(flags, states):
    job = batch(*flags, wrap='[ "$SLURM_RESTART_COUNT" ] || sleep 600')
    await_state(f"{job}.0", "running")
    kill(job_keeper(job))
    record(job)
    assert [each["state"] for each in query("acct", "-X", job)] == states


@pytest.mark.parametrize("how", ["restart", "kill", "stop"])
def test_a_waiting_client_keeps_its_id_its_place_and_its_streams(how):
    holder = hold_the_node()
    client = waiting_client("--exclusive", "sh", "-c", "echo $CORRAL_STEP_ID; cat", stdin=-1)
    later = batch("--exclusive", wrap="true")
    root("systemctl", how, "corrald")
    corral("cancel", holder)
    assert finish(client, input="typed\n").stdout == f"{client.step}\ntyped\n"
    assert record(client.step)["start_usec"] < record(later)["start_usec"]


@pytest.mark.parametrize("daemon", ["up", "down", "back"])
def test_a_waiting_client_that_dies_leaves_the_queue(daemon):
    hold_the_node()
    client = waiting_client("true")
    client.send_signal(signal.SIGSTOP)  # So that it does not find the new daemon.
    if daemon != "up":
        root("systemctl", "stop", "corrald")
    if daemon == "back":
        assert status(client.step)["waits_for"] == "client"
    client.kill()
    finish(client, None)
    for id in (client.step, job_of(client.step)):
        assert (record(id)["state"], record(id)["reason"]) == ("cancelled", "its client went away")


def test_a_waiting_client_hears_who_cancelled_it_or_gives_up_in_time():
    hold_the_node()
    client = waiting_client("true")
    corral("cancel", client.step, user="root")
    assert "cancelled by root" in finish(client, 143).stderr
    assert "could not start within" in corral("run", "-d", "--immediate=0.3", "true",
                                              status=125).stderr
    until(lambda: query("node")["pending_jobs"] == 0)


@pytest.mark.scale
def test_400_waiting_clients_of_one_user_outlast_a_restart():
    """More than the bus takes connections of one user, or the kernel descriptors in flight."""
    corral("node", "drain", "to fill the queue", user="root")
    shell = start("bash", "-c", "ulimit -n 1024; for i in {1..400}; do "
                  "corral run echo $i 2>/dev/null & ((i % 50)) || read; done; wait", stdin=-1)
    for count in range(50, 401, 50):
        until(lambda: query("node")["pending_jobs"] == count)
        shell.stdin.write("\n")
        shell.stdin.flush()
    root("systemctl", "restart", "corrald")
    corral("node", "undrain", user="root")
    assert sorted(map(int, finish(shell).stdout.split())) == list(range(1, 401))


def test_asking_a_new_daemon_again_makes_no_second_job():
    def ask():
        return run("busctl", "call", *MANAGER, "Submit", "a{sv}", "3", "script", "s", "#!/bin/sh",
                   "hold", "b", "true", "token", "s", "mine").stdout

    first = ask()
    root("systemctl", "kill", "--signal=KILL", "corrald")
    poll(lambda: corral("node", status=None).returncode == 0)
    assert ask() == first and len(query("list")) == 1


def footprint():
    memory = Path(f"/proc/{main_pid('corrald')}/status").read_text().split("RssAnon:")[1]
    units = root("systemctl", "list-units", "--all", "--plain", "--no-legend", "corral*")
    # Each daemon has a service of its own that looks users up.
    names = {line.split()[0] for line in units.splitlines() if not line.startswith("corral-users-")}
    return names, set(pids_named("corral-keeper")), int(memory.split()[0])


@pytest.mark.scale
def test_20000_waiting_jobs_take_no_process_no_unit_and_under_1_kib_each():
    hold_the_node()
    root("submitter", "500")
    units, keepers, memory = footprint()
    last = root("submitter", "20000", timeout=600)
    for _ in ("as they came", "as they are read back"):
        units_now, keepers_now, memory_now = footprint()
        # Units of earlier jobs may have gone since.
        assert not units_now - units and keepers_now == keepers and memory_now - memory < 20000
        root("systemctl", "restart", "corrald")
    assert len(corral("list").stdout.splitlines()) == 20502
    assert 'corral_jobs{state="pending"} 20500' in root("corral", "metrics")
    assert root("busctl", "get-property", MANAGER[0], f"{MANAGER[1]}/job/{last}",
                "org.corral.Node1.Job", "State") == 's "pending"'
    corral("cancel", "--me", user="root")
    assert record(last)["state"] == "cancelled"
    until(lambda: len(query("list", "--me", user="alice")) == len(query("list")))


def test_an_array_of_a_million_is_one_row():
    array = batch("-a", "1-1000000%1", wrap="sleep 600")
    after = batch("-a", "1-1000000", "--dependency", f"aftercorr:{array}", wrap="true")
    await_state(f"{array}_1", "running")
    assert query("node")["pending_jobs"] == 1999999
    with contextlib.closing(sqlite3.connect(STATE / "queue.db")) as queue:
        assert queue.execute("SELECT count(*), max(length(cbor)) < 1000 FROM entries").fetchone() \
            == (3, 1)
    corral("cancel", after, array)
    assert record(f"{array}_1000000")["state"] == "cancelled"


@pytest.fixture
def small_disk():
    root("systemctl", "stop", "corrald")
    shutil.copy(STATE / "next-job", "/tmp")
    root("mount", "-t", "tmpfs", "-o", "size=8M,mode=755", "tmpfs", STATE)
    shutil.copy("/tmp/next-job", STATE)
    yield STATE / "filler"
    await_clean()
    root("systemctl", "stop", "corrald")
    shutil.copy(STATE / "next-job", "/tmp")
    root("umount", "--lazy", STATE)
    shutil.copy("/tmp/next-job", STATE)


@pytest.mark.parametrize("then", ["goes on", "restarts"])
def test_a_full_disk_refuses_a_submission_and_loses_nothing(small_disk, folder, then):
    holder = hold_the_node()
    jobs = [batch(cwd=folder, wrap="echo ran >>$SLURM_JOB_ID") for _ in range(3)]
    root("sh", "-c", f"cat /dev/zero >{small_disk}", status=1)
    big = {f"V{i}": "x" * 100_000 for i in range(5)}
    refusal = corral("submit", "--wrap", "true", env=big, status=125)
    assert "make room" in refusal.stderr and refusal.stdout == ""
    corral("cancel", holder)
    record(holder)
    assert {status(job)["state"] for job in jobs} == {"pending"}
    if then == "restarts":
        root("systemctl", "kill", "--signal=KILL", "corrald")
    small_disk.unlink()
    corral("wait", *jobs)
    assert {path.name: path.read_text() for path in folder.iterdir()} \
        == dict.fromkeys(jobs, "ran\n")
    assert query("list") == []


def test_a_damaged_queue_is_left_alone_and_jobs_that_need_not_wait_still_run():
    root("systemctl", "stop", "corrald")
    (STATE / "queue.db").write_text("not a database" * 100)
    try:
        assert "move a damaged file aside" in corral("submit", "--wrap", "true", status=125).stderr
        corral("run", "true")
        assert (STATE / "queue.db").read_text() == "not a database" * 100
    finally:
        (STATE / "queue.db").unlink()
        root("systemctl", "restart", "corrald")
    corral("wait", batch(wrap="true"))
