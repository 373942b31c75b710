"""python3 -m bench.mpi BUILD: MPI start-up to exit, under corral and under each library's mpirun.

Needs an optimised build. The sides take turns, and a ratio is the median over those pairs, with
its quartiles. Exits 1 if corral is the slower.
"""

import argparse
import statistics
import sys
from pathlib import Path

from testbed.container import Container

MPIRUN = {"openmpi": "mpirun.openmpi --oversubscribe", "mpich": "mpirun.mpich"}


def race(machine: Container, sides: list[str], rounds: int, lines: int,
         pattern: str) -> list[list[float]]:
    """Each side's seconds. Every run must print that many lines that match the pattern."""
    turns = [side for turn in range(rounds + 1)
             for side in (range(len(sides)) if turn % 2 else reversed(range(len(sides))))]
    script = "\n".join(
        f"""start=$EPOCHREALTIME; {sides[side]} >/dev/shm/out </dev/null
            echo $start $EPOCHREALTIME; [ "$(grep -c '{pattern}' /dev/shm/out)" = {lines} ]"""
        for side in turns)
    machine.root.joinpath("tmp/race").write_text(script)
    stamps = machine.sh(". /tmp/race", user="alice", timeout=3600).splitlines()
    times: list[list[float]] = [[] for _ in sides]
    for side, line in zip(turns, stamps, strict=True):
        start, end = line.split()
        times[side].append(float(end) - float(start))
    return [each[1:] for each in times]  # The first turn warms the caches.


def report(title: str, ours: list[float], peer: str, theirs: list[float]) -> float:
    low, ratio, high = statistics.quantiles([a / b for a, b in zip(ours, theirs)], n=4)
    print(f"{title}: {1000 * statistics.median(ours):.1f} ms, "
          f"{peer} {1000 * statistics.median(theirs):.1f} ms, "
          f"ratio {ratio:.2f} ({low:.2f} to {high:.2f})", flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.mpi", description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--ranks", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=40)
    arguments = parser.parse_args()
    ranks, rounds = arguments.ranks, arguments.rounds

    missed = False
    with Container(arguments.build) as machine:
        machine.sh("systemctl start corrald polkit")
        for library, mpirun in MPIRUN.items():
            probe = f"/usr/local/bin/probe-{library}"
            machine.sh(f"mpicc.{library} -O2 -o {probe} /opt/corral/tests/system/mpi/probe.c")
            ours, theirs = race(
                machine, [f"corral run -O -n {ranks} {probe}", f"{mpirun} -n {ranks} {probe}"],
                rounds, ranks, f"of {ranks}: sum {ranks * (ranks + 1) // 2}$")
            missed |= report(f"{library}, {ranks} ranks", ours, "mpirun", theirs) > 1

        ready, without = race(
            machine, [f"corral run -O -n 64 --mpi={mode} echo plain" for mode in ("auto", "none")],
            rounds, 64, "^plain$")
        report("64 tasks without MPI", ready, "--mpi=none", without)
    print(f"Target, no slower than mpirun: {'MISSED' if missed else 'met'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
