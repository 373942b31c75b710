"""python3 -m bench.queue BUILD: what a long queue costs, beside a short one in the same run.

Two containers take turns. In each, all waiting jobs want the whole node, and one CPU is taken.
"""

import sys
from pathlib import Path

from bench.race import Table
from testbed.container import Container

ROUNDS = 15
TIMER = """
import subprocess, sys, time
times = []
for _ in range(5):
    time.sleep(0.1)
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
    times.append(time.perf_counter() - start)
print(sorted(times)[2])
"""
SUBMIT = ["corral", "submit", "-o", "none", "--wrap", "true"]
WORK = {
    "A submission": [*SUBMIT, "--exclusive"],
    "A submission that starts, to its end": [*SUBMIT, "--wait", "-t", "1"],
    "`corral run true`": ["corral", "run", "-t", "1", "true"],
    "An array of 1,000,000": [*SUBMIT, "--exclusive", "--array", "1-1000000"],
}


def seconds(machine, command):
    result = machine.run(["python3", "-c", TIMER, *command], user="alice")
    assert result.returncode == 0, result.stderr
    return float(result.stdout)


def kibibytes(machine):
    return int(machine.sh("grep RssAnon /proc/$(systemctl show -P MainPID corrald)/status")
               .split()[1])


def tidy(machine):
    machine.sh("corral cancel --me; corral wait --me 2>/dev/null || true", user="alice")


def take_turns(machines, command, between=lambda machine: None):
    times = {machine: [] for machine in machines}
    for turn in range(ROUNDS):
        for machine in machines[::-1 if turn % 2 else 1]:
            times[machine].append(seconds(machine, command))
            between(machine)
    return times.values()


def among_scavengers(build, table):
    with Container(build, "full") as full, Container(build, "idle") as idle:
        # Busy ones would also slow the other container, which shares the CPUs.
        full.sh("for cpu in $(seq $(nproc)); do corral run -d --qos scavenger -o none sleep 1d; "
                "done", user="bob")
        among, alone = take_turns((full, idle), ["corral", "run", "--exclusive", "true"])
        table.add("`corral run --exclusive true`, on a node full of scavengers", among,
                  "An idle node", alone, 2)


def main(build):
    table = Table()
    among_scavengers(build, table)
    with Container(build, "long") as long, Container(build, "short") as short:
        for machine in (long, short):
            machine.sh("corral run -d -o none -t 1d sleep 1d; submitter 100")
        before = kibibytes(long)
        long.sh("submitter 99900", timeout=3600)
        each = (kibibytes(long) - before) * 1024 / 99900
        for work, command in WORK.items():
            many, few = take_turns((long, short), command, tidy)
            table.add(f"{work}, with 100,000 waiting", many, "100 waiting", few, 1.5)
        table.add("The daemon's memory for each waiting job", [each], "1 KiB", [1024], 1, "B")
        print(f"\nTargets missed: {table.missed}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
