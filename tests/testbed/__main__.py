"""python3 -m testbed [--vm] BUILD COMMAND...: runs one command in a fresh testbed, as root."""

import argparse
import signal
import sys
from pathlib import Path

from .container import Container
from .vm import VirtualMachine

parser = argparse.ArgumentParser(prog="python3 -m testbed", description=__doc__)
parser.add_argument("--vm", action="store_true", help="the virtual machine, not the container")
parser.add_argument("build", type=Path, help="Meson's build folder")
parser.add_argument("command", nargs=argparse.REMAINDER)
arguments = parser.parse_args()

signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
with (VirtualMachine if arguments.vm else Container)(arguments.build) as machine:
    sys.exit(machine.run(arguments.command, timeout=3600, echo=True).returncode)
