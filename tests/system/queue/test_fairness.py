"""No user keeps another's job from its turn, or gets round a limit."""

from harness.node import (CPUS, await_state, batch, configure, corral, job_of, record, status,
                          submit)
from harness.users import run


def test_a_backfilled_job_cannot_lift_its_own_time_limit(folder):
    submit("-t", "1h", "sleep", "600", user="operator1")
    reserved = batch("-c", CPUS, "-t", "1h", wrap="true", user="bob")
    job = batch("-t", "10", "-o", folder / "out", "--wrap",
                "corral update -t 20 $SLURM_JOB_ID && corral update -t 0 $SLURM_JOB_ID")
    assert (record(job)["exit_code"], record(job)["time_limit_usec"]) == (125, 1200e6)
    assert f"would delay job {reserved}" in (folder / "out").read_text()


def test_a_job_that_its_owner_suspended_runs_to_its_limit_once_another_user_waits():
    configure("MaxTimeSec=3s")
    job = job_of(submit("--exclusive", "sleep", "600"))
    corral("suspend", job)
    await_state(job, "suspended")
    corral("run", "true", user="bob")
    assert record(job)["state"] == "timeout"


def test_an_administrators_suspension_is_not_the_owners_to_end():
    job = job_of(submit("sleep", "600"))
    corral("suspend", job, user="root")
    await_state(job, "suspended")
    run("systemctl", "restart", "corrald", user="root")
    for command in (["resume", job], ["resume", f"{job}.0"], ["run", "--jobid", job, "-O", "true"]):
        assert "an administrator has suspended" in corral(*command, status=125).stderr
    corral("resume", job, user="root")
    await_state(job, "running")


def test_an_exclusive_job_behind_one_without_a_limit_keeps_no_cpu_idle():
    endless = submit("sleep", "600")
    exclusive = batch("--exclusive", wrap="true")
    corral("run", "true", user="bob")
    corral("cancel", endless)
    corral("wait", exclusive)


def test_a_short_job_runs_behind_any_number_that_a_planned_drain_blocks():
    corral("node", "drain", "--at", "now+1hour", "new disks", user="root")
    blocked = run("sh", "-c", "for minutes in $(seq 100 349); do "
                  "corral submit -o none -t $minutes --wrap true; done").stdout.split()
    corral("wait", batch("-t", "1", wrap="true"))
    assert all("planned drain" in status(job)["reason"] for job in (blocked[0], blocked[-1]))
