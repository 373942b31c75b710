"""The plugin under proctrack/linuxproc, where tasks move into corral's scopes."""

import json
import signal
from pathlib import Path

import pytest

from harness import journal
from harness.node import corral, job_of, kill, main_pid, pids_named, query, until
from harness.slurm import UNGUARDED, StepdDeath, clear_up, doomed_step, ended, running_slurm, srun
from harness.users import finish, root, run, start
from system.energy.simulated import Node, await_report, steady
from testbed.here import Here
from testbed.slurm import set_plugin


@pytest.fixture(scope="module", autouse=True)
def slurm():
    with running_slurm(cgroups=False, settings=[
            "AcctGatherEnergyType=acct_gather_energy/corral",
            "JobAcctGatherType=jobacct_gather/linux"]):
        yield


def metric(name):
    lines = root("corral", "metrics", status=None).splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"corral_{name} "))


def findings():
    return {each["text"]: each["grade"]
            for each in json.loads(corral("doctor", "--json", status=None).stdout)
            if each["subject"] == "slurm"}


class TestStepdDeath(StepdDeath):
    pass


def test_slurms_ids_work_and_its_account_is_kept():
    client = srun("-J", "solver", "-A", "physics", "-n", "2", stdin=-1, ready=2,
                  script="burn 1 200 >/dev/null; echo ready; read; exit $SLURM_PROCID")
    label = f"slurm:{client.job}"
    assert label in corral("list").stdout
    assert "Account: physics" in corral("status", label).stdout
    assert "scancel" in corral("cancel", query("list")[0]["id"], status=125).stderr
    corral("status", label, user="bob", status=125)
    finish(client, 1, input="\n")
    step = ended(f"{label}.0")
    assert (step["name"], step["user"], step["slurm_account"]) == ("solver", "alice", "physics")
    assert (step["state"], step["exit_code"], step["first_failed_rank"]) == ("failed", 1, 1)
    assert all(task["cpu_user_usec"] + task["cpu_system_usec"] >= 200_000 for task in step["tasks"])
    ended(label)
    assert corral("acct", "-nP", "-o", "JobID,AllocCPUS", client.job).stdout.split() \
        == [f"{label}|2", f"{label}.0|2"]
    assert f"job {label} (solver) failed: it exited with code 1" in corral("report", label).stdout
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


def test_units_and_metrics_have_slurms_ids():
    client = srun(stdin=-1, script="echo ready; read")
    step = query("status", f"slurm:{client.job}.0")[0]["parts"][0]["id"]
    job = job_of(step)
    for unit, label in ((f"corral-{job}.slice", client.job), (f"corral-{job}-0.scope", "0")):
        until(lambda: root("systemctl", "show", "--value", "--property=Description", unit)
              .endswith(f"{label})"))
    assert f'corral_job_cpus{{job_id="{job}",slurm_job_id="{client.job}"}} 1' \
        in root("corral", "metrics")
    finish(client, input="\n")


def test_a_job_keeps_its_steps_together_and_ends_without_the_daemon():
    client = start("salloc", "-Q", "sh", "-c", "srun printenv SLURM_JOB_ID; read _; srun true; "
                   "echo; read _; exit 7", stdin=-1)
    label = "slurm:" + client.stdout.readline().strip()
    root("systemctl", "restart", "corrald")
    client.stdin.write("\n")
    client.stdin.flush()
    client.stdout.readline()
    root("systemctl", "stop", "corrald")
    finish(client, 7, input="\n")
    journal.await_entry(f"CORRAL_SLURM_JOB_ID={label[6:]}", "CORRAL_SLURM_STATE=FAILED")
    job, *steps = query("acct", label)
    assert (job["state"], job["exit_code"], len(job["parts"]), len(steps)) == ("failed", 7, 1, 2)


def test_keepers_catch_up_with_steps_that_did_not_wait_for_them():
    set_plugin(Here(), True, "timeout=1ms")
    daemon = main_pid("corrald")
    kill(daemon, signal.SIGSTOP)
    try:
        over = run("srun", "sh", "-c", "echo $SLURM_JOB_ID; exit 3", status=3).stdout.strip()
        running = srun()
    finally:
        kill(daemon, signal.SIGCONT)
        set_plugin(Here(), True, "timeout=100")
    journal.await_entry(f"CORRAL_SLURM_JOB_ID={running.job}", "CORRAL_SLURM_STEP_ID=0",
                        "MESSAGE_ID=3a91d6e0b7c54f82a8e5f0c4d1b72a69")
    assert len(query("status", f"slurm:{running.job}.0")[0]["pids"]) >= 1
    assert [(each["state"], each["exit_code"]) for each in
            map(ended, (f"slurm:{over}", f"slurm:{over}.0"))] == [("failed", 3)] * 2
    strays = [pid for pid in pids_named("stubborn")
              if "corral.slice" not in Path(f"/proc/{pid}/cgroup").read_text()]
    for pid in strays:  # One that had left its parent before there was a keeper to ask.
        kill(pid)
    root("scancel", running.job)
    finish(running, None)
    assert ended(f"slurm:{running.job}")["state"] == "cancelled"
    assert len(strays) <= 1 and not pids_named("stubborn")


def test_a_job_ends_though_slurmd_runs_no_epilog():
    set_plugin(Here(), False)
    root("systemctl", "restart", "slurmd")
    run("srun", "true")
    Path("/run/corral/slurm/epilog").unlink(missing_ok=True)
    set_plugin(Here(), True, "timeout=100")
    try:
        job = run("salloc", "-Q", "sh", "-c", "srun printenv SLURM_JOB_ID; exit 5", status=5).stdout
        assert ended(f"slurm:{job.strip()}")["exit_code"] == 5
    finally:
        root("systemctl", "restart", "slurmd")
        run("srun", "true")


def test_doctor_checks_the_plugins_lines_and_versions():
    version = root("slurmd", "-V").split()[-1]
    assert sum(grade == "ok" and text.endswith(f"is for Slurm {version}")
               for text, grade in findings().items()) == 2
    stack = Path("/etc/slurm/plugstack.conf")
    line = stack.read_text()
    other = Path("/opt/spank-corral.so")
    root("gcc", "-shared", "-o", other, "-xc", "-", input="int plugin_version = 0x140b07;")
    try:
        for text, words, grade in (
                ("", "does not name spank-corral.so", "warning"),
                (line.replace("optional", "required"), "not optional", "warning"),
                (line.replace("timeout=100", "timeout=soon"), 'refuses "timeout=soon"', "failure"),
                (f"optional {other}", f"for Slurm 20.11.7, but slurmd is {version}", "failure")):
            stack.write_text(text)
            assert [found for said, found in findings().items() if words in said] == [grade]
    finally:
        stack.write_text(line)
        other.unlink()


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


@pytest.mark.parametrize("unit, trouble", [
    ("corrald", "stopped"), ("corrald", "killed"), ("corrald", "hung"), ("dbus", "hung"),
    ("corral-energyd", "stopped"), ("corral-energyd", "killed"), ("corral-energyd", "hung")])
def test_slurm_goes_on_when_a_daemon_is_down_or_hangs(unit, trouble):
    set_plugin(Here(), True, "timeout=0.2")
    root("systemctl", "start", unit)
    unguarded, pid = metric("slurm_steps_unguarded_total"), main_pid(unit)
    if trouble == "hung":
        kill(pid, signal.SIGSTOP)
    else:
        root("systemctl", "mask", "--runtime", unit)
        kill(pid) if trouble == "killed" else root("systemctl", "stop", unit)
    try:
        if unit != "dbus":
            root("systemctl", "reset-failed", "slurmctld", "slurmd")  # Only five starts in 10 s.
            root("systemctl", "restart", "slurmctld", "slurmd")
            root("scontrol", "reconfigure")
        job = run("salloc", "-Q", "srun", "printenv", "SLURM_JOB_ID").stdout.strip()
    finally:
        if trouble == "hung":
            kill(pid, signal.SIGCONT)
        root("systemctl", "unmask", "--runtime", unit)
        root("systemctl", "start", unit)
        set_plugin(Here(), True, "timeout=100")
    assert "drain" not in root("sinfo", "--noheader")
    if unit == "corrald":
        journal.await_entry(f"CORRAL_SLURM_JOB_ID={job}", UNGUARDED)
        assert metric("slurm_steps_unguarded_total") == unguarded + 1 and metric("node_faults") > 0
        assert any("ran without a keeper" in text for text in findings())
    else:
        assert ended(f"slurm:{job}")["state"] == "completed"


def test_a_step_that_must_start_the_daemon_connects_again_if_the_bus_drops_it():
    root("systemctl", "stop", "corrald")
    tracer = start("strace", "-f", "-p", str(main_pid("slurmd")), "-e", "trace=sendmsg",
                   "-e", "inject=sendmsg:error=EPIPE:when=1", user="root")
    assert "attached" in tracer.stderr.readline()
    try:
        job = run("srun", "printenv", "SLURM_JOB_ID").stdout.strip()
    finally:
        kill(tracer.pid, signal.SIGINT)
        trace = tracer.communicate()[1]
    assert any("AUTH" in line and "(INJECTED)" in line for line in trace.splitlines()), trace
    assert ended(f"slurm:{job}.0")["state"] == "completed"


def test_a_lost_step_shows_in_doctor_and_the_metrics():
    before = metric("slurm_steps_lost_total")
    client, _, crash = doomed_step(signal.SIGKILL)
    crash()
    ended(f"slurm:{client.job}.0")
    clear_up(client)
    assert metric("slurm_steps_lost_total") == before + 1
    assert any("ended as lost" in text for text in findings())
