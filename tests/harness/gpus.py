"""NVIDIA's driver as the real services see it: its files in /proc, and the library of nvml.c."""

import contextlib
import os
import shutil
import stat
import time
from pathlib import Path

from .node import query
from .users import PATIENCE, root

FAKES = Path("/opt/simulated-nvidia")
DROP_INS = {unit: Path(f"/run/systemd/system/{unit}.service.d/nvidia-test.conf")
            for unit in ("corral-energyd", "corral-gpus")}
CAPS_MAJOR = 508
# As the driver numbers them: 135 for each card, and 9 for each of its instances.
MIG_MINORS = {f"gpu{card}/gi{outer}{inner}/access": 3 + 135 * card + 9 * outer + offset
              for card in range(4) for outer in range(15)
              for offset, inner in enumerate(["", *(f"/ci{each}" for each in range(8))])}

INFORMATION = """Model: \t\t NVIDIA A100-SXM4-40GB
IRQ:   \t\t 90
GPU UUID: \t GPU-????????-????-????-????-????????????
Video BIOS: \t ??.??.??.??.??
Bus Type: \t PCIe
Bus Location: \t {address}
Device Minor: \t {minor}
GPU Excluded:\t No
"""


def write(name, text):
    (FAKES / name).parent.mkdir(parents=True, exist_ok=True)
    (FAKES / name).write_text(text)


def make_device(path, major, minor):
    Path(path).parent.mkdir(exist_ok=True)
    os.mknod(path, stat.S_IFCHR, os.makedev(major, minor))
    os.chmod(path, 0o666)


def survey():
    """Has the drivers asked again now, and corrald read the answer."""
    root("systemctl", "restart", "corral-gpus")
    root("corral", "node", "reload")


def await_node(wanted):
    """The survey tells nobody when it has ended, and corrald reads it at a reload."""
    deadline = time.monotonic() + PATIENCE
    while not wanted(node := query("node")):
        assert time.monotonic() < deadline, node
        time.sleep(0.2)
        root("corral", "node", "reload")
    return node


@contextlib.contextmanager
def nvidia_driver(minors):
    """`minors` has the minor number of each card of nvml.c that the driver lists."""
    try:
        for card, minor in minors.items():
            address = f"0000:{0x3b + card:x}:00.0"
            write(f"driver/nvidia/gpus/{address}/information",
                  INFORMATION.format(address=address, minor=minor))
        write("driver/nvidia-caps/mig-minors", "config 1\nmonitor 2\n" + "".join(
            f"{name} {minor}\n" for name, minor in MIG_MINORS.items()))
        write("devices", f"Character devices:\n195 nvidia\n{CAPS_MAJOR} nvidia-caps\n")
        root("gcc", "-shared", "-fPIC", "-o", FAKES / "libnvidia-ml.so.1",
             Path(__file__).with_name("nvml.c"))
        for path in DROP_INS.values():
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"[Service]\nEnvironment=LD_LIBRARY_PATH={FAKES}\nBindReadOnlyPaths="
                            f"{FAKES}/driver:/proc/driver {FAKES}/devices:/proc/devices\n")
        root("systemctl", "daemon-reload")
        survey()
        await_node(lambda node: any(gpu["memory_bytes"] for gpu in node["gpus"]))
        yield
    finally:
        root("systemctl", "stop", *DROP_INS)
        for path in (*DROP_INS.values(), *Path("/run").glob("gpu-*"),
                     Path("/run/corral-gpus/survey")):
            path.unlink(missing_ok=True)
        shutil.rmtree(FAKES)
        root("systemctl", "daemon-reload")
        survey()
