"""The hardware of a GPU server, as the real daemons see it: two sockets, GPUs and a power meter."""

import contextlib
import shutil
from pathlib import Path

from harness.gpus import nvidia_driver
from harness.users import root

FAKES = Path("/opt/simulated-server")
METER = FAKES / "sys/class/hwmon/hwmon0/device"
SETTINGS = Path("/etc/corral/corral.conf.d/server.conf")
MEMORY_GIB = 512


def set_power(watts):
    (METER / "next").write_text(f"{watts * 10**6}\n")
    (METER / "next").rename(METER / "power1_average")


@contextlib.contextmanager
def gpu_server(cpus, cards=(0, 1)):
    """The cards are those of nvml.c. Jobs run on the CPUs that there really are."""
    drop_ins = {
        Path("/run/systemd/system/corrald.service.d/server.conf"):
            f"Environment=LD_PRELOAD={FAKES}/affinity.so \"HWLOC_SYNTHETIC=pack:2 "
            f"[numa(memory={MEMORY_GIB << 29})] core:{cpus // 2} pu:1\"\n"
            f"BindReadOnlyPaths={FAKES}/online:/sys/devices/system/cpu/online",
        # The call then succeeds, and does nothing.
        Path("/run/systemd/system/corral-keeper-.service.d/server.conf"):
            "SystemCallFilter=~sched_setaffinity:0"}
    METER.mkdir(parents=True)
    try:
        (METER / "name").write_text("power_meter\n")
        set_power(850)
        SETTINGS.parent.mkdir(parents=True, exist_ok=True)
        SETTINGS.write_text(f"[Energy]\nIntervalSec=1\nSysfsRoot={FAKES}/sys\n")
        (FAKES / "online").write_text(f"0-{cpus - 1}\n")
        root("gcc", "-shared", "-fPIC", "-o", FAKES / "affinity.so",
             Path(__file__).with_name("affinity.c"))
        for path, text in drop_ins.items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"[Service]\n{text}\n")
        with nvidia_driver({card: card for card in cards}):
            if 2 not in cards:  # Its meter would be missed all the same.
                Path("/run/gpu-found").touch()
            root("systemctl", "restart", "corrald", "corral-energyd")
            yield
    finally:
        for path in (*drop_ins, SETTINGS):
            path.unlink(missing_ok=True)
        root("systemctl", "daemon-reload")
        root("systemctl", "stop", "corrald", "corral-energyd")
        shutil.rmtree(FAKES)
