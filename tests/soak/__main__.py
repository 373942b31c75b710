"""python3 -m soak BUILD [ROUNDS]: a million steps and sweep commands, under every upset at once.

A round has over 1,000 steps with a scope and 9,000 commands, and is seeded by its number. Those
that have passed are noted in BUILD/soak, and the next run goes on from there, on a fresh node.
"""

import argparse
import signal
import subprocess
import sys
from pathlib import Path

from testbed.container import Container

parser = argparse.ArgumentParser(prog="python3 -m soak", description=__doc__)
parser.add_argument("build", type=Path, help="Meson's build folder")
parser.add_argument("rounds", type=int, nargs="?", default=100)
arguments = parser.parse_args()
if arguments.rounds < 8:
    parser.error("growth is measured between two calm rounds, which takes at least 8 in all")

progress = arguments.build.resolve() / "soak"
progress.mkdir(exist_ok=True)
signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
with Container(arguments.build, options=[f"--bind={progress}:/var/soak"]) as node:
    # Not as a service, since the wait for one would end with a restart of the bus.
    sys.exit(subprocess.run(
        node.enter(["env", "-C", "/opt/corral/tests", "PATH=/usr/local/bin:/usr/sbin:/usr/bin",
                    "python3", "-u", "-m", "soak.rounds", str(arguments.rounds)]),
        stdin=subprocess.DEVNULL).returncode)
