"""Everyday commands, three ways: in a plain shell, under srun and under corral.

Wherever corral differs from the shell, the user's guide must have a row of that name, which says
whether srun differs. And it has no other rows.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.slurm import running_slurm
from harness.terminal import Terminal
from harness.users import root, run
from system.world.everyday import COMMANDS, ON_A_TERMINAL, PRELUDE

MANUAL = Path("/usr/share/doc/corral/docs/user-guide.md")


def outcome(name, launcher):
    folder = run("mktemp", "--directory").stdout.strip()
    start = f"cd {folder}; export RUN='{launcher}' PTY={'--pty' if launcher else ''}"
    if name in COMMANDS:
        # srun never ends in some of them.
        run("timeout", 15 if launcher == "srun" else 100, "bash", "-c",
            f"{start}; exec >.printed 2>.said; {PRELUDE}\n{COMMANDS[name]}", status=None)
        return Path(folder, ".printed").read_text()
    Path(folder, "typed").write_text(ON_A_TERMINAL[name])
    with Terminal() as terminal:
        terminal.type(f"{start}; stty -echo; echo be''gin; . ./typed; echo en''d\n")
        terminal.expect("begin")
        terminal.type("yes\n")
        shown = terminal.expect("(?s)(.*?)end")[1]
    # Only the last word counts, since a second terminal echoes what was typed ahead.
    return re.findall(r"\w+", shown)[-1:]


def outcomes(launcher):
    names = [*COMMANDS, *ON_A_TERMINAL]
    # Each under corral holds a CPU, so pipelines side by side could wait for each other.
    with ThreadPoolExecutor(1 if launcher.startswith("corral") else 8) as pool:
        return dict(zip(names, pool.map(lambda name: outcome(name, launcher), names)))


@pytest.fixture(scope="module")
def ways():
    found = {"shell": outcomes(""), "corral": outcomes("corral run")}
    with running_slurm(cgroups=False):
        root("truncate", "--size=0", "/etc/slurm/plugstack.conf")
        found["srun"] = outcomes("srun")
        root("scancel", "--user=alice")
        # It would wait for the steps that never end, until systemd gives up on it.
        root("systemctl", "kill", "--signal=KILL", "slurmd")
    return found


def test_corral_differs_from_the_shell_only_where_the_manual_says(ways):
    rows = re.findall(r"^\| (\w)([^|]+) \| .* \| (No|Yes) \|$", MANUAL.read_text(), re.M)
    assert all(ways["shell"].values())
    differing = {name: "No" if ways["srun"][name] == plain else "Yes"
                 for name, plain in ways["shell"].items() if ways["corral"][name] != plain}
    assert differing == {initial.lower() + rest: verdict for initial, rest, verdict in rows}, \
        "\n".join(f"{name}: {[way[name] for way in ways.values()]}" for name in differing)
