"""The options of List and QueryHistory by which the page gets just one screen."""

import json
import time

import pytest

from harness.node import MANAGER, await_state, batch
from harness.users import run
from web.past import HOUR, add_to_history, past_job

TYPES = {bool: "b", int: "x", str: "s"}
START = 1_500_000_000 * 10**6


def call(method, user="alice", status=0, **options):
    words = [word for key, value in options.items() for word in (key, TYPES[type(value)], value)]
    result = run("busctl", "--json=short", "call", *MANAGER, method, "a{sv}", len(options),
                 *(str(word).lower() if isinstance(word, bool) else word for word in words),
                 user=user, status=status)
    if status:
        return result.stderr
    rows, *rest = json.loads(result.stdout)["data"]
    return json.loads(rows), *rest


def listed(**options):
    return [row["id"] for row in call("List", **options)[0]]


def pages(**options):
    found, cursor, more = [], "", True
    while more:
        rows, cursor, more = call("QueryHistory", cursor=cursor, **options)
        found.append([row.get("name") for row in rows])
    return [page for page in found if page]


@pytest.fixture(scope="module")
def history(server):
    """The job with the lowest id ends last, and two end together."""
    add_to_history([past_job("alice", START, hours, 1, name=f"paged-{name}")
                    for name, hours in zip("abcde", (9, 1, 2, 2, 3))]
                   + [past_job("bob", START, 4, 1, name="paged-of-bob")])


def test_a_listing_leaves_out_what_is_not_asked_for():
    await_state(running := batch("-J", "Alpha", wrap="sleep 600"), "running")
    soon, late = (batch(f"--begin=now+{hours}hours", "-J", "alpha", wrap="true", user=user)
                  for hours, user in ((1, "alice"), (5, "bob")))
    assert listed() == [running, f"{running}.0", soon, late]
    assert listed(steps=False, waiting=False) == [running]
    assert listed(running=False) == [soon, late]
    assert listed(uid=2002) == [late]
    assert listed(running=False, starts_by_usec=time.time_ns() // 1000 + 2 * HOUR) == [soon]
    assert listed(steps=False, search="ALPH") == [running, soon]
    assert listed(steps=False, search="ALPH", user="operator1") == [running, soon, late]
    assert listed(search="bob") == listed(search=late) == [late]


def test_the_history_comes_latest_first_in_pages_of_a_size(history):
    assert pages(search="paged-", newest_first=True, limit=3) \
        == [["paged-a", "paged-e", "paged-d"], ["paged-c", "paged-b"]]
    assert pages(search="paged-", limit=4) \
        == [["paged-a", "paged-b", "paged-c", "paged-d"], ["paged-e"]]


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_start_leaves_out_only_what_ended_before_it(history, newest_first):
    assert pages(search="paged-", since_usec=START + 3 * HOUR, newest_first=newest_first) \
        == [["paged-a", "paged-e"]]


def test_a_search_of_the_history_gives_no_name_of_another_user_away(history):
    assert pages(search="paged-of-bob", others_usage=True) == []
    assert pages(search="paged-of-bob", user="operator1") == [["paged-of-bob"]]
    assert "private" in call("QueryHistory", search="paged", usage_only=True, status=1)


def test_options_that_make_no_sense_are_refused():
    assert "at least 1" in call("QueryHistory", limit=0, status=1)
    assert "by_arrival" in call("QueryHistory", newest_first=True, by_arrival=True, status=1)
    assert "not a cursor" in call("QueryHistory", newest_first=True, cursor="i4", status=1)
