"""What is kept of a batch job that has ended, for whom, and for how long."""

import contextlib
import sqlite3
import time

import pytest

from harness.node import (STATE, await_state, configure, corral, kill, main_pid, poll, query,
                          record, status, until)
from harness.sides import COMMANDS
from harness.users import PATIENCE, root, run


def slurm(name, *words, **options):
    return run(COMMANDS / name, *words, **options)


def sbatch(*flags, wrap, **options):
    words = ["--parsable", "-o", "none", *flags, "--wrap", wrap]
    return slurm("sbatch", *words, **options).stdout.strip()


def rerun(target):
    slurm("scontrol", "requeue", target)
    slurm("scontrol", "update", f"JobId={target}", "StartTime=now")


def is_on_the_disk(secret):
    return any(secret.encode() in path.read_bytes() for path in STATE.glob("*.db*"))


def test_the_environment_goes_when_its_time_is_up_and_the_script_stays():
    job = sbatch(wrap="echo kept", env={"TOKEN": "hunter2-secret"})
    record(job)
    assert is_on_the_disk("hunter2-secret")
    assert not any(path.stat().st_mode & 0o077 for path in STATE.glob("queue.db*"))
    configure("KeepEnvironmentSec=1")
    deadline = time.monotonic() + PATIENCE
    while is_on_the_disk("hunter2-secret"):  # No event tells of it.
        assert time.monotonic() < deadline
        time.sleep(0.2)
        corral("node", "reload", user="root")
    assert "KeepEnvironmentSec=" in slurm("scontrol", "requeue", job, status=1).stderr
    assert "echo kept" in slurm("sacct", "-B", "-j", job).stdout
    assert "echo kept" not in slurm("sacct", "-B", "-j", job, user="bob").stdout
    slurm("scontrol", "write", "batch_script", job, "-", user="bob", status=1)


@pytest.mark.scale
def test_a_user_has_only_so_much_room_and_the_oldest_go_first():
    others = sbatch("--hold", wrap="true", user="bob")
    script = "#!/bin/sh\n" + "#" * 4_000_000
    jobs = [slurm("sbatch", "--parsable", "--hold", input=script).stdout.strip() for _ in range(80)]
    corral("cancel", others, user="bob")
    for job in jobs:
        corral("cancel", job)
        record(job)
    configure()
    with contextlib.closing(sqlite3.connect(STATE / "queue.db")) as queue:
        total = "SELECT sum(size) FROM ended WHERE uid = 2001"
        poll(lambda: queue.execute(total).fetchone()[0] <= 256 << 20)
    slurm("scontrol", "requeue", jobs[0], status=1)
    slurm("scontrol", "requeue", jobs[-1])
    slurm("scontrol", "requeue", others, user="bob")


def test_only_its_owner_brings_it_back_and_only_once_at_a_time():
    job = sbatch(wrap="false")
    record(job)
    slurm("scontrol", "requeue", job, user="bob", status=1)
    corral("requeue", job, status=125)
    slurm("scontrol", "requeuehold", job)
    assert "pending" in slurm("scontrol", "requeue", job, status=1).stderr
    kill(main_pid("corrald"))
    assert (status(job)["waits_for"], status(job)["restarts"]) == ("held", 1)


def test_a_whole_array_runs_again_with_the_elements_that_never_started(folder):
    array = sbatch("-a", "1-60%1", cwd=folder,
                   wrap="echo $SLURM_ARRAY_TASK_ID >>runs; test -e mended || "
                        "test $SLURM_ARRAY_TASK_ID = 1 || exec sleep 600")
    run("sh", "-c", "until grep -qs 2 runs; do sleep 0.1; done", cwd=folder)
    corral("cancel", array)
    assert record(array)["state"] == "cancelled"
    run("touch", folder / "mended")
    rerun(array)
    root("systemctl", "restart", "corrald")
    assert (record(array)["state"], record(array)["array"]["unstarted"]) == ("completed", "")
    assert sorted(map(int, (folder / "runs").read_text().split())) == sorted([1, 2, *range(1, 61)])
    assert slurm("sacct", "-nPX", "-j", array, "-o", "State").stdout.split() == ["COMPLETED"] * 60


def test_an_element_returns_while_its_array_goes_on_and_holds_back_what_depends_on_it(folder):
    array = sbatch("-a", "1-2", cwd=folder,
                   wrap="test $SLURM_ARRAY_TASK_ID = 1 || exec sleep 600; test -e mended")
    element = record(f"{array}_1")["id"]
    await_state(f"{array}_2", "running")
    after = sbatch("-d", f"afterany:{array}", wrap="true")
    until(lambda: status(array)["array"]["failed"] == "1")
    slurm("scontrol", "requeue", element)
    corral("cancel", f"{array}_2")
    record(f"{array}_2")
    assert status(after)["waits_for"] == "dependency"
    run("touch", folder / "mended")
    slurm("scontrol", "update", f"JobId={element}", "StartTime=now")
    record(after)
    assert record(array)["array"]["failed"] == "2"
    assert [each["state"] for each in query("acct", "-X", element)] == ["failed", "completed"]


def test_a_script_that_does_not_ignore_sigterm_gets_to_name_its_next_start(folder):
    (folder / "daily").write_text(f"""#!/bin/bash
        PATH={COMMANDS}:$PATH
        trap 'scontrol requeue $SLURM_JOB_ID
              scontrol update JobId=$SLURM_JOB_ID StartTime=now+1day' EXIT
        echo run >>runs""")
    job = slurm("sbatch", "--parsable", "daily", cwd=folder).stdout.strip()
    until(lambda: status(job)["restarts"] == 1)
    assert status(job)["begin_usec"] / 1e6 > time.time() + 86_000
    assert (folder / "runs").read_text() == "run\n"
    assert [each["state"] for each in query("acct", "-X", job)] == ["requeued", "pending"]


# The command cannot complain of the second id, and so cannot exit, until its job has had SIGTERM.
END_OWN_JOB = """
import fcntl, os, signal, subprocess, sys
read, write = os.pipe()
os.write(write, bytes(fcntl.fcntl(write, fcntl.F_GETPIPE_SZ)))
signal.set_wakeup_fd((woken := os.pipe2(os.O_NONBLOCK))[1])
signal.signal(signal.SIGTERM, lambda *_: None)
command = subprocess.Popen([*sys.argv[1:], os.environ["SLURM_JOB_ID"], "999999999"], stderr=write)
os.set_blocking(woken[0], True)
os.read(woken[0], 1)
os.read(read, 1 << 20)
print(command.wait())
"""


@pytest.mark.parametrize("command", ["corral cancel", f"{COMMANDS}/scontrol requeuehold"])
def test_a_command_that_ends_its_own_job_lives_to_give_its_answer(folder, command):
    (folder / "end.py").write_text(END_OWN_JOB)
    job = sbatch("-o", folder / "out", "-e", "/dev/null",
                 wrap=f"exec python3 {folder}/end.py {command}")
    until(lambda: status(job)["state"] == "cancelled" or status(job)["restarts"])
    assert int((folder / "out").read_text()) > 0
