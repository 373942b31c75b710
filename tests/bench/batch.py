"""python3 -m bench.batch BUILD [PART...]: sbatch and squeue beside Slurm's and two other queues.

All four run in one container, with a job for each CPU, and take turns. The parts are array and
queue.
"""

import os
import sys

from bench.race import Table, in_a_container, race
from testbed.here import Here
from testbed.slurm import CORRALS_COMMANDS, admit_everyone, start_slurm

CPUS = len(os.sched_getaffinity(0))
OURS, SLURMS = CORRALS_COMMANDS, "/usr/bin"
PUEUE = "/opt/clients/pueue/bin/pueue"
SETTINGS = (f"NodeName=testbed CPUs={CPUS} State=IDLE",
            "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1")
JOBS = 200
WAITING = 5000


def sbatch(side):
    return f"{side}/sbatch --quiet --output=/dev/null"


def to_the_end(table):
    """Slurm's `sbatch --wait` looks only every few seconds, so both sides are asked with squeue."""
    ours, slurm, spooler, pueue = race(
        *(f"{sbatch(side)} --array=1-{JOBS} --wrap true; "
          f"while [[ $({side}/squeue -h) ]]; do sleep 0.1; done" for side in (OURS, SLURMS)),
        f"for _ in {{1..{JOBS}}}; do tsp -n true; done >/dev/null; tsp -w; tsp -C",
        f"for _ in {{1..{JOBS}}}; do {PUEUE} add true; done >/dev/null; "
        f"{PUEUE} wait --quiet; {PUEUE} clean >/dev/null", rounds=3)
    work = f"An array of {JOBS} `true`, to the end"
    table.add(work, ours, "Slurm", slurm, 0.05)
    table.add(work, ours, "task-spooler", spooler, None)
    table.add(work, ours, "pueue", pueue, None)


def long_queue(table, alice):
    for side in (OURS, SLURMS):
        alice(f"{sbatch(side)} --exclusive --wrap 'sleep 1d'; "
              f"seq {WAITING} | xargs -P4 -I. {sbatch(side)} --wrap true")
    ours, theirs = race(*([*sbatch(side).split(), "--wrap", "true"] for side in (OURS, SLURMS)),
                        rounds=40)
    table.add(f"One `sbatch`, with {WAITING:,} waiting", ours, "Slurm's", theirs, 1.25)
    ours, theirs = race(*(f"{side}/squeue >/dev/null" for side in (OURS, SLURMS)), rounds=20)
    table.add(f"`squeue` of {WAITING:,}", ours, "Slurm's", theirs, 1)


def main():
    here, table = Here(), Table()

    def alice(script):
        here.sh(f"export XDG_RUNTIME_DIR=/run/user/2001; {script}", user="alice", timeout=1200)

    admit_everyone(here)
    start_slurm(here, settings=SETTINGS)
    here.sh("loginctl enable-linger alice; systemctl start user@2001")
    alice(f"""systemd-run --user --quiet -p Type=forking {PUEUE}d --daemonize
              systemd-run --user --quiet -p Type=forking tsp -S {CPUS}
              until {PUEUE} parallel {CPUS}; do sleep 0.1; done""")
    parts = {"array": lambda: to_the_end(table), "queue": lambda: long_queue(table, alice)}
    for part in sys.argv[2:] or parts:
        parts[part]()
    print(f"\nTargets missed: {table.missed}")


if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        sys.exit(in_a_container("bench.batch", ["task-spooler", "pueue"]))
    main()
