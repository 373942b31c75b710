"""What systemctl, systemd-cgls and loginctl show of jobs, and do to them."""

import os
import shutil
import signal
from subprocess import DEVNULL

import pytest

from harness import journal
from harness.node import (MANAGER, attached, await_spare_job, await_state, batch, corral, job_of,
                          poll, read_line, record, scope_of, status, submit, until)
from harness.users import finish, root, run, start


def slice_of(step):
    return f"corral-{job_of(step)}.slice"


def description(unit):
    return root("systemctl", "show", "--value", "--property=Description", unit)


@pytest.mark.parametrize("queued", [False, True])
def test_units_say_whose_they_are_but_not_their_name(queued):
    await_spare_job()
    job = batch("-J", "secret", wrap="sleep 600") if queued \
        else job_of(submit("-J", "secret", "sleep", "600"))
    units = [slice_of(job), scope_of(f"{job}.0"), f"corral-keeper-{job}.service"]
    until(lambda: list(map(description, units)) == [
        f"corral job {job} of alice", f"corral step {job}.0 of alice",
        f"Keeper of corral job {job}"])
    await_state(job, "running")
    tree = run("systemd-cgls", "--full", "--unit", "corral.slice", user="bob").stdout
    assert f"corral-keeper {job} of alice" in tree and f"corral-keeper {job}.0 of alice" in tree
    assert "secret" not in tree + run("systemctl", "status", *units, user="bob").stdout


SECRETS = "-J secret-name --comment secret-comment"
SWEEP = f"corral map -j 1 {SECRETS} -o secret-%x-%a secret-list"


@pytest.mark.parametrize("line, own_process", [
    (SWEEP, "corral-sweep"),
    (f"echo '{SWEEP}' >script; corral alloc sh script", "corral map"),
    (f"echo 'corral run -l -o secret-%t {SECRETS} sh -s <secret-list' >script; "
     "corral alloc sh script", "corral run"),
], ids=["map", "map in a job", "run in a job"])
def test_others_read_nothing_private_in_corrals_own_processes(folder, line, own_process):
    wait = "env >seen; echo $CORRAL_JOB_ID >ready; exec sleep 600\n"
    (folder / "secret-list").write_text(wait)
    os.mkfifo(folder / "ready")
    shutil.chown(folder / "ready", "alice")
    client = start("sh", "-c", line, cwd=folder, stdin=DEVNULL)
    job = run("cat", "ready", cwd=folder).stdout.strip()
    units = [slice_of(job), f"corral-{job}-*.scope", f"corral-keeper-{job}.service"]
    shown = run("systemctl", "status", "--full", *units, user="bob").stdout
    properties = run("systemctl", "show", *units, user="bob").stdout
    assert own_process in shown and "sleep 600" in shown and "ControlGroup=" in properties
    assert "secret" not in shown + properties
    assert "CORRAL_SWEEP" not in (folder / "seen").read_text()
    assert (folder / "secret-secret-name-0").exists() == ("map" in line)
    corral("cancel", job)
    finish(client, status=None)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGHUP, signal.SIGRTMIN + 3])
def test_kill_reaches_the_tasks_and_spares_their_keepers(number):
    client = attached("-n", "2", ready=2,
                      script=f"trap 'echo heard; exit' {number:d}; echo ready; read <> <(:)")
    root("systemctl", "kill", f"--signal={number:d}", slice_of(client.step))
    assert [read_line(client), read_line(client)] == ["heard", "heard"]
    finish(client)
    assert record(client.step)["state"] == "completed"


def test_kill_reaches_the_step_of_a_script_once():
    count = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [s.SIGRTMIN]); "
             "print('ready', flush=True); s.sigwait([s.SIGRTMIN]); "
             "print(s.sigtimedwait([s.SIGRTMIN], 0.5))")
    client = attached(command="alloc", script=f'trap : RTMIN; corral run python3 -c "{count}"')
    root("systemctl", "kill", "--signal=RTMIN", slice_of(client.step))
    assert finish(client).stdout == "None\n"


@pytest.mark.parametrize("unit_of", [slice_of, scope_of])
def test_a_frozen_job_is_suspended_and_its_clock_stops(unit_of):
    step = attached(script="echo ready; exec sleep 600")
    root("systemctl", "freeze", unit_of(step.step))
    await_state(job_of(step.step), "suspended")
    seen = [status(id) for id in (job_of(step.step), step.step) * 2]
    assert {(each["state"], each["reason"]) for each in seen} == \
        {("suspended", "its unit is frozen")}
    assert [each["elapsed_usec"] for each in seen[:2]] == \
        [each["elapsed_usec"] for each in seen[2:]]
    root("systemctl", "thaw", unit_of(step.step))
    await_state(job_of(step.step), "running")
    assert status(step.step)["suspended_usec"] > 0
    step.kill()


def test_a_steps_own_time_limit_does_not_run_out_while_it_is_frozen(folder):
    run("mkfifo", folder / "go")
    client = attached(command="alloc", cwd=folder,
                      script="corral run -t 2s sh -c 'echo ready; read x <go'")
    root("systemctl", "freeze", slice_of(client.step))
    assert corral("run", "-O", "-t", "2500ms", "sleep", "600", status=124)
    root("systemctl", "thaw", slice_of(client.step))
    run("sh", "-c", "echo >go", cwd=folder)
    finish(client)
    assert record(f"{job_of(client.step)}.1")["suspended_usec"] > 2.4e6


@pytest.mark.parametrize("unit_of", [slice_of, scope_of])
def test_corral_resumes_and_cancels_a_frozen_job(unit_of):
    client = attached(script="trap 'echo saved; exit' TERM; echo ready; read <> <(:)")
    job = job_of(client.step)
    for verb in ("resume", "cancel"):
        await_state(job, "running")
        until(lambda: root("systemctl", "show", "-P", "FreezerState", unit_of(client.step))
              == "running")
        root("systemctl", "freeze", unit_of(client.step))
        await_state(job, "suspended")
        assert "an administrator has suspended" in corral("resume", job, status=125).stderr
        corral(verb, job, user="root" if verb == "resume" else "alice")
    assert finish(client, None).stdout == "saved\n"
    assert record(job)["state"] == "cancelled"


def test_terminate_user_leaves_jobs_that_have_no_client_and_cancel_ends_them_all():
    running, waiting = batch(wrap="sleep 600"), batch("--hold", wrap="true")
    bobs = submit("-O", "sleep", "600", user="bob")
    await_state(running, "running")
    root("loginctl", "terminate-user", "alice")
    poll(lambda: root("loginctl", "show-user", "-P", "State", "alice", status=None)
         in ("online", "active"))
    assert [status(id)["state"] for id in (running, waiting)] == ["running", "pending"]
    corral("cancel", "-u", "alice", user="root")
    assert [record(id)["cancelled_by"] for id in (running, waiting)] == ["root", "root"]
    assert status(bobs)["state"] == "running"


@pytest.mark.parametrize("unit", ["corrald", "corral-energyd"])
def test_the_log_level_can_be_changed_by_root_alone(unit):
    root("systemctl", "start", unit)
    assert root("systemctl", "service-log-level", unit) == "info"
    run("systemctl", "--no-ask-password", "service-log-level", unit, "err", status=1)
    root("systemctl", "service-log-level", unit, "debug")
    try:
        assert run("systemctl", "service-log-level", unit).stdout == "debug\n"
    finally:
        root("systemctl", "service-log-level", unit, "info")


def test_the_log_level_decides_what_is_logged():
    try:
        root("systemctl", "service-log-level", "corrald", "debug")
        corral("node")
        assert journal.entries("SYSLOG_IDENTIFIER=corrald", "PRIORITY=7", "--grep=calls GetNode")
        root("systemctl", "service-log-level", "corrald", "warning")
        job = batch("--hold", wrap="true")
    finally:
        root("systemctl", "service-log-level", "corrald", "info")
    assert journal.entries(f"CORRAL_JOB_ID={job}") == []


def test_the_journal_counts_jobs_and_steps_apart():
    job = batch(wrap="corral run false")
    record(job)
    ended = [entry["CORRAL_ENDED"] for entry in
             journal.entries(f"CORRAL_JOB_ID={job}", "CORRAL_STATE=failed")]
    assert ended == ["step", "step", "job"]


def test_a_user_reads_the_story_of_their_own_job_and_of_no_other():
    job = batch("--hold", "-J", "saga", wrap="exit 3")
    corral("release", job)
    record(job)
    forged = f"MESSAGE=forged\nMESSAGE_ID=f6b02d94a1e7458cb3c9e5d7082a4f1b\nCORRAL_JOB_ID={job}\n"
    run("logger", "--journald", input=forged + "CORRAL_UID=2001\n", user="bob")
    root("journalctl", "--sync")
    story = [line[16:] for line in corral("logs", "--events", job).stdout.splitlines()]
    assert story[:2] == [f"job {job} (saga) submitted by uid 2001",
                         f"job {job} released by uid 2001"]
    assert story[-1] == f"job {job} (saga) failed: rank 0 exited with code 3"
    assert "you may not" in corral("logs", "--events", job, user="bob", status=125).stderr
    assert run("busctl", "call", *MANAGER, "GetStory", "s", job, user="bob").stdout == 's "[]"\n'
