"""What each released version of the formats left in /var/lib/corral opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness.node import STATE, await_clean, corral, query
from harness.users import root

STORED = Path(__file__).parents[2] / "stored"


def install(stored):
    """Replaces the node's state. Gives the finished records in it, of the history and the spool."""
    root("systemctl", "stop", "corrald")
    shutil.rmtree(STATE)
    shutil.copytree(stored / "state", STATE)
    with closing(sqlite3.connect(STATE / "history.db")) as history:
        history.executescript((stored / "history.sql").read_text())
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


@pytest.mark.parametrize("version", [1])
def test_the_state_of_a_node_that_went_down_opens_whole(version):
    finished = install(STORED / f"version-{version}")
    assert len(finished) == 10
    root("systemctl", "start", "corrald")
    await_clean()

    found = {each["id"]: each for id in ("1", "2", "3", "4", "2.0", "4.0")
             for each in query("acct", id)}
    for record in finished:
        assert trimmed(found.pop(record["id"]), record) == record
    assert {id: each["state"] for id, each in found.items()} \
        == dict.fromkeys(["4", "4.0", "4.0_2"], "lost")
    assert found["4.0_2"]["command"][-1] == "sleep 600"

    assert query("node")["drain_reason"] == "a fan has failed"
    corral("node", "undrain", user="root")
    assert int(corral("run", "printenv", "CORRAL_JOB_ID").stdout) >= 6
