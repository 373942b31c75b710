"""A fault of the node costs no job its run, and what is restored or reused runs nothing wrongly."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

from harness.node import (STATE, await_clean, batch, configure, corral, query, record, status,
                          until)
from harness.sides import COMMANDS
from harness.users import root, run


def faults():
    return [fault["subject"] for fault in query("node")["faults"]]


@pytest.fixture
def scratch_disk():
    path = Path("/var/scratch")
    path.mkdir()
    root("mount", "-t", "tmpfs", "-o", "size=1M,mode=755", "tmpfs", path)
    configure(f"ScratchDirectory={path}")
    yield path
    for user in ("bob", "alice"):
        corral("cancel", "--me", user=user)
    await_clean()
    root("umount", path)
    path.rmdir()


def test_jobs_wait_while_another_has_filled_the_scratch_disk(scratch_disk, folder):
    run("mkfifo", folder / "full")
    filler = batch("-O", wrap=f"cp /dev/zero $CORRAL_SCRATCH/all; echo >{folder}/full; sleep 600")
    run("cat", folder / "full")
    jobs = [batch(wrap="true", user="bob") for _ in range(30)]
    until(lambda: ["No space left" in (each["reason"] or "")
                   for each in query("list", "-u", "bob")] == [True] * 30)
    assert faults() == ["a launch"] and status(jobs[-1])["state"] == "pending"
    corral("cancel", filler)
    corral("wait", *jobs, user="bob")
    assert [(each["state"], each["restarts"]) for each in query("acct", "-X", *jobs)] \
        == [("completed", 0)] * 30
    assert faults() == [] and not list(scratch_disk.iterdir())


def test_a_queue_from_a_backup_runs_nothing_that_has_ended(folder):
    note = "echo $SLURM_JOB_NAME$SLURM_ARRAY_TASK_ID >>ran"
    done, cancelled, left = (batch("--hold", "-J", name, cwd=folder, wrap=note)
                             for name in ("done", "cancelled", "left"))
    array = batch("--hold", "-a", "1-2", "-J", "element", cwd=folder, wrap=note)
    corral("node", "drain", "for the backup", user="root")
    corral("release", "--me")
    with contextlib.closing(sqlite3.connect(STATE / "queue.db")) as queue:
        queue.execute("VACUUM INTO ?", [str(folder / "backup")])
    corral("hold", left, f"{array}_2")
    corral("cancel", cancelled)
    corral("node", "undrain", user="root")
    corral("wait", done, f"{array}_1")
    root("systemctl", "stop", "corrald")
    root("sh", "-c", f"rm -f {STATE}/queue.db*; install -m 600 {folder}/backup {STATE}/queue.db")
    corral("wait", left, array)
    assert sorted((folder / "ran").read_text().split()) == ["done", "element1", "element2", "left"]
    assert record(cancelled)["state"] == "cancelled"


def test_a_job_does_not_run_as_the_next_user_of_its_uid():
    root("useradd", "--uid", "2100", "leaver")
    corral("node", "drain", "to keep the job", user="root")
    job = batch(wrap="true", user="leaver", env={"SECRET": "mine"})
    root("userdel", "--force", "leaver")
    root("useradd", "--uid", "2100", "newcomer")
    try:
        corral("node", "undrain", user="root")
        until(lambda: status(job)["waits_for"] == "held")
        assert "another account" in status(job)["reason"]
        assert "administrator" in corral("release", job, user="newcomer", status=125).stderr
        corral("wait", batch(wrap="true", user="newcomer"), user="newcomer")
        corral("cancel", job, user="root")
        assert (record(job)["user"], record(job)["start_usec"]) == ("leaver", None)
    finally:
        root("userdel", "--force", "newcomer")


@pytest.mark.parametrize("launcher, kept", [("", "before after"), ("srun", "before during after")])
def test_a_job_outlasts_a_log_disk_that_is_full_for_a_while(folder, launcher, kept):
    disk = folder / "disk"
    disk.mkdir()
    root("mount", "-t", "tmpfs", "-o", "size=64k,mode=1777", "tmpfs", disk)
    try:
        # The first page of the log is full, so that its next line needs room.
        (folder / "work").write_text("""printf '%4088s\\n' ''; echo before
            until test $(stat -c %s disk/log) = 4096; do :; done
            exec 2>/dev/null; cat /dev/zero >disk/filler; echo during; sleep 2
            rm disk/filler; echo after""")
        job = run(COMMANDS / "sbatch", "--parsable", "-o", "disk/log", "--wrap",
                  f"{launcher and COMMANDS / launcher} sh work", cwd=folder).stdout.strip()
        assert record(job)["state"] == "completed"
        assert (disk / "log").read_text().split() == kept.split()
    finally:
        root("umount", "--lazy", disk)
