"""python3 -m testbed.web BUILD COMMAND...: runs one command, as root, in a container that has
Cockpit and Chromium. They are installed once, in the cache."""

import argparse
import signal
import sys
from pathlib import Path

from . import rootfs
from .container import Container


def layer() -> Path:
    return rootfs.layer("chromium", "cockpit-ws", "cockpit-system", "sudo")


class WebContainer(Container):
    def _lay_out(self, upper: Path) -> Path:
        return Path(f"{layer()}:{super()._lay_out(upper)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python3 -m testbed.web", description=__doc__)
    parser.add_argument("--pictures", type=Path, help="a folder that it gets as /pictures")
    parser.add_argument("build", type=Path, help="Meson's build folder")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    options = []
    if arguments.pictures:
        arguments.pictures.mkdir(parents=True, exist_ok=True)
        options.append(f"--bind={arguments.pictures.resolve()}:/pictures")
    with WebContainer(arguments.build, options=options) as machine:
        sys.exit(machine.run(arguments.command, timeout=3600, echo=True).returncode)
