"""A simulated /sys for the real energy service, and ways to watch that service."""

import contextlib
import json
import os
import select
import shutil
import threading
import time
from pathlib import Path

from harness.gpus import make_device, nvidia_driver
from harness.users import PATIENCE, root, run, start

SYSFS = Path("/run/simulated-sys")
CONFIG = Path("/etc/corral/corral.conf.d/energy-test.conf")
GPU_NODE = Path("/dev/nvidia0")
BOOKS = Path("/run/corral-energy")
UNIT = "corral-energyd.service"
MANAGER = ("org.corral.Energy1", "/org/corral/Energy1", "org.corral.Energy1.Manager")
CORES = 4


class LiveFile:
    """A FIFO that gives each reader the value of that moment, as a driver's file does."""

    def __init__(self, path, value):
        self.path, self.value, self.reads = path, value, 0
        self.answered = []  # When, on the monotonic clock.
        self.answering = threading.Event()
        self.answering.set()
        self._closing = False
        path.parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(path)
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def _serve(self):
        while not self._closing:
            with contextlib.suppress(BrokenPipeError), open(self.path, "w") as reader:
                os.mkfifo(f"{self.path}.next")
                os.rename(f"{self.path}.next", self.path)
                self.reads += 1
                self.answering.wait()
                self.answered.append(time.monotonic())
                reader.write(f"{self.value(self.answered[-1])}\n")

    def is_fresh_in(self, report):
        """Whether the report is of the moment of a reading, which a busy machine can delay."""
        return any(0 <= seconds(report) - then < 0.01 for then in self.answered)

    def close(self):
        self._closing = True
        last_reader = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        self.answering.set()
        self._thread.join()
        os.close(last_reader)


class Node:
    def __init__(self):
        self._files = []
        self._driver = contextlib.ExitStack()
        self.clear()
        for cpu in range(2 * CORES):
            self.write(f"devices/system/cpu/cpu{cpu}/topology/thread_siblings_list",
                       f"{cpu % CORES},{cpu % CORES + CORES}")
        self.configure()

    def clear(self):
        root("systemctl", "stop", UNIT)
        for file in self._files:
            file.close()
        for tree in (SYSFS, BOOKS):
            shutil.rmtree(tree, ignore_errors=True)
        CONFIG.unlink(missing_ok=True)
        self._driver.close()

    def configure(self, *lines):
        CONFIG.parent.mkdir(parents=True, exist_ok=True)
        CONFIG.write_text("\n".join(["[Energy]", "IntervalSec=1", f"SysfsRoot={SYSFS}", *lines]))

    def write(self, name, text):
        (SYSFS / name).parent.mkdir(parents=True, exist_ok=True)
        (SYSFS / name).write_text(f"{text}\n")

    def live(self, name, value):
        self._files.append(LiveFile(SYSFS / name, value))
        return self._files[-1]

    def cray(self, joules_at):
        return self.live("cray/pm_counters/energy", lambda now: f"{int(joules_at(now))} J")

    def acpi(self, watts):
        self.write("class/hwmon/hwmon0/device/name", "power_meter")
        return self.live("class/hwmon/hwmon0/device/power1_average", lambda now: watts * 10**6)

    def rapl(self, entry, name, joules_at, wrap=262_144):
        self.write(f"class/powercap/{entry}/name", name)
        self.write(f"class/powercap/{entry}/max_energy_range_uj", wrap * 10**6)
        return self.live(f"class/powercap/{entry}/energy_uj",
                         lambda now: int(joules_at(now) % wrap * 1e6))

    def nvidia(self):
        """corrald sees only the first GPU, since a container cannot shut a job out of others."""
        self._driver.enter_context(nvidia_driver({0: 0}))
        make_device(GPU_NODE, 195, 0)
        self._driver.callback(GPU_NODE.unlink)
        root("systemctl", "stop", UNIT)


def steady(watts):
    return lambda now: watts * now


def report(user="alice"):
    return json.loads(run("corral", "energy", "--json", user=user).stdout)


def await_report(wanted):
    """The first report, from now on, of which `wanted` is true."""
    deadline = time.monotonic() + PATIENCE
    with start("corral", "energy", "--watch", "--json", text=False, bufsize=0) as watcher:
        try:
            latest = None
            while select.select([watcher.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
                latest = json.loads(watcher.stdout.readline() or watcher.stderr.read())
                if wanted(latest):
                    return latest
            raise AssertionError(f"still {latest}")
        finally:
            watcher.kill()


def await_source(source):
    return await_report(lambda latest: latest["source"] == source)


def await_rounds(count):
    """A report from at least that many seconds ahead."""
    then = (time.monotonic() + count) * 1e6
    return await_report(lambda latest: latest["monotonic_usec"] >= then)


def meters(report):
    return {meter["name"]: meter for meter in report["meters"]}


def seconds(report):
    return report["monotonic_usec"] / 1e6
