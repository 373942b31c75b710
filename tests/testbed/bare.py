"""A container that has little but systemd, to install corral's packages in."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import rootfs
from .container import Container


def bare_root(host: str = "") -> Path:
    own, older = rootfs.HOSTS[host] if host else ([], "")
    return rootfs.bootstrap(["dbus", "systemd-sysv", *own], rootfs.HERE / "customize-bare", older)


class BareContainer(Container):
    """Has the folder's files in /packages. It has no network, so apt has fetched beforehand all
    that the .deb files among them depend on, and the extra packages. With a host, it has that one's
    systemd, bus and polkit (rootfs.HOSTS)."""

    def __init__(self, packages: Path, extra: Sequence[str] = (), host: str = "") -> None:
        super().__init__(packages, host=host)
        self._packages = packages
        self._extra = extra

    def _lay_out(self, upper: Path) -> Path:
        lower = bare_root(self._host)
        shutil.copytree(self._packages, upper / "packages")
        fetch = ("apt-get update -qq && apt-get install -qq --download-only "
                 '--no-install-recommends /packages/*.deb "$@"')
        subprocess.run(rootfs.chroot(lower, ["sh", "-c", fetch, "sh", *self._extra], upper),
                       check=True, stdin=subprocess.DEVNULL, cwd=rootfs.CACHE)
        return lower
