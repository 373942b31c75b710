"""python3 -m testbed.clients BUILD TOOLS COMMAND...: runs one command, as root, in a container
that has these workflow tools (a list with commas). Each is installed once, in the cache."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from . import conda, rootfs
from .container import Container

CONDA_FORGE = {
    "submitit": ["python=3.12", "submitit=1.5.4"],
    "dask": ["python=3.12", "dask-jobqueue=0.9.0"],
    "parsl": ["python=3.12", "parsl=2026.4.20"],
    "batchtools": ["r-batchtools=0.9.18"],
    "toil": ["python=3.12", "toil=9.2.0"],
    "jupyter": ["python=3.12", "jupyterlab=4"],
    "pueue": ["pueue=4.0.3"],
}
DEBIAN = ("curl", "parallel", "snakemake", "task-spooler", "tmux")


class ClientsContainer(Container):
    """Has each tool from conda-forge in /opt/clients/TOOL, and those from Debian installed."""

    def __init__(self, build: Path, tools: Sequence[str], options: Sequence[str] = ()) -> None:
        self._prefixes = {tool: conda.environment(tool, CONDA_FORGE[tool])
                          for tool in tools if tool not in DEBIAN}
        self._layers = [rootfs.layer(tool) for tool in tools if tool in DEBIAN]
        binds = [f"--bind-ro={path}" for path in self._prefixes.values()]
        super().__init__(build, options=[*binds, *options])

    def _lay_out(self, upper: Path) -> Path:
        lower = super()._lay_out(upper)
        (upper / "opt/clients").mkdir()
        for tool, prefix in self._prefixes.items():
            (upper / "opt/clients" / tool).symlink_to(prefix)
        return Path(":".join(map(str, [*self._layers, lower])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python3 -m testbed.clients", description=__doc__)
    parser.add_argument("build", type=Path, help="Meson's build folder")
    parser.add_argument("tools", help=",".join([*CONDA_FORGE, *DEBIAN]))
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with ClientsContainer(arguments.build, arguments.tools.split(",")) as machine:
        sys.exit(machine.run(arguments.command, timeout=3600, echo=True).returncode)
