"""python3 -m testbed.runtimes BUILD COMMAND...: runs one command, as root, in a virtual machine
that has podman and Apptainer in /opt/runtimes."""

import signal
import subprocess
import sys
from pathlib import Path

from . import conda, rootfs
from .vm import VirtualMachine

PACKAGES = ["podman=5.8.2", "apptainer=1.4.5"]


def _disk(prefix: Path) -> Path:
    image = prefix.with_suffix(".img")
    with rootfs.cache_lock(image.name):
        if not image.exists():
            partial = image.with_suffix(".partial")
            subprocess.run(["mke2fs", "-qF", "-t", "ext4", "-d", prefix, partial, "2G"],
                           check=True, stdout=subprocess.DEVNULL)
            partial.rename(image)
    return image


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    prefix = conda.environment("runtimes", PACKAGES)
    drive = ["-drive", f"file={_disk(prefix)},format=raw,if=virtio,snapshot=on"]
    with VirtualMachine(Path(sys.argv[1]), drive) as machine:
        machine.sh(f"mount --mkdir /dev/vdc '{prefix}'; ln -s '{prefix}' /opt/runtimes")
        sys.exit(machine.run(sys.argv[2:], timeout=3600, echo=True).returncode)
