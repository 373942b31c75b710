"""Plays the two stories of the server admin's guide, on a node with four stand-in GPUs."""

import os
import re
import stat
from pathlib import Path

import pytest

from harness.node import (CONFIG, await_state, batch, clean_node, corral, query,  # noqa: F401
                          record, status)
from harness.users import root, run

GUIDE = Path("/usr/share/doc/corral/docs/server-guide.md").read_text()


def blocks_of(title, language):
    section = re.search(rf"^## {title}\n(.*?)^## ", GUIDE, re.M | re.S)[1]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)


def play(block, job=""):
    return root("bash", "-ec", re.sub(r"\b42\b", job, block))


@pytest.fixture(autouse=True)
def gpus():
    nodes = [Path(f"/dev/nvidia{minor}") for minor in range(4)]
    for minor, path in enumerate(nodes):
        os.mknod(path, stat.S_IFCHR, os.makedev(195, minor))
        path.chmod(0o066)  # Closed to corrald, as its device policy would have it.
    corral("node", "reload", user="root")
    yield
    for path in nodes:
        path.unlink()


def test_a_deadline_week():
    (settings,) = blocks_of("A deadline week", "ini")
    go_next, start_now = blocks_of("A deadline week", "sh")
    CONFIG.write_text(settings)
    array = batch("--exclusive", "--array=1-20", wrap="sleep 600", user="bob")
    await_state(f"{array}_1", "running")
    urgent = batch(wrap="true")
    assert re.search(r"^alice .* 3$", play(go_next, urgent), re.M)
    assert "an administrator has put first" in status(f"{array}_2")["reason"]
    play(start_now, urgent)
    assert record(urgent)["state"] == "completed"
    await_state(f"{array}_1", "running")
    assert status(f"{array}_1")["restarts"] == 0
    corral("submit", "-p", "debug", "-t", "6-0", "--wrap", "true", status=125)
    corral("submit", "--gpus", "4", "--wrap", "true", status=125)
    batch("--gpus", "4", "--qos", "scavenger", wrap="true")


def test_a_class_on_friday():
    book, change = blocks_of("A class on Friday", "sh")
    root("groupadd", "--users", "bob", "students")
    try:
        booked = r"^class .*T14:00 .*T16:00 +2 GPUs, \d+ CPUs? +@students; lapses after 20min"
        assert re.search(booked, play(book), re.M)
        student = batch("--reservation", "class", "--gpus", "1", wrap="true", user="bob")
        assert status(student)["estimated_start_usec"] == query("reserve")[0]["start_usec"]
        corral("submit", "--reservation", "class", "--wrap", "true", status=125)
        assert "reservation class" in status(batch("--gpus", "4", wrap="true"))["reason"]
        corral("run", "--gpus", "4", "-t", "1", "true")
        assert "T17:00" in play(change) and query("reserve") == []
    finally:
        root("groupdel", "students")
        run("corral", "reserve", "--delete", "class", user="root", status=None)
