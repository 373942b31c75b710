"""Admission, time, hooks and drains: all of sharing a node that needs no cgroup controller."""

import time

import pytest

from harness import journal
from harness.node import (CPUS, attached, await_state, cgroup_of, configure, corral, hold_the_node,
                          job_of, query, read_line, record, recorded, script, status, submit, until)
from harness.users import finish, root, run, start


def test_requests_wait_their_turn_and_say_why():
    holder = submit("-t", "1h", "sleep", "600")
    wide = submit("-c", CPUS, "sleep", "600", user="bob")
    narrow = submit("true")
    assert status(wide)["state"] == "pending" and f"{CPUS} CPU" in status(wide)["reason"]
    assert f"after job {job_of(wide)}" in status(narrow)["reason"]
    assert "would wait for" in corral("run", "-I", "true", status=125).stderr
    corral("run", "-O", "true")
    corral("cancel", holder)
    await_state(wide, "running")
    assert status(narrow)["state"] == "pending"
    corral("cancel", wide, user="bob")
    assert record(narrow)["state"] == "completed"


def test_a_pending_job_survives_logout_and_a_daemon_restart(folder):
    holder = hold_the_node()
    waiting = root("systemd-run", "--quiet", "--wait", "--pipe", "--uid=alice", "-p",
                   "PAMName=login", "corral", "run", "-d", "-D", folder, "-o", "out", "echo", "ran")
    root("loginctl", "terminate-user", "alice", status=None)
    root("systemctl", "kill", "--signal=KILL", "corrald")
    assert status(waiting)["state"] == "pending"
    corral("cancel", holder)
    corral("wait", waiting)
    assert (folder / "out").read_text() == "ran\n"


def test_a_pending_client_can_be_interrupted():
    hold_the_node()
    client = start("corral", "run", "true")
    assert "is waiting for" in client.stderr.readline()
    client.send_signal(2)
    finish(client, 130)


def test_jobs_get_disjoint_cpus_also_across_a_restart():
    steps = []
    for _ in range(CPUS):
        steps.append(submit("sleep", "600"))
        root("systemctl", "restart", "corrald")
    assert len({status(step)["cpus"] for step in steps}) == CPUS
    corral("run", "-I", "true", status=125)
    picture = corral("node", "topology").stdout
    assert all(f"{status(step)['cpus']}:{job_of(step)}" in picture for step in steps)


def test_steps_wait_for_their_jobs_cpus_unless_they_overlap():
    job = job_of(submit("sleep", "600", command="alloc"))
    first = submit("--jobid", job, "sleep", "600")
    second = submit("--jobid", job, "true")
    assert "--overlap" in status(second)["reason"]
    corral("run", "--jobid", job, "--overlap", "true")
    corral("cancel", first)
    assert record(second)["state"] == "completed"


def test_a_cap_holds_back_only_its_own_user_and_also_under_overcommit():
    configure("MaxCPUsPerUser=1")
    first = submit("-O", "-n", "4", "sleep", "600")
    assert status(first)["allocated_cpus"] == 1 and status(first)["cpus"].isdigit()
    assert "MaxCPUsPerUser=1" in status(submit("-O", "true"))["reason"]
    corral("run", "true", user="bob")


def test_the_default_time_applies_where_none_is_given():
    configure("DefaultTimeSec=5min", "MaxTimeSec=1h")
    assert recorded("true").record["time_limit_usec"] == 300e6
    corral("run", "-t", "0", "true", status=125)


def test_a_limit_without_its_controller_is_refused_and_its_figures_are_null():
    controllers = query("node")["controllers"]
    ended = recorded("true").record
    for name, flag, field in (("memory", "--mem=100M", "memory_peak_bytes"),
                              ("pids", "--pids=100", "pids_peak")):
        result = corral("run", flag, "true", status=0 if name in controllers else 125)
        assert (f"the {name} controller" in result.stderr) == (name not in controllers)
        assert (ended[field] is None) == (name not in controllers)
    assert ended["cpu_confinement"] == ("cpuset" if "cpuset" in controllers else "affinity")


def test_suspended_time_does_not_count_against_the_limit():
    client = attached("-t", "2s", script="echo ready; exec sleep 600")
    corral("suspend", client.step)
    await_state(client.step, "suspended")
    assert (cgroup_of(client.step) / "tasks/cgroup.freeze").read_text() == "1\n"
    time.sleep(3)  # The very thing under test: more than the limit passes.
    assert status(client.step)["state"] == "suspended"
    corral("resume", client.step)
    finish(client, 124)
    ended = record(client.step)
    assert ended["suspended_usec"] >= 3e6 and ended["elapsed_usec"] >= 1.9e6
    assert ended["end_usec"] - ended["start_usec"] >= 4.9e6


def test_update_moves_the_limit_either_way():
    step = submit("-O", "-t", "3s", "sleep", "600")
    corral("update", "-t", "1h", step)
    record(submit("-O", "-t", "3s", "sleep", "600"))
    assert status(step)["state"] == "running"
    corral("update", "-t", "1s", step)
    assert record(step)["state"] == "timeout"


def test_a_warning_comes_before_the_limit():
    result = corral("run", "-t", "1min", "--signal", "USR1@59", "bash", "-c",
                    "trap 'echo saved; exit 0' USR1; sleep 600 & wait")
    assert result.stdout == "saved\n"


def test_a_long_grace_is_not_cut_short_by_systemds_default():
    configure(kill_wait=120)
    client = attached(script="trap 'echo ending; read; exit 0' TERM; echo ready; sleep 600 & wait",
                      stdin=-1)
    scope = cgroup_of(client.step).name
    root("systemctl", "stop", "--no-block", scope)
    assert read_line(client) == "ending"
    for unit in (scope, f"corral-keeper-{job_of(client.step)}"):
        timeout = root("systemctl", "show", "--value", "--property=TimeoutStopUSec", unit)
        assert int(root("systemd-analyze", "timespan", timeout).splitlines()[1].split()[1]) > 120e6
    assert status(client.step)["state"] == "completing"
    finish(client, 0, input="\n")


def test_hooks_run_as_root_around_the_job(folder):
    log = folder / "log"
    run("touch", log)
    hook = 'echo $(basename $0) $(whoami) $CORRAL_USER $CORRAL_JOB_ID >>' + str(log)
    configure(f"Prolog={script('prolog', hook)}", f"Epilog={script('epilog', hook)}")
    job = job_of(recorded("sh", "-c", f"echo task >>{log}").record["id"])
    record(job)
    assert log.read_text().splitlines() == [f"prolog root alice {job}", "task",
                                            f"epilog root alice {job}"]


@pytest.mark.parametrize("body, message", [("echo no disk; exit 3", "code 3: no disk"),
                                           ("sleep 600", "took longer than 1s")])
def test_a_prolog_that_fails_or_hangs_fails_the_job_and_drains_the_node(body, message):
    configure(f"Prolog={script('prolog', body)}", "HookTimeoutSec=1")
    result = corral("run", "echo", "ran", status=125)
    assert message in result.stderr and result.stdout == ""
    assert message in until(lambda: query("node")["drain_reason"])


def test_a_drain_holds_new_jobs_lets_old_ones_end_and_runs_its_hook():
    hook = script("drain-hook", 'echo "hook: $CORRAL_DRAIN_REASON" | logger --tag drain-hook')
    configure(f"DrainHook={hook}")
    running = submit("sleep", "600")
    drainer = start("corral", "node", "drain", "--wait", "new $disk; %n", user="root")
    assert journal.await_entry("SYSLOG_IDENTIFIER=drain-hook")["MESSAGE"] == "hook: new $disk; %n"
    root("systemctl", "restart", "corrald")
    waiting = submit("-O", "true")
    assert "drained: new $disk" in status(waiting)["reason"]
    assert query("node")["state"] == "draining" and drainer.poll() is None
    corral("cancel", running)
    finish(drainer)
    corral("node", "undrain", user="root")
    corral("wait", waiting)


def test_name_and_me_select_only_your_own_jobs():
    steps = [submit("-O", "-J", name, "sleep", "600", user=user)
             for name, user in (("a", "alice"), ("b", "alice"), ("a", "bob"))]
    corral("cancel", "--name", "a")
    record(steps[0])
    assert [status(step)["state"] for step in steps] == ["cancelled", "running", "running"]
    corral("cancel", "--me")
    record(steps[1])
    assert status(steps[2])["state"] == "running"
