"""Runs the examples of the manual, and the console blocks of README.md and docs/.

An example is a run of commands, each after a prompt: "$ " for alice, "# " or "$ sudo " for root.
A command must succeed, unless it shows an error of corral's or "echo $?" follows it. Each line
that the manual shows as output must be printed. Ids differ from run to run, so 42 stands for the
job that the example started last.
"""

import re
import textwrap
from pathlib import Path

import pytest

from harness.users import root, run
from system.manual.pages import PAGES, page

DOCS = Path("/usr/share/doc/corral")
END = "--- end of command, status"


def examples_of_the_manual():
    for name in PAGES:
        for block in re.findall(r"^ +[$#] .*\n(?:.+\n)*", page(name), re.M):
            yield pytest.param(textwrap.dedent(block), True, id=f"{name}: {block.strip()[:40]}")


def examples_of_the_docs():
    blocks = [(path.name, block) for path in [DOCS / "README.md", *sorted(DOCS.glob("docs/*.md"))]
              for block in re.findall(r"^```console\n(.*?)^```", path.read_text(), re.M | re.S)]
    assert {"README.md", "user-guide.md", "server-guide.md"} <= {name for name, _ in blocks}
    return [pytest.param(block, False, id=f"{name}: {block[:40]}") for name, block in blocks]


def parse(block):
    """The commands, each with the lines shown after it."""
    _, *pieces = re.split(r"^[$#] ((?:.*\\\n)*.*)\n", block, flags=re.M)
    return [(command, shown.splitlines()) for command, shown in zip(pieces[::2], pieces[1::2])]


@pytest.fixture
def folder():
    path = run("mktemp", "-d").stdout.strip()
    yield path
    root("rm", "-rf", path, "/etc/corral/corral.conf.d/limits.conf")
    root("corral", "node", "reload")
    run("corral", "cancel", "--me")
    run("corral", "wait", "--me", status=None)


@pytest.mark.parametrize("block, exact", [*examples_of_the_manual(), *examples_of_the_docs()])
def test_example_runs(block, exact, folder):
    steps = parse(block)
    script = ['sudo() { "$@"; }', "exec 2>&1",
              "newest() { corral acct -X -n -o JobID | tail -1 | tr -d ' '; }"]
    for command, _ in steps:
        if re.search(r"\b42\b", command):
            command = re.sub(r"\b42\b", "$(newest)", command)
        script += [command, f'status=$?; echo "{END} $status"; (exit $status)']
    user = "root" if re.search(r"^(# |\$ sudo )", block, re.M) else "alice"
    output = run("bash", "-o", "pipefail", "-c", "\n".join(script), user=user, cwd=folder,
                 status=None).stdout

    results = re.findall(rf"(.*?){END} (\d+)\n", output, re.S)
    assert len(results) == len(steps), output
    following = [command for command, _ in steps[1:]] + [""]
    for (command, shown), (printed, status), then in zip(steps, results, following):
        fails = then == "echo $?" or any(line.startswith("corral: ") for line in shown)
        assert (status != "0") == fails, f"{command}\n{printed}"
        for line in shown if exact else []:
            assert re.search("^" + re.sub(r"\b42\b", r"\\d+", re.escape(line)) + "$", printed,
                             re.M), f"{command}\n{printed}"
