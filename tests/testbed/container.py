"""Tier 1: systemd booted in a container, at native speed.

On a host with a hybrid cgroup layout it has no memory, cpuset, io or pids controller.
"""

import functools
import itertools
import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Optional

from . import rootfs
from .machine import Machine, as_service

# Runs in a mount namespace of its own, so the overlay goes away with the container.
LAUNCHER = """
for cgroup in $CGROUPS; do echo $$ >"$cgroup/cgroup.procs"; done
mount -t overlay overlay -o "lowerdir=$LOWER,upperdir=$WORK/upper,workdir=$WORK/work" "$WORK/root"
mkdir -p /run/systemd/nspawn && mount -t tmpfs tmpfs /run/systemd/nspawn
exec setpriv --pdeathsig TERM systemd-nspawn --directory "$WORK/root" "$@"
"""


def _own_cgroups() -> list[Path]:
    """This process's cgroup in each hierarchy that systemd needs."""
    top = Path("/sys/fs/cgroup")
    hybrid = not (top / "cgroup.controllers").exists()
    mounts = {"": top / "unified", "name=systemd": top / "systemd"} if hybrid else {"": top}
    entries = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return [mounts[name] / path.lstrip("/") for _, name, path in entries if name in mounts]


def _remove_cgroup(cgroup: Path) -> None:
    if (cgroup / "cgroup.kill").exists():
        (cgroup / "cgroup.kill").write_text("1")
        with open(cgroup / "cgroup.events", "rb", buffering=0) as events:
            while b"populated 1" in os.pread(events.fileno(), 256, 0):
                if not select.select([], [], [events], 30)[2]:
                    raise RuntimeError(f"{cgroup} does not empty")
    for folder, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(folder)


class Container(Machine):
    def __init__(self, build: Path, name: str = "testbed", netns: Optional[Path] = None,
                 options: Sequence[str] = (), host: str = rootfs.HOST) -> None:
        """Without netns, it has loopback only. The options go to systemd-nspawn. A host is one of
        rootfs.HOSTS."""
        super().__init__()
        self.name = name
        self._build = build
        self._host = host
        network = f"--network-namespace-path={netns}" if netns else "--private-network"
        self._options = [network, *options]
        self._init = 0
        self._boots = itertools.count()

    @property
    def root(self) -> Path:
        """The container's file system, as the host reaches it."""
        return Path(f"/proc/{self._init}/root")

    def _lay_out(self, upper: Path) -> Path:
        """Fills the overlay's upper layer, and gives its lower one."""
        rootfs.stage(self._build, upper)
        return rootfs.rootfs(self._host)

    def _boot(self) -> None:
        rootfs.CACHE.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix="container-", dir=rootfs.CACHE))
        self._cleanup.callback(shutil.rmtree, work)
        for folder in ("upper", "work", "root"):
            (work / folder).mkdir()
        lower = self._lay_out(work / "upper")
        (work / "upper/etc").mkdir(exist_ok=True)
        (work / "upper/etc/hostname").write_text(f"{self.name}\n")
        (work / "upper/etc/hosts").write_text(f"127.0.0.1 localhost\n127.0.0.2 {self.name}\n")

        self._start = functools.partial(self._start_on, work, lower)
        self._start()

    def reboot(self, clean: bool) -> None:
        """After a shutdown, or else after a cut of the power."""
        launcher, cgroup = self._running
        if clean:
            self.run(["systemctl", "poweroff"])
            launcher.wait(120)
        self._halt(launcher, cgroup)
        self._start()

    def _start_on(self, work: Path, lower: Path) -> None:
        name = f"corral-{work.name}-{next(self._boots)}"
        cgroups = [parent / name for parent in _own_cgroups()]
        for cgroup in cgroups:
            cgroup.mkdir()
            self._cleanup.callback(_remove_cgroup, cgroup)

        notify = self._cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        notify.bind(f"\0{name}")
        notify.settimeout(60)
        # Something must read the console: once it is full, the container's systemd blocks on it.
        console = self._cleanup.enter_context(open(work / "console", "w"))
        launcher = subprocess.Popen(
            ["unshare", "--mount", "sh", "-ec", LAUNCHER, "sh", "--quiet", "--boot",
             f"--machine={self.name}", "--register=no", "--keep-unit", "--console=read-only",
             "--notify-ready=yes", "--resolv-conf=off", "--timezone=off", "--link-journal=no",
             *self._options],
            env={"PATH": os.environ["PATH"], "CGROUPS": " ".join(map(str, cgroups)),
                 "LOWER": str(lower), "WORK": str(work), "NOTIFY_SOCKET": f"@{name}",
                 "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1", "SYSTEMD_NSPAWN_LOCK": "0"},
            stdin=subprocess.DEVNULL, stdout=console, stderr=console, start_new_session=True)
        self._running = (launcher, cgroups[-1])
        self._cleanup.callback(self._halt, *self._running)
        try:
            while "READY=1" not in notify.recv(4096).decode().split("\n"):
                pass
        except TimeoutError as error:
            log = (work / "console").read_text(errors="replace")[-4000:]
            raise RuntimeError(f"the container does not boot:\n{log}") from error
        notify.close()  # Unread, it would fill, and systemd-nspawn would wait on it for ever.

        (pid,) = (cgroups[-1] / "payload/init.scope/cgroup.procs").read_text().split()
        if os.readlink(f"/proc/{pid}/ns/pid") == os.readlink("/proc/self/ns/pid"):
            raise RuntimeError("the container's init is not in a PID namespace of its own")
        self._init = int(pid)
        self.sh("systemd-sysusers; systemd-tmpfiles --create --prefix=/var; "
                "journalctl --update-catalog")

    @staticmethod
    def _halt(launcher: "subprocess.Popen[bytes]", cgroup: Path) -> None:
        if (cgroup / "payload/cgroup.kill").exists():
            (cgroup / "payload/cgroup.kill").write_text("1")
        else:
            launcher.send_signal(signal.SIGKILL)
        launcher.wait()

    def enter(self, command: Sequence[str], online: bool = False) -> list[str]:
        """The host's command line that runs a command in the container's namespaces. An online
        command keeps the host's network, so that apt can fetch packages."""
        namespaces = ["--mount", "--uts", "--ipc", "--pid", "--cgroup"] if online else ["--all"]
        return ["nsenter", f"--target={self._init}", *namespaces, "env", "-i",
                "PATH=/usr/sbin:/usr/bin", f"TERM={os.environ.get('TERM', 'dumb')}", *command]

    def run(self, command: Sequence[str], user: str = "root", timeout: float = 120,
            echo: bool = False) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(self.enter(as_service(command, user)), stdin=subprocess.DEVNULL,
                              capture_output=not echo, text=True, errors="replace", timeout=timeout)
