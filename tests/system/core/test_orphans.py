"""No process of a step outlives the step."""

import signal
import sys

import pytest

from harness import journal
from harness.node import (Deaths, attached, cgroup_of, configure, corral, job_keeper, job_of, kill,
                          main_pid, pids_named, poll, query, read_line, record, recorded, scope_of,
                          script, status, step_keeper, submit)
from harness.users import PATIENCE, finish, root, start

FOUR = ("-O", "-n", "4")


def test_a_normal_exit_leaves_nothing():
    result = recorded(*FOUR, "stubborn", "exit")
    assert result.stdout == "ready\n" * 4
    assert not pids_named("stubborn")
    assert result.record["state"] == "completed"


@pytest.mark.parametrize("how, by", [
    (lambda step: corral("cancel", step), "alice"),
    (lambda step: corral("cancel", job_of(step), user="root"), "root"),
    (lambda step: root("systemctl", "stop", scope_of(step)), "systemd"),
    (lambda step: root("systemctl", "stop", f"corral-{job_of(step)}.slice"), "systemd"),
    (lambda step: root("systemctl", "stop", f"corral-keeper-{job_of(step)}"), "systemd"),
], ids=["cancel-step", "cancel-job", "stop-scope", "stop-slice", "stop-keeper"])
def test_ending_it_from_outside_leaves_nothing(how, by):
    client = attached(*FOUR, ready=4)
    assert len(pids_named("stubborn")) == 8
    how(client.step)
    assert "cancelled" in finish(client, 137).stderr
    assert not pids_named("stubborn")
    for id in (client.step, job_of(client.step)):
        assert (record(id)["state"], record(id)["cancelled_by"]) == ("cancelled", by)


@pytest.mark.parametrize("unit", ["corral-{}.slice", "corral-keeper-{}.service"])
def test_systemctl_stop_waits_for_a_later_step_that_outlasts_the_first(unit):
    configure(kill_wait=PATIENCE)
    job = job_of(submit("sleep", "600", command="alloc"))
    saves = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [s.SIGTERM]); print('ready'); "
             "s.sigwait([s.SIGTERM]); print('warned'); input(); exit(7)")
    later = attached("--jobid", job, stdin=-1, script=f'exec python3 -u -c "{saves}"')
    stop = start("systemctl", "stop", unit.format(job), user="root")
    assert read_line(later) == "warned"
    record(f"{job}.0")
    assert stop.poll() is None and status(job)["state"] == "completing"
    finish(later, status=None, input="\n")
    finish(stop)
    ended = record(later.step)
    assert (ended["state"], ended["exit_code"]) == ("cancelled", 7)
    assert record(job)["cancelled_by"] == "systemd"


def test_a_time_limit_leaves_nothing():
    result = recorded(*FOUR, "-t", "1s", "stubborn", status=124)
    assert "time limit of 1s" in result.stderr
    assert not pids_named("stubborn")
    assert result.record["state"] == "timeout"


def test_the_death_of_the_client_leaves_nothing():
    client = attached(*FOUR, ready=4)
    client.kill()
    assert record(client.step)["reason"] == "its client went away"
    assert not pids_named("stubborn")
    finish(client, None)


@pytest.fixture
def moved():
    """The client of a step whose processes have all been moved to another service's cgroup."""
    client = attached()
    unit = f"elsewhere-{job_of(client.step)}.service"
    root("systemd-run", f"--unit={unit}", "--property=Delegate=yes", "sleep", "600")
    for pid in pids_named("stubborn"):
        with open(f"/sys/fs/cgroup/system.slice/{unit}/cgroup.procs", "w") as procs:
            procs.write(str(pid))
    yield client
    deaths = Deaths([main_pid(unit), *pids_named("stubborn")])
    root("systemctl", "kill", "--signal=KILL", unit)
    deaths.wait()
    finish(client, None)


@pytest.mark.parametrize("end, status", [
    (lambda step: corral("cancel", step), 137),
    (lambda step: kill(step_keeper(step)), 125),
    (lambda step: kill(job_keeper(step)), 125),
], ids=["cancel", "step-keeper-death", "job-keeper-death"])
def test_a_task_that_was_moved_to_another_cgroup_is_killed_too(moved, end, status):
    end(moved.step)
    assert moved.wait(PATIENCE) == status
    assert not pids_named("stubborn")


def test_a_moved_task_is_outside_the_promise_when_both_keepers_die(moved):
    keepers = [job_keeper(moved.step), step_keeper(moved.step)]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in keepers:
            kill(pid, number)
    assert record(moved.step)["state"] == "lost"
    assert len(pids_named("stubborn")) == 2


@pytest.mark.parametrize("options, end", [
    ((), lambda step: corral("cancel", step)),
    (("-t", "2s"), lambda step: root("systemctl", "stop", "corrald")),
], ids=["cancel", "time-limit-without-daemon"])
def test_a_step_keeper_that_does_not_answer_is_killed_after_its_tasks(options, end):
    configure("UnkillableTimeoutSec=2")
    client = attached(*FOUR, *options, ready=4)
    kill(step_keeper(client.step), signal.SIGSTOP)
    end(client.step)
    assert "its step keeper stopped answering" in finish(client, 125).stderr
    assert not pids_named("stubborn")
    assert record(client.step)["state"] == "lost"
    assert not query("node")["drain_reason"]


def test_a_step_keeper_that_answers_late_still_writes_its_own_record():
    client = attached()
    tasks, keeper = Deaths(pids_named("stubborn")), step_keeper(client.step)
    kill(keeper, signal.SIGSTOP)
    corral("cancel", client.step)
    try:
        tasks.wait()
    finally:
        kill(keeper, signal.SIGCONT)
    finish(client, 137)
    assert record(client.step)["tasks"][0]["signal"] == signal.SIGKILL


@pytest.mark.parametrize("daemon", ["up", "stopped"])
@pytest.mark.parametrize("keeper", [step_keeper, job_keeper])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGBUS, signal.SIGSEGV])
def test_the_death_of_a_keeper_kills_the_tasks(number, keeper, daemon):
    configure(kill_wait=600)  # So that it cannot be systemd's timeout that ends them.
    client = attached(*FOUR, ready=4)
    if daemon == "stopped":
        root("systemctl", "stop", "corrald")
    kill(keeper(client.step), number)
    stderr = finish(client, 125).stderr
    assert not pids_named("stubborn")
    assert "lost" in stderr and keeper.__name__.replace("_", " ") in stderr
    assert record(client.step)["state"] == record(job_of(client.step))["state"] == "lost"
    journal.await_entry(f"CORRAL_JOB_ID={job_of(client.step)}",
                        "MESSAGE_ID=29e6c1b8047f4da5bc73f8e2a5d1940c")


def test_a_change_that_comes_after_a_keepers_death_leaves_no_cgroup():
    """The daemon's own changes come that late when the bus is busy."""
    client = attached()
    daemon, cgroup = main_pid("corrald"), cgroup_of(client.step).parent
    kill(daemon, signal.SIGSTOP)
    try:
        kill(job_keeper(client.step))
        poll(lambda: not cgroup.exists())
        root("systemctl", "set-property", "--runtime", cgroup.name, "CPUWeight=1")
        assert cgroup.exists()
    finally:
        kill(daemon, signal.SIGCONT)
    finish(client, 125)
    poll(lambda: not cgroup.exists())


def test_a_step_ends_though_its_cgroup_is_removed_before_the_kernel_says_it_is_empty():
    """The kernel holds back a notice that closely follows another, and drops it at removal."""
    for megabytes in (4, 8, 16, 32) * 3:
        client = attached()
        tasks, keeper = cgroup_of(client.step) / "tasks", step_keeper(client.step)
        # The last to die, for its size, and no child of a keeper, so no SIGCHLD tells of it.
        slow = start(sys.executable, "-uc",
                     f"held = b'x' * {megabytes << 20}; print('ready'); input()", stdin=-1)
        read_line(slow)
        (tasks / "0/cgroup.procs").write_text(str(slow.pid))
        (tasks / "cgroup.freeze").write_text("1")
        assert any("frozen 1" in (tasks / "cgroup.events").read_text() for _ in range(1_000_000))
        kill(keeper)
        finish(client, 125)
        finish(slow, -signal.SIGKILL)


def test_the_death_of_every_corral_process_leaves_nothing_after_the_grace():
    first = attached(*FOUR, ready=4)
    clients = [first, attached("--jobid", job_of(first.step), "--overlap")]
    tasks = Deaths(pids_named("stubborn"))
    victims = [main_pid("corrald"), job_keeper(first.step),
               *(pid for client in clients for pid in (client.pid, step_keeper(client.step)))]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in victims:
            kill(pid, number)
    tasks.wait()
    for client in clients:
        finish(client, None)
        assert record(client.step)["state"] == "lost"


def test_one_lost_step_spares_the_others_of_its_job():
    job = job_of(submit("-O", "sleep", "600", command="alloc"))
    doomed = attached("--jobid", job)
    spared = attached("--jobid", job, script="read; echo done", ready=0, stdin=-1)
    kill(step_keeper(doomed.step))
    finish(doomed, 125)
    assert not pids_named("stubborn")
    assert finish(spared, input="\n").stdout == "done\n"


def test_the_end_of_an_allocation_ends_its_steps():
    allocation = attached("-O", script="read", ready=0, command="alloc", stdin=-1)
    step = attached("--jobid", job_of(allocation.step))
    finish(allocation, input="\n")
    assert "its job ended" in finish(step, 137).stderr
    assert not pids_named("stubborn")


def test_cancelling_a_suspended_step_leaves_nothing():
    client = attached()
    corral("suspend", client.step)
    corral("cancel", client.step)
    finish(client, 137)
    assert not pids_named("stubborn")


def test_the_epilog_runs_when_the_job_keeper_dies(folder):
    configure(f"Epilog={script('epilog', f'echo $CORRAL_JOB_ID >{folder}/epilog')}")
    client = attached(script="touch $CORRAL_SCRATCH/file; exec stubborn")
    assert (cgroup_of(client.step) / "tasks/0").is_dir()
    kill(job_keeper(client.step))
    finish(client, 125)
    record(job_of(client.step))
    assert (folder / "epilog").read_text().strip() == job_of(client.step)
