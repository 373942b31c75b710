"""The GPUs' drivers as the real services see them: NVIDIA's files in /proc with the library of
nvml.c, and AMD's files in /sys."""

import contextlib
import os
import shutil
import stat
import time
from pathlib import Path

from .node import query, status
from .users import PATIENCE, root

FAKES = Path("/opt/simulated-gpus")
NVIDIA_USE = Path("/run/gpu-use")
KFD = FAKES / "class/kfd/kfd"
DROP_INS = {unit: Path(f"/run/systemd/system/{unit}.service.d/gpu-test.conf")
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


def await_figures(id, wanted):
    """Nothing announces a new sample."""
    deadline = time.monotonic() + PATIENCE
    while not wanted(seen := status(id)):
        assert time.monotonic() < deadline, seen
        time.sleep(0.2)
    return seen


@contextlib.contextmanager
def driver_seen(setting):
    try:
        for path in DROP_INS.values():
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"[Service]\n{setting}\n")
        root("systemctl", "daemon-reload")
        survey()
        await_node(lambda node: any(gpu["memory_bytes"] for gpu in node["gpus"]))
        yield
    finally:
        root("systemctl", "stop", *DROP_INS)
        root("rm", "-rf", FAKES, *DROP_INS.values(), *Path("/run").glob("gpu-*"),
             "/run/corral-gpus/survey")
        root("systemctl", "daemon-reload")
        survey()


def nvidia_driver(minors):
    """`minors` has the minor number of each card of nvml.c that the driver lists."""
    for card, minor in minors.items():
        address = f"0000:{0x3b + card:x}:00.0"
        write(f"driver/nvidia/gpus/{address}/information",
              INFORMATION.format(address=address, minor=minor))
    write("driver/nvidia-caps/mig-minors", "config 1\nmonitor 2\n" + "".join(
        f"{name} {minor}\n" for name, minor in MIG_MINORS.items()))
    write("devices", f"Character devices:\n195 nvidia\n{CAPS_MAJOR} nvidia-caps\n")
    root("gcc", "-shared", "-fPIC", "-o", FAKES / "libnvidia-ml.so.1",
         Path(__file__).with_name("nvml.c"))
    root("install", "-d", "-m", "1777", NVIDIA_USE)
    return driver_seen(f"Environment=LD_LIBRARY_PATH={FAKES}\nBindReadOnlyPaths="
                       f"{FAKES}/driver:/proc/driver {FAKES}/devices:/proc/devices")


@contextlib.contextmanager
def nvidia_card():
    """One idle card, with 7 GiB to share. Gives a shell's function: use MEBIBYTES PERCENT."""
    Path("/run/gpu-idle").touch()
    with nvidia_driver({0: 0}):
        yield f'use() {{ echo "$@" >{NVIDIA_USE}/$$; }}'


@contextlib.contextmanager
def amd_card():
    """The same. Its driver says only how busy the whole card is."""
    node = "class/kfd/kfd/topology/nodes/1"
    write(f"{node}/gpu_id", "5001\n")
    write(f"{node}/properties", "gfx_target_version 110000\nlocation_id 6912\ndomain 0\n"
          "drm_render_minor 128\nunique_id 43981\n")
    write(f"{node}/mem_banks/0/properties", f"size_in_bytes {7 << 30}\n")
    write("pci/0000:1b:00.0/gpu_busy_percent", "0\n")
    write("pci/0000:1b:00.0/mem_info_vram_used", "0\n")
    busy = FAKES / "pci/0000:1b:00.0/gpu_busy_percent"
    busy.chmod(0o666)
    root("install", "-d", "-m", "1777", KFD / "proc")
    make_device("/dev/dri/renderD128", 226, 128)
    try:
        with driver_seen(f"BindReadOnlyPaths={FAKES}/class:/sys/class "
                         f"{FAKES}/pci:/sys/bus/pci/devices"):
            yield (f"use() {{ mkdir -p {KFD}/proc/$$; echo $(($1 << 20)) >{KFD}/proc/$$/vram_5001; "
                   f"echo $2 >{busy}; }}")
            Path("/dev/dri/renderD128").unlink()
    finally:
        shutil.rmtree("/dev/dri")
