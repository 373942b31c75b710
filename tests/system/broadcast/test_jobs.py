"""Copies that belong to a job, and corral run --bcast."""

from pathlib import Path

import pytest

from harness import journal
from harness.users import finish, root, run, start
from system.broadcast.transfers import COMPLETED, Transfer, bcast, listing, make_trees, names, sh


class Job:
    """A job of alice's that lasts until end()."""

    def __init__(self):
        self._client = start("corral", "alloc", "-O", "sh", "-c",
                             'echo "$CORRAL_JOB_ID $CORRAL_SCRATCH"; exec cat', stdin=-1)
        self.id, scratch = self._client.stdout.readline().split()
        self.scratch = Path(scratch)

    def end(self):
        if self._client.returncode is None:
            finish(self._client, input="")
            run("corral", "wait", self.id)


@pytest.fixture
def job():
    job = Job()
    yield job
    job.end()


def test_a_copy_in_a_jobs_scratch_folder_goes_with_the_job(home, job):
    new, _ = make_trees(home, 1)
    bcast(home, "-p", "-j", job.id, "source", "named")
    bcast(home, "-p", "source", "inherited", env={"CORRAL_JOB_ID": job.id})
    bcast(home, "-p", "-j", job.id, "source", home / "kept")
    assert listing(job.scratch / "named") == listing(job.scratch / "inherited") == new
    entry = journal.await_entry(COMPLETED, f"CORRAL_JOB_ID={job.id}")
    assert Transfer(entry["CORRAL_TRANSFER_ID"])["Job"] == job.id
    job.end()
    assert not job.scratch.exists()
    assert (names(home), listing(home / "kept")) == (["copy", "kept", "source"], new)


def test_nobody_copies_for_another_users_job(home, job):
    result = bcast(home, "--local", "-j", job.id, "/etc/hostname", "x", user="bob", status=125)
    assert f"job {job.id} is another user's" in result.stderr
    assert names(job.scratch) == []


@pytest.mark.parametrize("in_scratch", [True, False])
def test_the_end_of_a_job_cancels_its_transfer(home, job, in_scratch):
    sh(home, "cp -a /usr/lib/python3.* source")
    destination = (job.scratch if in_scratch else home) / "copy"
    # A stopped sender holds the transfer open.
    client = start("strace", "-o", "/dev/null", "--inject=sendto:when=20:signal=STOP", "corral",
                   "bcast", "-t", "1h", "-s", "64K", "-j", job.id, "source", destination, cwd=home)
    transfer = Transfer.await_to(destination)
    job.end()
    assert transfer.wait() == ["cancelled", f"the transfer was cancelled, or job {job.id} ended"]
    root("pkill", "-KILL", "--parent", client.pid, status=None)  # Unless it had not got that far.
    finish(client, status=None)
    assert (job.scratch.exists(), names(home)) == (False, ["source"])


def test_run_bcast_runs_a_copy_in_the_scratch_folder(home):
    sh(home, """printf '#!/bin/sh\\necho "$0" "$CORRAL_SCRATCH" "$1"' >tool; chmod +x tool""")
    lines = run("corral", "run", "-O", "-n", "2", "--bcast", "./tool", "a", cwd=home).stdout
    program, scratch, argument, *second = lines.split()
    assert (program, argument, second) == (f"{scratch}/tool", "a", [program, scratch, "a"])


def test_run_bcast_finds_the_program_in_path_and_takes_a_destination(home):
    result = run("corral", "run", "-O", f"--bcast={home}/", "readlink", "/proc/self/exe")
    assert result.stdout == f"{home}/readlink\n"


def test_run_starts_nothing_if_its_broadcast_fails(home):
    result = run("corral", "run", "-O", "--bcast=/etc/", "touch", home / "ran", status=125)
    assert "Permission denied" in result.stderr and "nothing was run" in result.stderr
    assert names(home) == []


def test_session_mode_copies_through_the_users_own_daemon(home):
    new, _ = make_trees(home, 1)
    root("systemctl", "start", "user@2001.service")
    session = {"XDG_RUNTIME_DIR": "/run/user/2001"}
    try:
        bcast(home, "--session", "-fp", "source", "copy", env=session)
        assert listing(home / "copy") == new
        assert run("busctl", "--user", "call", "org.corral.Node1", "/org/corral/Node1/transfer/1",
                   "org.corral.Node1.Transfer", "Wait", env=session).stdout == 'ss "completed" ""\n'
    finally:
        root("systemctl", "stop", "user@2001.service")
