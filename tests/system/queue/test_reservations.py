"""Resources that are booked for some users."""

import json

import pytest

from harness.node import CPUS, await_state, batch, corral, query, record, status, submit
from harness.polkit import READS_RULES, policy
from harness.users import root

RULE = """polkit.addRule(function (action) {
    if (action.id == "org.corral.reserve") return polkit.Result.YES;
});"""
PKLA = "[bob]\nIdentity=unix-user:bob\nAction=org.corral.reserve\nResultAny=yes\n"


@pytest.fixture(autouse=True)
def no_reservations():
    yield
    for each in query("reserve"):
        corral("reserve", "--delete", each["name"], user="root")


def reserve(*arguments, user="root", **options):
    return corral("reserve", *arguments, user=user, **options)


def test_only_its_users_run_in_it_and_others_only_beside_it_also_after_a_restart():
    reserve("class", "--groups", "lab", "--cpus", CPUS - 1, "--time", "1h")
    root("systemctl", "restart", "corrald")
    beside, kept_out = (batch(wrap="sleep 600", user="bob") for _ in range(2))
    await_state(beside, "running")
    assert (status(kept_out)["waits_for"], status(kept_out)["reason"]) \
        == ("reservation", "waiting for the reservation class to end")
    assert "is for other users" in corral("run", "--reservation", "class", "true", user="bob",
                                          status=125).stderr
    corral("update", "--reservation", "class", kept_out, user="bob", status=125)
    assert "has only" in corral("run", "--reservation", "class", "-n", CPUS, "true",
                                status=125).stderr
    await_state(batch("--qos", "scavenger", "-n", CPUS - 1, wrap="sleep 600", user="bob"),
                "running")
    own = record(batch("--reservation", "class", "-t", "5h", wrap="true"))
    assert own["state"] == "completed" and 3000e6 < own["time_limit_usec"] < 3600e6
    reserve("--delete", "class")
    await_state(kept_out, "running")


def test_a_job_waits_for_its_reservation_and_one_that_nobody_uses_lapses():
    reserve("soon", "--users", "alice", "--begin", "now+1hour", "--time", "1h", "--lapse", "1s")
    own = batch("--reservation", "soon", wrap="true")
    endless = batch(wrap="true", user="bob")
    assert status(own)["reason"] == "waiting for its reservation, soon, to begin"
    assert status(endless)["reason"].endswith("since it has no --time")
    short = submit("-t", "10", "sleep", "600", user="bob")
    assert "would delay the reservation soon" in corral("update", "-t", "2h", short, user="bob",
                                                        status=125).stderr
    assert "may still run then" in reserve("soon", "--change", "--begin", "now", status=125).stderr
    corral("cancel", short, user="bob")
    record(short)
    reserve("soon", "--change", "--begin", "now", "--force")
    assert record(own)["end_usec"] + 1e6 <= record(endless)["start_usec"]
    assert query("reserve") == []
    assert "reservation soon has lapsed" in root("journalctl", "-t", "corrald", "-o", "cat")


def test_it_takes_a_right_of_its_own():
    booking = ("mine", "--users", "bob", "--time", "5")
    assert "may not book" in reserve(*booking, user="bob", status=125).stderr
    with policy("10-booking", RULE if READS_RULES else PKLA):
        assert json.loads(reserve(*booking, "--json", user="bob").stdout)[0]["uids"] == [2002]
        corral("node", "drain", "why", user="bob", status=125)


@pytest.mark.parametrize("arguments, words", [
    ("x --users bob", "how long"), ("x --time 5", "users or groups"),
    ("x -u bob -t 5 --cpus 9999", "from 0 to"), ("x -u bob -t 5 --gpus 1", "only 0 GPUs"),
    ("x -u nemo -t 5", 'no user "nemo"'), ("x/y -u bob -t 5", "letters, digits"),
    ("x -u bob -t 5 --begin 2020-01-01", "in the past"), ("x --change -t 5", "no reservation"),
    ("first -u bob -t 5", "already"), ("x -u bob -t 2h --cpus 1", "first is booked then")])
def test_what_cannot_be_booked_is_refused(arguments, words):
    reserve("first", "--users", "alice", "--begin", "now+1hour", "--time", "1h")
    assert words in reserve(*arguments.split(), status=125).stderr
    assert [each["name"] for each in query("reserve")] == ["first"]
