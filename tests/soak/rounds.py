"""Runs the rounds inside the container, and looks for what they leave behind.

The last quarter is calm: it has reloads but no restarts, so that what a daemon leaks adds up.
"""

import collections
import json
import re
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster.slurm.slurm_site import METER
from harness import journal
from harness.node import (await_clean, await_spare_job, configure, corral, main_pid, pids_named,
                          query)
from harness.slurm import running_slurm
from harness.users import root, run
from testbed.here import Here
from testbed.slurm import admit_everyone

from .upsets import fill_the_disk, mount_state_disk, upset_until
from .works import LATER_CHECKS, LONG, WORKS

PROGRESS = Path("/var/soak/progress.json")
DAEMONS = ("corrald", "corral-energyd", "corral-gpus", "dbus", "systemd-logind")


class Round:
    def __init__(self, number, stormy):
        self.number = number
        self.stormy = stormy
        self.folder = Path(run("mktemp", "--directory").stdout.strip())
        self.upsets = []
        self.slurm_jobs = []

    def play(self):
        began = time.time()
        over = threading.Event()
        with ThreadPoolExecutor(len(WORKS) + 1) as pool:
            upsetting = pool.submit(upset_until, over, self)
            try:
                counts = [each.result() for each in [pool.submit(work, self) for work in WORKS]]
            finally:
                over.set()
            upsetting.result()
        root("systemctl", "start", "polkit", *DAEMONS)
        for check in LATER_CHECKS:
            check(self)
        if self.number % 5 == 0:
            counts.append(fill_the_disk(self))
        await_clean()
        assert not query("list")
        assert not any(map(pids_named, ("stubborn", "corral-helper", "corral-sweep", "sleep")))
        assert not journal.crashes_since(began * 1e6)
        shutil.rmtree(self.folder)
        return sum(map(collections.Counter, counts), collections.Counter(upsets=len(self.upsets)))


def footprints():
    """Each daemon's pid, KiB of its own memory, and descriptors."""
    await_spare_job()
    await_clean()
    pids = {"systemd": 1, **{name: main_pid(name) for name in DAEMONS}}
    return {name: (pid, int(re.search(r"RssAnon:\s*(\d+)",
                                      Path(f"/proc/{pid}/status").read_text())[1]),
                   len(list(Path(f"/proc/{pid}/fd").iterdir()))) for name, pid in pids.items()}


def check_growth(before, after):
    """An allocator's slack, and a file that is open for a moment, are no growth."""
    for name in before:
        print(f"{name}: {before[name][1]} to {after[name][1]} KiB, "
              f"{before[name][2]} to {after[name][2]} descriptors")
    for name, (pid, memory, descriptors) in before.items():
        assert after[name][0] == pid, f"{name} was restarted"
        assert after[name][1] <= memory + 2048 and after[name][2] <= descriptors + 2, name


def check_history(least):
    rows = corral("acct", "-nP", "-S", "now-30days", "-o", "JobID,restarts", user="root",
                  timeout=LONG).stdout.splitlines()
    assert len(set(rows)) == len(rows) >= least
    print(f"The history has {len(rows)} records, each once")


def main(rounds):
    calm = rounds - rounds // 4
    warm = calm + (rounds - calm) // 5
    saved = json.loads(PROGRESS.read_text()) if PROGRESS.exists() else {"next": 0, "counts": {}}
    earlier, counts = collections.Counter(saved["counts"]), collections.Counter()
    seen = {}
    admit_everyone(Here())
    mount_state_disk()
    root("bash", "-ec", METER)
    configure(kill_wait=0)
    with running_slurm(cgroups=False):
        for number in range(min(saved["next"], calm), rounds):
            began, this = time.monotonic(), Round(number, stormy=number < calm)
            try:
                counts += this.play()
            except BaseException:
                print(f"Round {number} failed, after: {this.upsets}")
                print(root("journalctl", "--priority=notice", "--lines=60", "--no-hostname"))
                raise
            print(f"Round {number}, {time.monotonic() - began:.0f} s: {dict(earlier + counts)}")
            if number < calm:  # Growth is measured on one node, so the calm rounds go together.
                PROGRESS.write_text(json.dumps({"next": number + 1, "counts": earlier + counts}))
            else:
                seen[number] = footprints()
                print("KiB:", {name: memory for name, (_, memory, _) in seen[number].items()})
        check_growth(seen[warm], seen[rounds - 1])
    check_history(counts["steps"] + counts["commands"])
    PROGRESS.unlink(missing_ok=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
