"""Builds the Debian root file systems that testbeds boot, and caches them by content."""

import contextlib
import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Optional

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
CACHE = Path(os.environ.get("CORRAL_TESTBED_CACHE", "/var/cache/corral-testbed"))
HOST_SUITE = platform.freedesktop_os_release()["VERSION_CODENAME"]
SUITE = os.environ.get("CORRAL_TESTBED_SUITE", HOST_SUITE)
# One of HOSTS, in place of the usual root file system.
HOST = os.environ.get("CORRAL_TESTBED_HOST", "")
OLDER_SUITE = "bullseye"
# What each has of its own, and which packages it takes from the older suite. That has systemd 247
# and polkit 0.105, and so stands for Ubuntu 22.04; dbus-broker is the bus of RHEL and Fedora.
HOSTS = {
    "old-systemd": (["policykit-1"], "systemd systemd-sysv systemd-coredump libsystemd0 "
                                     "libpam-systemd policykit-1 libpolkit-*"),
    "dbus-broker": (["polkitd", "dbus-broker"], ""),
}

# Runs in a mount namespace of its own, so nothing that it mounts outlives it.
CHROOT = """
lower=$1 upper=$2 checkout=$3 cache=$4 top=$4/chroot
shift 4
mkdir -p "$top" && mount -t tmpfs tmpfs "$top"
upper=${upper:-$top/upper} root=$top/root
mkdir -p "$upper" "$upper.work" "$root"
mount -t overlay overlay -o "lowerdir=$lower,upperdir=$upper,workdir=$upper.work" "$root"
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"
mount --rbind /sys "$root/sys"
for folder in /tmp "$checkout" "$cache"; do
    mkdir -p "$root$folder" && mount --bind "$folder" "$root$folder"
done
exec chroot "$root" env --chdir="$PWD" PATH=/usr/sbin:/usr/bin "$@"
"""


@contextlib.contextmanager
def cache_lock(name: str) -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _listed(name: str) -> set[str]:
    lines = (HERE / name).read_text().splitlines()
    return {word for line in lines for word in line.partition("#")[0].split()}


def _packages() -> list[str]:
    packages = _listed("packages.txt") | _listed("more-packages.txt")
    if SUITE != HOST_SUITE:
        # corral is built inside it, and the build's packages bring the libraries, whose names
        # change with the release.
        packages = {name for name in packages if not re.fullmatch(r"lib.*\d", name)}
        for line in (CHECKOUT / "scripts/packages.txt").read_text().splitlines():
            group, _, names = line.partition(":")
            if group in ("build", "deb"):
                packages.update(name.partition("|")[0] for name in names.split())
    return sorted(packages)


def _sources() -> list[str]:
    """The host's own Debian sources, so that both sides get the same library versions."""
    listing = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)",
         "Origin: Debian", "Identifier: Packages"], text=True)
    pairs = sorted({tuple(line.split()) for line in listing.splitlines()})
    sources = [f"deb {uri} {release.replace(HOST_SUITE, SUITE)} main" for uri, release in pairs
               if release in (HOST_SUITE, f"{HOST_SUITE}-updates", f"{HOST_SUITE}-security")]
    if not sources:
        sys.exit(f'testbed: apt knows no Debian source for {HOST_SUITE} (run "apt-get update")')
    return sources


def source_of(suite: str) -> str:
    """Another suite, from the host's own mirror."""
    (mirror, *_) = (line.split()[1] for line in _sources() if line.split()[2] == SUITE)
    return f"deb {mirror} {suite} main"


def bootstrap(names: Sequence[str], customize: Path, older: str = "") -> Path:
    """A root file system that has those packages, and in which that script has run. The packages
    that match `older` come from the older suite."""
    packages = ",".join(names)
    digest = hashlib.sha256((packages + older).encode() + customize.read_bytes()).hexdigest()[:12]
    pin = (f"--setup-hook=printf 'Package: {older}\\nPin: release n={OLDER_SUITE}\\n"
           "Pin-Priority: 1001\\n' >\"$1/etc/apt/preferences.d/older\"")
    tree = CACHE / f"{SUITE}-{digest}"
    with cache_lock(tree.name):
        if not tree.exists():
            print("testbed: building the root file system (once, about two minutes)",
                  file=sys.stderr)
            partial = tree.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            subprocess.run(
                ["unshare", "--mount", "mmdebstrap", "--quiet", "--variant=apt",
                 f"--include={packages}", f'--customize-hook=chroot "$1" sh <"{customize}"',
                 *[pin] * bool(older), SUITE, str(partial), *_sources(),
                 *[source_of(OLDER_SUITE)] * bool(older)], check=True, stdin=subprocess.DEVNULL)
            partial.rename(tree)
    return tree


def rootfs(host: str = HOST) -> Path:
    if not host:
        return bootstrap(_packages(), HERE / "customize")
    own, older = HOSTS[host]
    return bootstrap(sorted({*_listed("packages.txt"), *own}), HERE / "customize", older)


def chroot(tree: Path, command: Sequence[str], upper: Optional[Path] = None) -> list[str]:
    """The command line that runs a command in that tree, with the host's network, and with /tmp,
    the checkout and the cache in their places. Other changes go to `upper`, or are dropped."""
    return ["unshare", "--mount", "sh", "-ec", CHROOT, "sh", str(tree), str(upper or ""),
            str(CHECKOUT), str(CACHE), *command]


def layer(*packages: str) -> Path:
    """What installing Debian packages changes in the root file system, as an overlay's layer."""
    lower = rootfs()
    top = lower.with_name("-".join([lower.name, *packages]))
    with cache_lock(top.name):
        if not top.exists():
            partial = top.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            # apt finds its sources as the host does.
            (partial / "etc").mkdir(parents=True)
            resolver = [Path(shutil.copy(f"/etc/{name}", partial / "etc"))
                        for name in ("hosts", "resolv.conf")]
            install = ("apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq "
                       "-o DPkg::Options::=--force-unsafe-io --no-install-recommends "
                       '"$@" >/dev/null && apt-get clean')
            subprocess.run(chroot(lower, ["sh", "-c", install, "sh", *packages], partial),
                           check=True, stdin=subprocess.DEVNULL, cwd=CACHE)
            for file in resolver:
                file.unlink()
            shutil.rmtree(f"{partial}.work")
            partial.rename(top)
    return top


def native(command: Sequence[str]) -> list[str]:
    """The command line that runs a build tool of the testbed's release."""
    if SUITE == HOST_SUITE:
        return list(command)
    return chroot(rootfs(), ["env", f"CCACHE_DIR={CACHE}/ccache-{SUITE}", "CCACHE_NOHASHDIR=1",
                             *command])


def stage(build: Path, destination: Path, strip: bool = False) -> None:
    """Lays out what a testbed gets on top of Debian: corral, installed, and its tests."""
    subprocess.run(native(["meson", "install", "-C", str(build), "--quiet", "--no-rebuild",
                           "--destdir", str(destination), *["--strip"] * strip]), check=True)
    shutil.copytree(CHECKOUT / "tests", destination / "opt/corral/tests",
                    ignore=shutil.ignore_patterns("__pycache__", "unit", "fuzz"))
    programs = destination / "usr/local/bin"
    programs.mkdir(parents=True, exist_ok=True)
    for program in (build / "tests/programs").glob("*"):
        if program.is_file() and os.access(program, os.X_OK):
            shutil.copy(program, programs)
