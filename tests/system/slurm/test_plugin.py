"""The plugin under proctrack/linuxproc, where tasks move into corral's scopes."""

import signal

import pytest

from harness import journal
from harness.node import corral, kill, main_pid, pids_named, query
from harness.slurm import StepdDeath, ended, running_slurm, srun
from harness.users import finish, root, run
from system.energy.simulated import Node, await_report, steady
from testbed.here import Here
from testbed.slurm import set_plugin


@pytest.fixture(scope="module", autouse=True)
def slurm():
    with running_slurm(cgroups=False):
        yield


class TestStepdDeath(StepdDeath):
    pass


def test_slurms_ids_work_and_its_account_is_kept():
    client = srun("-J", "solver", "-A", "physics", "-n", "2", stdin=-1, ready=2,
                  script="burn 1 200 >/dev/null; echo ready; read; exit $SLURM_PROCID")
    label = f"slurm:{client.job}"
    assert label in corral("list").stdout
    assert "Account: physics" in corral("status", client.job).stdout
    assert "scancel" in corral("cancel", query("list")[0]["id"], status=125).stderr
    corral("status", label, user="bob", status=125)
    finish(client, 1, input="\n")
    step = ended(f"{label}.0")
    assert (step["name"], step["user"], step["slurm_account"]) == ("solver", "alice", "physics")
    assert (step["state"], step["exit_code"], step["first_failed_rank"]) == ("failed", 1, 1)
    assert all(task["cpu_user_usec"] + task["cpu_system_usec"] >= 200_000 for task in step["tasks"])
    assert corral("acct", "-nP", "-o", "JobID,AllocCPUS", client.job).stdout.split() \
        == [f"{label}|2", f"{label}.0|2"]
    assert f"job {label} (solver) failed: rank 1" in corral("report", client.job).stdout
    journal.await_entry(f"CORRAL_SLURM_JOB_ID={client.job}", "CORRAL_SLURM_ACCOUNT=physics")


def test_a_step_gets_its_share_of_energy():
    node = Node()
    try:
        cray = node.cray(steady(400))
        await_report(lambda latest: latest["source"] and cray.is_fresh_in(latest))
        client = srun(script="burn 1 1000 >/dev/null", ready=0)
        finish(client)
        step = ended(f"slurm:{client.job}.0")
    finally:
        node.clear()
    assert 20 < step["energy_joules"] <= step["node_energy_joules"]


def test_what_linuxproc_loses_track_of_ends_with_the_step():
    client = srun(script="exec stubborn exit >/dev/null 2>&1", ready=0)
    finish(client)
    assert ended(f"slurm:{client.job}.0")["state"] == "completed"
    assert not pids_named("stubborn")


def test_each_step_of_a_burst_waits_for_its_scope():
    output = run("mktemp").stdout.strip()
    run("sbatch", "--wait", "--array=1-16", "--open-mode=append", "-o", output, "--wrap",
        "echo $SLURM_JOB_ID; stubborn exit >/dev/null 2>&1")
    jobs = root("cat", output).split()
    assert [ended(f"slurm:{job}.batch")["state"] for job in jobs] == ["completed"] * 16
    assert not pids_named("stubborn")


def test_corral_run_does_not_leave_the_allocation():
    assert "srun" in run("srun", "corral", "run", "echo", "ran", status=125).stderr
    assert "except through Slurm" in run("srun", "env", "-u", "SLURM_JOB_ID", "corral", "run",
                                         "true", status=125).stderr


def test_only_root_may_register_a_step():
    result = run("busctl", "call", "org.corral.Node1", "/org/corral/Node1",
                 "org.corral.Node1.Manager", "RegisterSlurmStep", "aaya{sv}", "0", "0", status=1)
    assert "only root" in result.stderr


@pytest.mark.parametrize("trouble", ["down", "corrald", "dbus"])
def test_no_job_fails_and_no_node_drains_when_corral_is_down_or_hangs(trouble):
    set_plugin(Here(), True, "timeout=0.5")
    root("systemctl", "start", "corrald")
    hung = None if trouble == "down" else main_pid(trouble)
    if hung:
        kill(hung, signal.SIGSTOP)
    else:
        root("systemctl", "mask", "--runtime", "--now", "corrald")
    try:
        job = run("sbatch", "--parsable", "--wait", "-o", "/dev/null", "--wrap", "srun true").stdout
    finally:
        if hung:
            kill(hung, signal.SIGCONT)
        root("systemctl", "unmask", "--runtime", "corrald")
        set_plugin(Here(), True, "timeout=100")
    assert "drain" not in root("sinfo", "--noheader")
    journal.await_entry(f"CORRAL_SLURM_JOB_ID={job.strip()}",
                        "MESSAGE_ID=5b7e2c94d8a14f63b0e9a6c3f1d7284e")
