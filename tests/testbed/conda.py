"""python3 -m testbed.conda NAME PACKAGE...: installs packages from conda-forge once, in the cache,
and prints where they are."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import rootfs


def environment(name: str, packages: Sequence[str]) -> Path:
    """A conda environment works only where it was made, so a file says that it is complete."""
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:12]
    prefix = rootfs.CACHE / f"{name}-{digest}"
    with rootfs.cache_lock(prefix.name):
        if not (prefix / "complete").exists():
            if not shutil.which("micromamba"):
                sys.exit(f"testbed: {name} comes from conda-forge (put micromamba on root's PATH)")
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix),
                            "--override-channels", "--channel", "conda-forge", *packages],
                           check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr, umask=0o022)
            (prefix / "complete").touch()
    return prefix


if __name__ == "__main__":
    print(environment(sys.argv[1], sys.argv[2:]))
