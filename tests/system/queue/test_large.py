"""Commands on thousands of jobs, which must leave the daemon up and answering."""

import json
from pathlib import Path

import pytest

from harness.node import (await_state, batch, corral, hold_the_node, main_pid, query, record,
                          status, until)
from harness.sides import COMMANDS
from harness.users import root, run


@pytest.fixture(autouse=True)
def the_daemon_lives():
    before = main_pid("corrald")
    yield
    assert main_pid("corrald") == before


def queue_up(count):
    """Jobs of root's that wait. Gives their ids."""
    hold_the_node(user="bob")
    last = int(root("submitter", count))
    return [str(job) for job in range(last - count + 1, last + 1)]


def written():
    text = Path(f"/proc/{main_pid('corrald')}/io").read_text()
    return int(text.split("wchar:")[1].split()[0])


@pytest.mark.scale
def test_the_jobs_that_many_depend_on_are_cancelled_together():
    targets = queue_up(1000)
    dependency = "afterok:" + ":".join(targets)
    dependents = [batch("--dependency", dependency, wrap="true") for _ in range(200)]
    root(COMMANDS / "scancel", *targets)
    record(targets[-1])
    assert {each["waits_for"] for each in query("list", "--me", user="alice")} \
        == {"dependency-failed"}
    assert len(dependents) == len(run(COMMANDS / "squeue", "--me", "-h").stdout.splitlines())


@pytest.mark.scale
def test_a_job_that_depends_on_10000_is_not_written_again_at_each_of_their_ends():
    targets = queue_up(10_000)
    job = batch("--dependency", "afterany:" + ":".join(targets), wrap="true")
    before = written()
    for target in targets[:50]:
        corral("cancel", target, user="root")
        record(target)
    assert (written() - before) / 50 < 200_000
    corral("cancel", "--me", user="root")
    until(lambda: status(job)["waits_for"] != "dependency")


def test_the_waiting_elements_of_a_large_array_are_cancelled_and_the_running_one_goes_on():
    array = batch("--exclusive", "--array=1-10000", wrap="sleep 600")
    await_state(f"{array}_1", "running")
    run(COMMANDS / "scancel", "--me", "-t", "PENDING")
    assert run(COMMANDS / "squeue", "-h", "-o", "%i %T").stdout == f"{array}_1 RUNNING\n"
    assert (record(f"{array}_77")["state"], record(f"{array}_77")["cancelled_by"]) \
        == ("cancelled", "alice")
    assert f"{array}_[2-10000]|CANCELLED" \
        in run(COMMANDS / "sacct", "-nPX", "-o", "JobID,State", "-j", array).stdout


@pytest.mark.scale
def test_one_users_vast_arrays_keep_nobody_from_listing():
    indices = ",".join(str(index * 200 + index % 7 * 9) for index in range(15_000))
    for _ in range(160):
        batch("--hold", "-a", indices, wrap="true")
    assert len(corral("list", user="bob").stdout.splitlines()) == 161


def test_the_bus_says_which_targets_it_refused_and_does_the_rest():
    mine, others = batch("--hold", wrap="true"), batch("--hold", wrap="true", user="bob")
    reply = run("busctl", "--json=short", "call", "org.corral.Node1", "/org/corral/Node1",
                "org.corral.Node1.Manager", "Control", "sasa{sv}", "cancel", 3, mine, others,
                "999999999_[0-4000000]", 0).stdout
    assert {(each["id"], each["error"]) for each in json.loads(json.loads(reply)["data"][0])} \
        == {(others, "AccessDenied"), ("999999999_[0-4000000]", "NotFound")}
    assert (record(mine)["state"], status(others)["state"]) == ("cancelled", "pending")
