"""A command on an array reaches its running and its waiting elements alike."""

from harness.node import (CPUS, await_state, batch, cgroup_of, corral, hold_the_node, job_of, query,
                          record, status, submit, until)
from harness.sides import COMMANDS
from harness.terminal import Terminal
from harness.users import root


def running_array(*flags, indices="1-9"):
    """Its first element has the whole node."""
    array = batch("-c", CPUS, "-a", indices, *flags, wrap="sleep 600")
    await_state(f"{array}_1", "running")
    return array


def test_a_new_time_limit_is_for_all_elements():
    array = running_array("-t", "10")
    corral("update", "-t", "1h", array)
    assert {status(f"{array}_{index}")["time_limit_usec"] for index in (1, 9)} == {3600e6}
    corral("update", "-t", "1s", array)
    assert record(f"{array}_1")["state"] == "timeout"


def test_the_requeued_elements_of_a_held_array_are_held():
    array = running_array()
    root(COMMANDS / "scontrol", "hold", array)
    root(COMMANDS / "scontrol", "requeue", array)
    until(lambda: status(f"{array}_1")["restarts"] == 1)
    corral("run", "--exclusive", "true")
    assert {status(f"{array}_{index}")["waits_for"] for index in (1, 2)} == {"held"}


def test_an_element_runs_again_though_its_last_runs_slice_is_still_there(folder):
    array = batch("-a", "1", cwd=folder, wrap="[ -e again ] || sleep 600")
    await_state(f"{array}_1", "running")
    element = job_of(status(f"{array}_1")["id"])
    corral("requeue", "--hold", element)
    await_state(element, "pending")
    root("touch", folder / "again")
    root("busctl", "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
         "org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))",
         cgroup_of(f"{element}.0").parent.name, "fail", "0", "0")
    corral("release", element)
    corral("wait", array)
    assert record(array)["state"] == "completed"


def test_requeued_elements_keep_their_place():
    array = running_array()
    corral("requeue", array)
    until(lambda: (status(f"{array}_1")["restarts"], status(f"{array}_1")["state"])
          == (1, "running"))
    assert status(array)["array"]["waiting"] == "2-9"


def test_a_suspended_array_is_listed_so():
    for indices in ("1", "1-9"):
        array = running_array(indices=indices)
        corral("suspend", array)
        await_state(f"{array}_1", "suspended")
        with Terminal() as terminal:
            terminal.type("corral list\n")
            assert terminal.expect(rf"{array}\S* +alice +wrap +(?:\x1b\S*?m)?([a-z]+)")[1] \
                == "suspended"
        corral("cancel", array)
        record(array)


def test_a_range_of_elements_is_held_and_released_in_the_arrays_own_row():
    array = running_array(indices="1-1000")
    root(COMMANDS / "scontrol", "hold", f"{array}_[2-500]")
    assert len([each for each in query("list") if "." not in each["id"]]) == 2
    assert status(f"{array}_2")["held_by_admin"] and not status(f"{array}_501")["held"]
    assert "administrator" in corral("release", f"{array}_2", status=125).stderr
    corral("cancel", f"{array}_1")
    await_state(f"{array}_501", "running")


def test_a_job_that_a_step_has_joined_can_be_held_and_outlasts_its_keeper():
    holder = hold_the_node()
    job = job_of(submit("true", command="alloc"))
    submit("--jobid", job, "true")
    corral("hold", job)
    corral("cancel", holder)
    corral("run", "--exclusive", "true")
    assert status(job)["waits_for"] == "held"
    root("systemctl", "stop", "corrald")
    root("systemctl", "kill", "--signal=KILL", f"corral-keeper-{job}")
    until(lambda: status(job).get("waits_for") == "held")
    corral("release", job)
    assert record(job)["state"] == "completed"
