"""Why jobs wait, in which order they start, and what can be done to them meanwhile."""

import time

import pytest

from harness.node import (CPUS, await_state, batch, configure, corral, hold_the_node, job_of,
                          query, record, status, submit, until)
from harness.users import finish, root, start


def waits_for(job):
    return status(job).get("waits_for")


def in_order_of_start(jobs):
    return sorted(jobs, key=lambda job: record(job)["start_usec"])


def test_a_short_job_uses_idle_cpus_while_a_wide_one_keeps_its_reservation():
    running = submit("-t", "1h", "sleep", "600")
    wide = batch("-c", CPUS, "-t", "1h", wrap="true", user="bob")
    long = batch("-t", "2h", wrap="true")
    corral("wait", batch("-t", "10min", wrap="true"))
    corral("run", "-I", "-t", "10min", "true")
    assert (waits_for(wide), waits_for(long)) == ("resources", "turn")
    begun = status(running)["start_usec"]
    assert status(wide)["estimated_start_usec"] == pytest.approx(begun + 3600e6, abs=5e6)
    assert status(long)["estimated_start_usec"] == pytest.approx(begun + 7200e6, abs=5e6)
    corral("cancel", running)
    assert in_order_of_start([long, wide]) == [wide, long]


@pytest.mark.parametrize("order", ["fair", "submission"])
def test_a_user_who_has_had_less_goes_first_unless_the_order_is_that_of_submission(order):
    configure(f"Order={order}")
    corral("run", "--exclusive", "sleep", "1")
    corral("node", "drain", "to fill the queue", user="root")
    jobs = [batch("--exclusive", wrap="true", user=user) for user in ("alice", "operator1")]
    root("systemctl", "restart", "corrald")
    corral("node", "undrain", user="root")
    assert in_order_of_start(jobs) == (jobs[::-1] if order == "fair" else jobs)


def test_nice_orders_a_users_own_jobs():
    corral("node", "drain", "to fill the queue", user="root")
    jobs = [batch("--exclusive", *nice, wrap="true") for nice in (["--nice"], ["--nice=5"], [])]
    corral("node", "undrain", user="root")
    assert in_order_of_start(jobs) == jobs[::-1]


@pytest.mark.parametrize("daemon", ["up", "stopped"])
def test_dependencies_follow_a_job_of_run_that_fails(daemon):
    first = start("corral", "run", "sh", "-c", "echo $CORRAL_JOB_ID; read _; exit 1", stdin=-1)
    job = first.stdout.readline().strip()
    ok, notok, either = (batch("--dependency", text, wrap="true") for text in (
        f"afterok:{job}", f"afternotok:{job}", f"afterok:{job}?afterany:{job}"))
    doomed = batch("--dependency", f"afterok:{job}", "--kill-on-invalid-dep", wrap="true")
    corral("run", "--dependency", f"after:{job}", "-O", "true")
    assert {waits_for(each) for each in (ok, notok, either, doomed)} == {"dependency"}
    if daemon == "stopped":
        root("systemctl", "stop", "corrald")
    finish(first, 1, input="\n")
    corral("wait", notok, either)
    assert record(doomed)["reason"] == "its dependency can never be met"
    assert f"can never be met: afterok:{job}(failed)" in status(ok)["reason"]
    corral("update", "--dependency", f"afterany:{job}", ok)
    corral("wait", ok)


def test_singletons_of_one_name_never_overlap(folder):
    jobs = [batch("-O", "-J", "nightly", "--dependency", "singleton", cwd=folder,
                  wrap="mkdir lock && sleep 0.1 && rmdir lock") for _ in range(4)]
    corral("wait", *jobs)
    assert in_order_of_start(jobs) == jobs


def test_aftercorr_pairs_the_elements_of_two_arrays():
    first = batch("--hold", "-a", "1-3", wrap="test $SLURM_ARRAY_TASK_ID != 2")
    second = batch("-a", "1-3", "--dependency", f"aftercorr:{first}", wrap="true")
    corral("release", f"{first}_3")
    corral("wait", f"{second}_3")
    root("systemctl", "restart", "corrald")
    assert status(second)["array"]["waiting"] == "1-2"
    corral("release", first)
    corral("wait", f"{second}_1")
    until(lambda: waits_for(second) == "dependency-failed")
    assert status(second)["array"]["waiting"] == "2"


def test_a_job_cannot_be_made_to_wait_for_itself():
    first = batch("--hold", wrap="true")
    second = batch("--dependency", first, wrap="true")
    assert "itself" in corral("update", "--dependency", second, first, status=125).stderr


def test_a_job_begins_no_sooner_than_it_asked():
    job = batch("--begin", "now+1hour", wrap="true")
    assert status(job)["estimated_start_usec"] == status(job)["begin_usec"]
    asked = time.time()
    corral("update", "--begin", "now+1", job)
    assert record(job)["start_usec"] >= (asked + 1) * 1e6


def test_an_administrators_hold_is_not_the_owners_to_release():
    job = batch("--begin", "tomorrow", wrap="true")
    corral("hold", job, user="root")
    corral("update", "--begin", "now", job)
    assert "administrator" in corral("release", job, status=125).stderr
    corral("release", job, user="root")
    corral("wait", job)
    assert "not running" in corral("hold", job, status=125).stderr


def test_a_job_that_starts_while_a_command_picks_the_waiting_ones_is_no_error():
    corral("node", "drain", "to fill the queue", user="root")
    for _ in range(30):
        batch("--exclusive", wrap="true")
    corral("node", "undrain", user="root")
    while query("list", "--me", user="alice"):
        assert corral("release", "--me").stderr == ""


def test_update_changes_what_a_waiting_job_gets(folder):
    job = batch("--hold", "-o", folder / "out", "--wrap", "echo $SLURM_CPUS_PER_TASK")
    assert "the node has only" in corral("update", "-c", "5000", job, status=125).stderr
    corral("update", "-c", CPUS, "-t", "7", "-J", "new", "--comment", "why", job)
    root("systemctl", "restart", "corrald")
    corral("release", job)
    ended = record(job)
    assert (ended["allocated_cpus"], ended["time_limit_usec"], ended["name"], ended["comment"]) \
        == (CPUS, 420e6, "new", "why")
    assert (folder / "out").read_text() == f"{CPUS}\n"


def test_a_job_that_requeues_itself_runs_again_under_its_id_with_a_record_for_each_run(folder):
    job = batch("-o", folder / "out", "--wrap", "echo run ${SLURM_RESTART_COUNT-0}; corral run true"
                '; [ "$SLURM_RESTART_COUNT" = 2 ] || { corral requeue $SLURM_JOB_ID; sleep 600; }')
    after = batch("--dependency", f"afterok:{job}", wrap="true")
    corral("wait", job, after)
    assert [line for line in (folder / "out").read_text().splitlines() if "run " in line] \
        == ["run 0", "run 1", "run 2"]
    assert [(each["restarts"], each["state"]) for each in query("acct", "-X", job)] \
        == [(0, "requeued"), (1, "requeued"), (2, "completed")]
    assert len(query("acct", job)) == 9


def test_requeue_is_refused_where_it_is_not_allowed():
    for job, cause in ((batch("-O", "--no-requeue", wrap="sleep 600"), "--no-requeue"),
                       (job_of(submit("-O", "sleep", "600")), "corral submit")):
        await_state(job, "running")
        assert cause in corral("requeue", job, status=125).stderr


def test_a_cancel_during_a_requeue_is_final():
    configure(kill_wait=600)
    job = batch("-o", "none", "--wrap", "trap '' TERM; corral run -O true; sleep 600")
    until(lambda: len(query("acct", job)) == 3)
    corral("requeue", job)
    corral("cancel", job)
    corral("signal", "KILL", job)
    assert record(job)["state"] == "cancelled" and record(job)["start_usec"] is None
    assert [each["state"] for each in query("acct", "-X", job)] == ["requeued", "cancelled"]


def test_one_element_or_a_whole_array_is_cancelled():
    array = batch("-a", "1-9%1", wrap="sleep 600")
    await_state(f"{array}_1", "running")
    corral("cancel", f"{array}_5")
    assert (record(f"{array}_5")["cancelled_by"], record(f"{array}_5")["user"]) == ("alice",) * 2
    assert waits_for(array) == "array-limit"
    corral("update", "--throttle", "2", array)
    await_state(f"{array}_2", "running")
    waiter = start("corral", "wait", f"{array}_9")
    corral("cancel", array)
    finish(waiter, 143)
    assert (record(array)["state"], record(array)["array"]["unstarted"]) \
        == ("cancelled", "3-4,6-9")
    assert record(f"{array}_1")["state"] == "cancelled"


def test_a_planned_drain_admits_only_jobs_that_end_before_it_and_then_drains():
    corral("node", "drain", "--at", "now+1hour", "new disks", user="root")
    root("systemctl", "restart", "corrald")
    long, unlimited = batch("-t", "2h", wrap="true"), batch(wrap="true")
    corral("run", "-t", "30min", "true")
    assert all("planned drain" in status(job)["reason"] for job in (long, unlimited))
    assert "new disks" in corral("node").stdout and query("node")["state"] == "up"
    corral("node", "drain", "--at", "now+1", "sooner", user="root")
    assert until(lambda: query("node")["drain_reason"]) == "sooner"
    corral("node", "undrain", user="root")
    corral("wait", long, unlimited)


def test_groups_and_users_have_their_own_caps_and_defaults():
    configure("MaxCPUsPerUser=1", "DefaultTimeSec=1h", "[Group lab]", f"MaxCPUsPerUser={CPUS}",
              "DefaultTimeSec=2h", "[User alice]", "DefaultTimeSec=3h", "[User bob]",
              "MaxWaitingJobsPerUser=1")
    assert record(batch("-c", CPUS, wrap="true"))["time_limit_usec"] == 3 * 3600e6
    assert "MaxCPUsPerUser=1" in corral("run", "-c", CPUS, "true", user="bob", status=125).stderr
    assert status(batch("--hold", wrap="true", user="bob"))["time_limit_usec"] == 3600e6
    assert "MaxWaitingJobsPerUser=" in corral("submit", "--wrap", "true", user="bob",
                                              status=125).stderr


@pytest.mark.parametrize("setting, cause", [("ReservedCPUs=0", "the node has only"),
                                            ("MaxCPUsPerUser=1", "MaxCPUsPerUser=1"),
                                            ("MaxTimeSec=1min", "MaxTimeSec=")])
def test_a_job_that_no_longer_fits_after_a_reload_waits_and_says_why(setting, cause):
    holder = hold_the_node()
    jobs = [batch("-c", CPUS, "-t", "1h", wrap="true"), submit("-c", CPUS, "-t", "1h", "true")]
    configure(setting)
    corral("cancel", holder)
    corral("run", "true")
    assert all(cause in status(job)["reason"] and waits_for(job) == "impossible" for job in jobs)
    configure()
    corral("wait", *jobs)


def test_a_step_can_join_a_job_of_alloc_that_still_waits():
    holder = hold_the_node()
    job = job_of(submit("sleep", "600", command="alloc"))
    step = submit("--jobid", job, "true")
    root("systemctl", "restart", "corrald")
    assert (status(step)["state"], waits_for(job)) == ("pending", "resources")
    corral("cancel", holder)
    corral("wait", step)
