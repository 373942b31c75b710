"""Builds the Debian root file system that every testbed boots, and caches it by content."""

import contextlib
import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
CACHE = Path(os.environ.get("CORRAL_TESTBED_CACHE", "/var/cache/corral-testbed"))


@contextlib.contextmanager
def cache_lock(name: str) -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _packages() -> list[str]:
    lines = (HERE / "packages.txt").read_text().splitlines()
    return sorted(word for line in lines for word in line.partition("#")[0].split())


def _sources(suite: str) -> list[str]:
    """The host's own Debian sources, so that both sides get the same library versions."""
    listing = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)",
         "Origin: Debian", "Identifier: Packages"], text=True)
    pairs = sorted({tuple(line.split()) for line in listing.splitlines()})
    sources = [f"deb {uri} {release} main" for uri, release in pairs
               if release in (suite, f"{suite}-updates", f"{suite}-security")]
    if not sources:
        sys.exit(f'testbed: apt knows no Debian source for {suite} (run "apt-get update")')
    return sources


def rootfs() -> Path:
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    packages = ",".join(_packages())
    customize = HERE / "customize"
    digest = hashlib.sha256(packages.encode() + customize.read_bytes()).hexdigest()[:12]
    tree = CACHE / f"{suite}-{digest}"
    with cache_lock(tree.name):
        if not tree.exists():
            print("testbed: building the root file system (once, about two minutes)",
                  file=sys.stderr)
            partial = tree.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            subprocess.run(
                ["unshare", "--mount", "mmdebstrap", "--quiet", "--variant=apt",
                 f"--include={packages}", f'--customize-hook=chroot "$1" sh <"{customize}"',
                 suite, str(partial), *_sources(suite)], check=True, stdin=subprocess.DEVNULL)
            partial.rename(tree)
    return tree


def stage(build: Path, destination: Path, strip: bool = False) -> None:
    """Lays out what a testbed gets on top of Debian: corral, installed, and its tests."""
    subprocess.run(["meson", "install", "-C", str(build), "--quiet", "--no-rebuild",
                    "--destdir", str(destination), *["--strip"] * strip], check=True)
    shutil.copytree(CHECKOUT / "tests", destination / "opt/corral/tests",
                    ignore=shutil.ignore_patterns("__pycache__", "unit", "fuzz"))
    programs = destination / "usr/local/bin"
    programs.mkdir(parents=True, exist_ok=True)
    for program in (build / "tests/programs").glob("*"):
        if program.is_file() and os.access(program, os.X_OK):
            shutil.copy(program, programs)
