"""python3 -m bench.energy BUILD: the energy service's CPU time and memory with 100 jobs running.

It reads five simulated meters at the default interval. Its peer is systemd-cgtop, which reads the
same cgroups at the same interval in the same run. Needs an optimised build, and exits 1 if the
service uses 0.1% of a core or more.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from testbed.container import Container

JOBS = 100
MOST_PERCENT = 0.1
SERVICE, PEER = "corral-energyd.service", "cgtop.service"

METERS = """
import subprocess
from system.energy.simulated import Node, steady
node = Node()
node.configure("IntervalSec=")
node.cray(steady(500))
for package in range(2):
    node.rapl(f"intel-rapl:{package}", f"package-{package}", steady(150))
    node.rapl(f"intel-rapl:{package}:0", "dram", steady(20))
subprocess.run(["systemd-notify", "--ready"])
"""


def start_meters(node: Container) -> None:
    service = ["systemd-run", "--service-type=notify", "--property=NotifyAccess=all",
               "--working-directory=/opt/corral/tests", "python3", "-c", METERS]
    node.run(service).check_returncode()
    node.sh(f"systemctl start {SERVICE}")


def start_jobs(node: Container) -> None:
    node.sh(f"for _ in $(seq {JOBS}); do "
            "corral run --detach --overcommit --output=/dev/null sleep infinity; done",
            user="alice", timeout=600)


def await_report(node: Container) -> dict:
    """The report of the second round from now, by which a counter has a source."""
    return json.loads(node.sh("sed -n '3{p;q}' <(corral energy --watch --json); kill $! || true"))


def cpu_seconds(node: Container, unit: str) -> float:
    stat = node.root / "sys/fs/cgroup/system.slice" / unit / "cpu.stat"
    return int(stat.read_text().split()[1]) / 1e6


def private_mebibytes(node: Container, unit: str) -> float:
    status = node.sh(f"grep RssAnon /proc/$(systemctl show -P MainPID {unit})/status")
    return int(status.split()[1]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.energy", description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()

    with Container(arguments.build) as node:
        start_meters(node)
        start_jobs(node)
        node.sh(f"systemd-run --unit={PEER} --property=StandardOutput=null "
                "systemd-cgtop --batch --iterations=0 --delay=5s corral.slice")
        report = await_report(node)
        assert report["interval_usec"] == 5 * 10**6, "the peer's interval is not the default"
        assert sum(job["energy_joules"] is not None for job in report["accounts"]) == 2 * JOBS

        before = {unit: cpu_seconds(node, unit) for unit in (SERVICE, PEER)}
        time.sleep(arguments.seconds)
        percent = {unit: (cpu_seconds(node, unit) - used) / arguments.seconds * 100
                   for unit, used in before.items()}
        for unit in percent:
            print(f"{unit:24} {percent[unit]:.3f}% of a core, "
                  f"{private_mebibytes(node, unit):.1f} MiB of private memory")
    print(f"CPU time against the peer: {percent[SERVICE] / percent[PEER]:.2f}")
    return int(percent[SERVICE] >= MOST_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
