"""python3 -m testbed.borrowed SUITE PACKAGE...: unpacks packages of another Debian suite once, in
the cache, to build against, and prints their prefix. What they depend on is left to the host."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import rootfs


def borrow(suite: str, packages: Sequence[str]) -> Path:
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:12]
    top = rootfs.CACHE / f"borrowed-{suite}-{digest}"
    with rootfs.cache_lock(top.name):
        if not (top / "complete").exists():
            shutil.rmtree(top, ignore_errors=True)
            (top / "lists/partial").mkdir(parents=True)
            (top / "sources.list").write_text(rootfs.source_of(suite) + "\n")
            settings = {"Dir::Etc::SourceList": top / "sources.list", "Dir::Etc::SourceParts": "-",
                        "Dir::State::Lists": top / "lists", "Dir::State::Status": "/dev/null",
                        "Dir::Cache": top, "APT::Sandbox::User": "root"}
            apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
            for command in (["update"], ["download", *packages]):
                subprocess.run(apt + command, check=True, cwd=top, stdout=sys.stderr)
            for deb in top.glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", str(deb), str(top)], check=True)
            for path in top.glob("usr/**/*.pc"):
                if not path.is_symlink():
                    path.write_text(path.read_text().replace("=/usr", f"={top}/usr"))
            (top / "complete").touch()
    return top / "usr"


if __name__ == "__main__":
    print(borrow(sys.argv[1], sys.argv[2:]))
