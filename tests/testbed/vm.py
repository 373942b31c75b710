"""Tier 2: a virtual machine with Debian's kernel and every cgroup controller.

Unless it is given a shape, it has 8 CPUs: 2 packages (each a NUMA node) of 2 cores of 2 threads.
Emulated, it is far too slow for timings. CORRAL_TESTBED_ACCEL=kvm speeds it up where KVM works.
"""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import rootfs
from .machine import Machine, as_service

TWO_PACKAGES = ["-smp", "8,sockets=2,cores=2,threads=2", *(word for node in (0, 1) for word in (
    "-object", f"memory-backend-ram,id=ram{node},size=1G",
    "-numa", f"node,nodeid={node},cpus={4 * node}-{4 * node + 3},memdev=ram{node}"))]

# With norandmaps, a program runs at the addresses for which qemu has already translated it. That
# halves the time of a launch.
KERNEL_OPTIONS = ("root=/dev/vda rw console=ttyS0 quiet mitigations=off fsck.mode=skip norandmaps "
                  "cryptomgr.notests systemd.default_timeout_start_sec=600 net.ifnames=0")

AGENT_UNIT = """[Unit]
Requires=dev-virtio\\x2dports-agent.device
After=dev-virtio\\x2dports-agent.device
[Service]
ExecStart=/usr/bin/python3 /opt/vm_agent.py
OOMScoreAdjust=-1000
"""

# On a busy host, udev needs more than systemd's usual 90 seconds to find the agent's port.
MANAGER = "[Manager]\nDefaultDeviceTimeoutSec=900\n"

INSTALL = """
tar -x -f /dev/vdb -C / --no-overwrite-dir --keep-directory-symlink
systemd-sysusers
systemd-tmpfiles --create --prefix=/var
systemctl daemon-reload
systemctl reload dbus
sync
"""


def _image(tree: Path) -> Path:
    agent = (rootfs.HERE / "vm_agent.py").read_text()
    digest = hashlib.sha256((agent + AGENT_UNIT + MANAGER).encode()).hexdigest()[:8]
    image = tree.with_name(f"{tree.name}-{digest}.img")
    with rootfs.cache_lock(image.name):
        if not image.exists():
            with tempfile.TemporaryDirectory(dir=rootfs.CACHE) as work:
                copy = Path(work) / "root"
                subprocess.run(["cp", "--archive", "--link", tree, copy], check=True)
                (copy / "opt/vm_agent.py").write_text(agent)
                units = copy / "etc/systemd/system"
                (units / "agent.service").write_text(AGENT_UNIT)
                (copy / "etc/systemd/system.conf.d").mkdir(exist_ok=True)
                (copy / "etc/systemd/system.conf.d/testbed.conf").write_text(MANAGER)
                (units / "multi-user.target.wants/agent.service").symlink_to("../agent.service")
                subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", copy, f"{work}/image", "4G"],
                               check=True, stdout=subprocess.DEVNULL)
                os.rename(f"{work}/image", image)
    return image


class VirtualMachine(Machine):
    def __init__(self, build: Path, options: Sequence[str] = (), name: str = "testbed",
                 shape: Sequence[str] = TWO_PACKAGES, fds: Sequence[int] = ()) -> None:
        """The options, the shape and the descriptors go to qemu."""
        super().__init__()
        self._build = build
        self._options = [*shape, *options]
        self._name = name
        self._fds = fds

    def _listen(self, path: Path) -> socket.socket:
        listener = self._cleanup.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(60)
        return listener

    def _boot(self) -> None:
        tree = rootfs.rootfs()
        image = _image(tree)
        work = Path(tempfile.mkdtemp(prefix="vm-", dir=rootfs.CACHE))
        self._cleanup.callback(shutil.rmtree, work)
        self._console = work / "console"
        rootfs.stage(self._build, work / "stage", strip=True)
        subprocess.run(["tar", "-c", "-f", work / "stage.tar", "-C", work / "stage", "."],
                       check=True)

        agent, monitor = self._listen(work / "agent"), self._listen(work / "monitor")
        accelerator = os.environ.get("CORRAL_TESTBED_ACCEL", "tcg,thread=multi")
        qemu = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-nodefaults",
             "-display", "none", "-nic", "none", "-M", "q35", "-accel", accelerator,
             "-cpu", "Nehalem", "-m", "2G",
             "-kernel", str(next(tree.glob("boot/vmlinuz-*"))),
             "-initrd", str(next(tree.glob("boot/initrd.img-*"))),
             "-append", KERNEL_OPTIONS,
             "-drive", f"file={image},format=raw,if=virtio,snapshot=on",
             "-drive", f"file={work}/stage.tar,format=raw,if=virtio,readonly=on",
             "-serial", f"file:{self._console}", "-monitor", f"unix:{work}/monitor",
             "-device", "virtio-rng-pci", "-device", "virtio-serial-pci",
             "-chardev", f"socket,id=agent,path={work}/agent",
             "-device", "virtserialport,chardev=agent,name=agent", *self._options],
            stdin=subprocess.DEVNULL, pass_fds=self._fds, env={**os.environ, "TMPDIR": str(work)})
        self._cleanup.callback(qemu.wait)
        self._cleanup.callback(qemu.kill)
        self._monitor = self._cleanup.enter_context(monitor.accept()[0])
        self._agent = self._cleanup.enter_context(agent.accept()[0])
        self._replies = self._cleanup.enter_context(self._agent.makefile("rb"))
        self._await_boot()
        self.sh(f"hostname {self._name}" + INSTALL, timeout=600)

    def _receive(self) -> Any:
        try:
            return json.loads(self._replies.readline())
        except (TimeoutError, ValueError) as error:
            console = self._console.read_text(errors="replace")[-4000:]
            raise RuntimeError(f"the virtual machine does not answer:\n{console}") from error

    def _await_boot(self) -> None:
        self._agent.settimeout(900)
        while "ready" not in self._receive():
            pass

    def hard_reset(self) -> None:
        """Like the reset button: whatever had not reached the disk is lost."""
        self._monitor.sendall(b"system_reset\n")
        self._await_boot()

    def run(self, command: Sequence[str], user: str = "root", timeout: float = 120,
            echo: bool = False) -> "subprocess.CompletedProcess[str]":
        service = as_service(command, user, ["--pipe", f"--property=RuntimeMaxSec={timeout}"])
        self._agent.settimeout(timeout + 120)
        self._agent.sendall(json.dumps({"command": service}).encode() + b"\n")
        output = {"stdout": b"", "stderr": b""}
        while "status" not in (reply := self._receive()):
            chunk = reply["text"].encode("latin-1")
            output[reply["stream"]] += chunk
            if echo:
                sys.stdout.buffer.write(chunk)
                sys.stdout.flush()
        stdout, stderr = (data.decode(errors="replace") for data in output.values())
        return subprocess.CompletedProcess(command, reply["status"], stdout, stderr)
