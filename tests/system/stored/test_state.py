"""What each released version of the formats left in /var/lib/corral opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.node import STATE, await_clean, corral, query, record, until
from harness.users import root, run

STORED = Path(__file__).parents[2] / "stored"


def install(stored):
    """Replaces the node's state. Gives the finished records in it, of the history and the spool."""
    root("systemctl", "stop", "corrald")
    shutil.rmtree(STATE)
    shutil.copytree(stored / "state", STATE)
    for dump in stored.glob("*.sql"):
        with closing(sqlite3.connect(STATE / f"{dump.stem}.db")) as database:
            database.executescript(dump.read_text())
    with closing(sqlite3.connect(STATE / "history.db")) as history:
        records = [json.loads(row[0]) for row in history.execute("SELECT json FROM documents")]
    for path in [*STATE.glob("spool/*.record"), *STATE.glob("spool/*.commands/*")]:
        lines = map(json.loads, path.read_text().splitlines())
        records += [line["record"] for line in lines if "record" in line]
    return records


def trimmed(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: trimmed(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [trimmed(*pair) for pair in zip(now, then)]
    return now


def test_the_state_of_a_node_that_went_down_opens_whole():
    finished = install(STORED / "version-1")
    assert len(finished) == 10
    root("systemctl", "start", "corrald")
    await_clean()

    found = {each["id"]: each for id in ("1", "2", "3", "4", "2.0", "4.0")
             for each in query("acct", id)}
    for then in finished:
        assert trimmed(found.pop(then["id"]), then) == then
    assert {id: each["state"] for id, each in found.items()} \
        == dict.fromkeys(["4", "4.0", "4.0_2"], "lost")
    assert found["4.0_2"]["command"][-1] == "sleep 600"

    assert query("node")["drain_reason"] == "a fan has failed"
    corral("node", "undrain", user="root")
    assert int(corral("run", "printenv", "CORRAL_JOB_ID").stdout) >= 6


def test_the_queue_of_a_node_that_went_down_goes_on():
    finished = install(STORED / "version-2")
    assert len(finished) == 9
    root("systemctl", "start", "corrald")
    found = {(each["id"], each["restarts"]): each for each in query("acct", "1", "4")}
    for then in finished:
        assert trimmed(found[then["id"], then["restarts"]], then) == then
    assert query("node")["planned_drain_reason"] == "new disks"
    assert [query("status", id)[0]["waits_for"] for id in "56"] == ["held", "dependency"]

    corral("release", "5")
    assert [record(id)["state"] for id in "5678"] == ["completed"] * 3 + ["lost"]
    assert Path("/home/alice/kept-all").read_text() == "green 3\ngreen 6\ngreen 9\n"
    assert [each["state"] for each in query("acct", "-X", "7")] == ["lost", "completed"]
    await_clean()


def test_held_ranges_a_joined_job_and_unsent_mail_go_on():
    finished = install(STORED / "version-3")
    assert len(finished) == 10
    root("systemctl", "start", "corrald")
    found = {each["id"]: each for each in query("acct", "1", "2", "3", "4")}
    for then in finished:
        assert trimmed(found[then["id"]], then) == then
    assert (record("4_3")["state"], record("4_3")["cancelled_by"]) == ("cancelled", "alice")
    run("sh", "-c", "tail -F -n +1 /var/mail/alice 2>&- | "
        "{ grep -m 1 '^Subject: .*job 3 (kept)' && pkill -P $$ tail; }", user="root")

    corral("node", "undrain", user="root")
    assert [record(id)["state"] for id in ("7", "4_98")] == ["completed"] * 2
    until(lambda: query("status", "4")[0]["tally"]["running"] == 0)
    assert query("status", "4")[0]["waits_for"] == "held"
    corral("cancel", "4")
    assert sorted(map(int, Path("/home/alice/ran").read_text().split())) == list(range(61, 99))
    await_clean()
