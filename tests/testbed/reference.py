"""python3 -m testbed.reference FOLDER COMMAND...: runs one command, as root, in a container that
has the Slurm of $CORRAL_TESTBED_SUITE and no corral. The folder is its /var/reference."""

import shutil
import signal
import sys
from pathlib import Path

from . import rootfs
from .container import Container

PACKAGES = ("systemd systemd-sysv dbus libpam-systemd polkitd iproute2 procps util-linux login "
            "tzdata gcc libc6-dev python3 python3-pytest openssh-server openssh-client "
            "slurmctld slurmd slurm-client slurmdbd munge mariadb-server").split()


class ReferenceContainer(Container):
    def __init__(self, folder: Path) -> None:
        super().__init__(Path(), options=[f"--bind={folder.resolve()}:/var/reference"])

    def _lay_out(self, upper: Path) -> Path:
        shutil.copytree(rootfs.CHECKOUT / "tests", upper / "opt/corral/tests",
                        ignore=shutil.ignore_patterns("__pycache__", "unit", "fuzz"))
        return rootfs.bootstrap(PACKAGES, rootfs.HERE / "customize")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with ReferenceContainer(Path(sys.argv[1])) as machine:
        sys.exit(machine.run(sys.argv[2:], timeout=3600, echo=True).returncode)
