"""Builds the packages once, from a clone that is then removed. These tests run on the host."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from testbed import rootfs

# The cheapest build that still has debug symbols.
OPTIONS = ["--werror", "--unity=on", "-Dunity_size=100", "-Doptimization=0", "-Ddebug=false",
           "-Dcpp_args=-g1"]


def environment(work):
    """Lets the builds share their objects, though each has its own folder, home and locale."""
    cache = subprocess.check_output(["ccache", "--get-config=cache_dir"], text=True).strip()
    # The packages' own unit tests take minutes to compile, so only the run on Debian 13 has them.
    options = OPTIONS + ["-Dtests=false"] * (rootfs.SUITE == rootfs.HOST_SUITE)
    return {**os.environ, "TMPDIR": work, "MESON_OPTIONS": shlex.join(options),
            "CXX": "env --unset=LC_ALL --unset=LC_CTYPE LANG=C.UTF-8 ccache c++",
            "CCACHE_DIR": cache, "CCACHE_BASEDIR": work, "CCACHE_NOHASHDIR": "1",
            "DPKG_DEB_COMPRESSOR_LEVEL": "0"}


@pytest.fixture(scope="session")
def built():
    """A folder of packages. "installed.tar" in it has what "meson install" gave."""
    with tempfile.TemporaryDirectory() as work:
        clone, out = Path(work, "corral"), Path(work, "packages")

        def build(*command):
            subprocess.run(rootfs.native(command), check=True, cwd=clone, env=environment(work))

        subprocess.run(["git", "clone", "--quiet", rootfs.CHECKOUT.as_uri(), clone], check=True)
        build("scripts/package", "deb", str(out))
        if rootfs.SUITE == rootfs.HOST_SUITE:
            build("scripts/package", "rpm", str(out))
        build("meson", "setup", "build", "--prefix=/usr", "-Dtests=false", *OPTIONS)
        build("meson", "install", "-C", "build", "--quiet", "--strip", "--destdir", "root")
        build("tar", "-C", "build/root", "-cf", str(out / "installed.tar"), ".")
        shutil.rmtree(clone)
        yield out
