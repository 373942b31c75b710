"""States are in colour on a terminal, and nowhere else."""

import re
import shlex

import pytest

from harness.users import run

GREEN = "\x1b[32m"


@pytest.fixture(scope="module")
def step():
    step = run("sh", "-c", 'rm -f up; mkfifo up; corral run -d -O -o none sh -c '
               '"echo >up; exec sleep infinity"; cat up >/dev/null; rm up').stdout.strip()
    yield step
    run("corral", "cancel", step)
    run("corral", "wait", step, status=None)


def on_terminal(command, **env):
    return run("script", "-qc", shlex.join(command), "/dev/null", status=None,
               env={"TERM": "xterm", **env}).stdout


@pytest.mark.parametrize("name, word", [("list", "running"), ("status", "running"),
                                        ("doctor", "ok")])
def test_colour_is_only_for_a_terminal_that_wants_it(step, name, word):
    command = ["corral", name, *[step] * (name == "status")]
    assert f"{GREEN}{word}\x1b[0m" in on_terminal(command)
    assert GREEN in on_terminal(command, NO_COLOR="")
    for plain in (on_terminal(command, NO_COLOR="1"), on_terminal(command, TERM="dumb"),
                  on_terminal([*command, "--json"]),
                  run(*command, env={"TERM": "xterm"}, status=None).stdout):
        assert word in plain and "\x1b" not in plain


def test_colour_does_not_shift_the_columns(step):
    heading, row = re.sub(r"\x1b\[\d+m", "", on_terminal(["corral", "list"])).splitlines()
    assert row[:heading.index("CPUS") + len("CPUS")].endswith(" 1")
