"""Builds and installs corral once in each way, by the manual's own commands.

Add no option and no variable to them: a build that differs from the user's hides its faults.
These tests run on the host.
"""

import shutil

import pytest

from packages.manual import INSTALL
from testbed import rootfs
from testbed.workstation import CLONE, Workstation


@pytest.fixture(scope="session")
def from_debs():
    with Workstation() as machine:
        machine.type(INSTALL["Debian packages"])
        yield machine


@pytest.fixture(scope="session")
def from_source():
    """The clone has been removed. /srv/installed has a second copy of what Meson installed."""
    with Workstation() as machine:
        machine.type(INSTALL["Without a package"])
        machine.type(f"sudo meson install -C build --destdir /srv/installed && sudo rm -r {CLONE}")
        yield machine


@pytest.fixture(scope="session")
def built(from_debs, tmp_path_factory):
    """A folder of the debs, and on the host's own release of the RPMs too."""
    def fetch(machine):
        shutil.copytree(f"{machine.root}{CLONE}/build-packages", folder, dirs_exist_ok=True)

    folder = tmp_path_factory.mktemp("packages")
    fetch(from_debs)
    if rootfs.SUITE == rootfs.HOST_SUITE:
        with Workstation() as machine:
            machine.type(INSTALL["RPMs"])
            fetch(machine)
    yield folder
    shutil.rmtree(folder)
