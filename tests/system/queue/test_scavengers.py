"""Jobs that make way. tests/kernel has those that do so for memory, with and without swap."""

import re

from harness.node import (CPUS, attached, await_state, batch, cgroup_of, configure, corral, job_of,
                          kill, main_pid, query, read_line, record, status, submit, until)
from harness.sides import COMMANDS
from harness.users import finish, root, run, start

SCAVENGER = ("--qos", "scavenger")


def is_frozen(job):
    return "frozen 1" in (cgroup_of(f"{job}.0") / "tasks/cgroup.events").read_text()


def fill_node(folder, *flags):
    """Each job ends once it has read a line from the fifo of its id."""
    jobs = [batch(*flags, cwd=folder, wrap="mkfifo -m 666 $SLURM_JOB_ID; corral run true; "
                  "echo $SLURM_JOB_ID >>runs; read line <$SLURM_JOB_ID") for _ in range(CPUS)]
    until(lambda: all(status(job)["state"] == "running" for job in jobs))
    run("sh", "-c", f'until [ "$(cat runs | wc -l)" = {CPUS} ]; do sleep 0.05; done', cwd=folder)
    return jobs


def finish_each_with_one_run(folder, jobs):
    for job in jobs:
        run("sh", "-c", f"echo >{job}", cwd=folder)
    ended = [record(job) for job in jobs]
    assert {(each["state"], each["restarts"]) for each in ended} == {("completed", 0)}
    assert sorted((folder / "runs").read_text().split()) == sorted(jobs)
    return ended


def test_a_job_starts_at_once_on_a_node_full_of_scavengers_which_later_finish(folder):
    configure("MaxCPUsPerUser=1", "[User bob]", "MaxCPUsPerUser=infinity")
    scavengers = fill_node(folder, *SCAVENGER)
    other = attached("--immediate", "--exclusive", user="bob", script="echo ready; read", stdin=-1)
    for job in scavengers:
        await_state(job, "suspended")
        assert status(job)["reason"] == "frozen, to make way for other jobs"
    assert all(map(is_frozen, scavengers))
    assert "has made way" in corral("resume", scavengers[0], status=125).stderr
    assert run(COMMANDS / "sinfo", "-h", "-o", "%C").stdout == f"{CPUS}/0/0/{CPUS}\n"
    finish(other, input="\n")
    for ended in finish_each_with_one_run(folder, scavengers):
        assert 0 < ended["given_back_usec"] <= ended["suspended_usec"]


def test_a_frozen_job_goes_on_though_the_daemon_was_down_when_its_cpus_came_free(folder):
    scavengers = fill_node(folder, "-p", "scavenger")
    other = attached("--exclusive", user="bob", script="echo ready; read", stdin=-1)
    await_state(scavengers[0], "suspended")
    kill(main_pid("corrald"))
    assert status(scavengers[0])["state"] == "suspended"
    corral("node", "drain", "repairs", user="root")
    root("systemctl", "stop", "corrald")
    finish(other, input="\n")
    root("systemctl", "start", "corrald")
    finish_each_with_one_run(folder, scavengers)


def test_an_owners_suspension_and_making_way_do_not_undo_each_other():
    job = job_of(submit(*SCAVENGER, "--exclusive", "sleep", "600"))
    corral("suspend", job)
    await_state(job, "suspended")
    corral("run", "true", user="bob")
    other = submit("sleep", "600", user="bob")
    until(lambda: status(job)["reason"])
    corral("cancel", other, user="bob")
    until(lambda: not status(job)["reason"])
    assert is_frozen(job)
    submit("sleep", "600", user="bob")
    until(lambda: status(job)["reason"])
    corral("resume", job)
    corral("update", "-J", "renamed", job)
    until(lambda: status(job)["name"] == "renamed")
    assert is_frozen(job)


CHECKPOINTS = """#!/bin/bash
#SBATCH --signal=B:USR1 --qos=scavenger -L key -o log
trap 'echo saved; exit 0' USR1
trap 'echo terminated' TERM
echo "run ${SLURM_RESTART_COUNT-0}"
[ "$SLURM_RESTART_COUNT" = 3 ] && exit
echo >ready
sleep 600 & wait
"""


def test_an_evicted_scavenger_gets_its_signal_and_is_preempted_to_slurms_commands(folder):
    configure("Licenses=key:1")
    run("mkfifo", folder / "ready")
    job = run(COMMANDS / "sbatch", "--parsable", input=CHECKPOINTS, cwd=folder).stdout.strip()
    for _ in range(3):
        run("cat", folder / "ready")
        corral("run", "-L", "key", "true", user="bob")
    assert record(job)["state"] == "completed"
    log = (folder / "log").read_text()
    assert re.findall(r"^(?:run \d|saved|terminated)", log, re.M) \
        == ["run 0", "saved", "run 1", "saved", "run 2", "saved", "run 3"]
    assert log.count("DUE TO PREEMPTION") == log.count("requeued: it was preempted for job") == 3
    assert run(COMMANDS / "sacct", "-DXnP", "-j", job, "-o", "State").stdout.split() \
        == ["PREEMPTED"] * 3 + ["COMPLETED"]
    report = corral("report", job).stdout
    assert "did not complete" not in report and " completed\n" in report and "All runs" in report
    whole = query("report", job)
    assert whole["all_runs"]["elapsed_usec"] == sum(run["elapsed_usec"] for run in whole["runs"])
    assert len(whole["runs"]) == 4


def test_one_that_ignores_its_signal_is_killed_after_its_grace():
    configure("Licenses=key:1", "[Partition scavenger]", "GraceSec=1s")
    client = attached(*SCAVENGER, "-L", "key", "--signal", "USR1@3600",
                      script="trap '' USR1; exec stubborn")
    corral("run", "-L", "key", "true", user="bob")
    assert "cancelled: it was preempted for job" in finish(client, None).stderr
    assert record(job_of(client.step))["preempted"] is True


def test_a_cancel_does_not_wait_for_the_grace():
    configure("Licenses=key:1", "[Partition scavenger]", "GraceSec=1h")
    client = attached(*SCAVENGER, "-L", "key", "--signal", "USR1@3600",
                      script="trap 'echo warned' USR1; echo ready; while :; do sleep 0.1; done")
    other = batch("-L", "key", wrap="true", user="bob")
    assert read_line(client) == "warned"
    assert status(other)["reason"] == "waiting for other jobs to make way"
    corral("cancel", job_of(client.step))
    finish(client, None)
    assert record(other)["state"] == "completed"


def test_an_administrator_has_ordinary_jobs_make_way_for_one(folder):
    running = fill_node(folder)
    urgent = batch("--exclusive", wrap="sleep 600", user="bob")
    corral("update", "--preempt", urgent, user="bob", status=125)
    corral("update", "--preempt", urgent, user="root")
    await_state(urgent, "running")
    await_state(running[0], "suspended")
    later = batch(wrap="true", user="bob")
    corral("cancel", urgent, user="bob")
    await_state(running[0], "running")
    assert status(later)["state"] == "pending"
    finish_each_with_one_run(folder, running)


def start_sweep(folder, *flags):
    """Each command says that it has begun, and ends when it can read a line."""
    run("mkfifo", "-m", "666", folder / "begun", folder / "go")
    (folder / "list").write_text("echo $CORRAL_STEP_ID >begun; read line <go\n" * 1000)
    ends = [open(folder / name, "r+b", buffering=0) for name in ("begun", "go")]
    client = start("corral", "map", *flags, "list", cwd=folder)
    (client.step,) = {ends[0].readline().decode().strip() for _ in range(CPUS)}
    return client, *ends


def test_another_users_job_starts_after_one_command_of_a_sweep(folder):
    client, begun, go = start_sweep(folder)
    with begun, go:
        other = start("corral", "run", "sh", "-c", "echo started; read line", user="bob", stdin=-1)
        until(lambda: any("a sweep to finish" in (job["reason"] or "") for job in query("list")))
        corral("update", "--throttle", "0", client.step)  # It follows the order to close a slot.
        go.write(b"\n")
        assert read_line(other) == "started"
        root("systemctl", "restart", "corrald")
        assert len(status(client.step)["running_commands"]) == CPUS - 1
        finish(other, input="\n")
        begun.readline()
        corral("signal", "INT", client.step)
        finish(client, 130)
    assert record(job_of(client.step))["given_back_usec"] > 0


def test_a_sweep_is_throttled_while_it_runs_and_can_be_ended_with_no_slot(folder):
    client, begun, go = start_sweep(folder)
    with begun, go:
        corral("update", "--throttle", "1", job_of(client.step))
        other = submit("--exclusive", "--begin", "now", "sleep", "600", user="bob")
        until(lambda: "a sweep to finish" in status(other)["reason"])
        go.write(b"\n" * CPUS)
        await_state(other, "running")
        corral("cancel", other, user="bob")
        begun.readline()
        corral("run", "--immediate", "-n", CPUS - 1, "true")
        assert "only a whole array, or a sweep" in corral(
            "update", "--throttle", "1", submit("-O", "sleep", "600"), status=125).stderr
        other = submit("--exclusive", "--begin", "now", "sleep", "600", user="bob")
        corral("update", "--first", other, user="root")
        until(lambda: "a sweep to finish" in status(other)["reason"])
        go.write(b"\n")
        await_state(other, "running")
        corral("signal", "INT", client.step)
        finish(client, 130)


def test_a_sweep_makes_its_folders_and_names_the_limit_that_ended_it(folder):
    configure("DefaultTimeSec=1s")
    (folder / "list").write_text("echo done\nsleep 600\n")
    step = corral("map", "-d", "-o", "logs/%a.out", "list", cwd=folder).stdout.strip()
    assert record(job_of(step))["reason"] \
        == "the whole sweep reached its time limit of 1s (--total-time)"
    assert sorted(path.read_text() for path in (folder / "logs").iterdir()) == ["", "done\n"]
