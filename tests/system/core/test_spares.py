"""Keepers and units that are made before a request comes."""

import signal

import pytest

from harness.node import (CGROUP, Deaths, attached, await_spare_job, cgroup_of, configure, corral,
                          job_keeper, job_of, kill, members, poll, query, record, recorded, submit,
                          until)
from harness.users import finish, root, start


def test_the_next_job_takes_the_spare_which_until_then_is_no_job():
    step = await_spare_job()
    assert query("list") == []
    assert "there is no" in corral("status", job_of(step), status=125).stderr
    assert recorded("true").record["id"] == step


@pytest.mark.parametrize("victim", [job_keeper, lambda step: members(step)[0]])
def test_a_spare_that_dies_fails_no_launch_and_leaves_no_record(victim):
    step = await_spare_job()
    kill(victim(step))
    poll(lambda: not (CGROUP / f"corral-{job_of(step)}.slice").exists())
    assert recorded("true").record["id"] != step
    corral("status", job_of(step), status=125)


def test_a_step_that_is_stopped_before_its_keeper_has_read_its_brief_is_not_lost():
    step = await_spare_job()
    (keeper,) = members(step)
    kill(keeper, signal.SIGSTOP)
    client = start("corral", "run", "true")
    until(lambda: corral("status", step, status=None).returncode == 0)
    root("systemctl", "stop", cgroup_of(step).name)
    assert "its unit was stopped" in finish(client, None).stderr
    ended = record(job_of(step))
    assert (ended["state"], ended["start_usec"]) == ("cancelled", None)


def test_a_spare_exits_with_its_daemon():
    step = await_spare_job()
    keepers = Deaths([job_keeper(step), *members(step)])
    root("systemctl", "stop", "corrald")
    keepers.wait()
    poll(lambda: all("session" in path.name for path in CGROUP.glob("corral-*")))


def test_a_slice_goes_with_its_keeper_while_a_unit_waits_to_start_in_it():
    """As a scope does when systemd is busy. Here another unit holds it back."""
    job = job_of(await_spare_job())
    keeper = f"corral-keeper-{job}.service"
    enqueue = ("systemd-run", "--no-block", "--collect")
    root(*enqueue, "--unit=hindrance", "--service-type=oneshot", "sleep", "600")
    root(*enqueue, f"--slice=corral-{job}.slice", f"--property=BindsTo={keeper}",
         f"--property=After={keeper} hindrance.service", "true")
    root("systemctl", "stop", "corrald")
    until(lambda: root("systemctl", "is-active", keeper, status=None) == "inactive")
    root("systemctl", "stop", "hindrance")
    poll(lambda: not (CGROUP / f"corral-{job}.slice").exists())


def test_a_spare_is_replaced_when_its_settings_change():
    step = await_spare_job()
    configure(kill_wait=0)
    client = attached()
    assert client.step != step
    corral("cancel", client.step)
    finish(client, 137)


def test_an_allocations_spare_step_is_used_after_a_restart_and_skipped_if_it_dies():
    job = job_of(submit("-O", "sleep", "600", command="alloc"))
    until(lambda: members(f"{job}.1"))
    root("systemctl", "restart", "corrald")
    assert recorded("--jobid", job, "true").record["id"] == f"{job}.1"
    kill(until(lambda: members(f"{job}.2"))[0])
    poll(lambda: not cgroup_of(f"{job}.2").exists())
    assert recorded("--jobid", job, "true").record["id"] == f"{job}.3"
