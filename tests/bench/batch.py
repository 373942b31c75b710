"""python3 -m bench.batch BUILD [PART...]: Slurm's commands beside Slurm, and two other queues.

All run in one container, with a job for each CPU, and take turns. The parts are array, queue and
history. Each has a container of its own.
"""

import os
import sys

from bench.race import Released, Table, in_a_container, on_both, race
from testbed.here import Here
from testbed.slurm import CORRALS_COMMANDS, admit_everyone, start_slurm

CPUS = len(os.sched_getaffinity(0))
OURS, SLURMS = CORRALS_COMMANDS, "/usr/bin"
PUEUE = "/opt/clients/pueue/bin/pueue"
NO_DELAYS = "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1"
SETTINGS = (f"NodeName=testbed CPUs={CPUS} State=IDLE", NO_DELAYS)
JOBS = 200
MANY = 5000
PEAK_MIB = ("import resource, subprocess, sys; "
            "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)")


def sbatch(side):
    return f"{side}/sbatch --quiet --output=/dev/null"


def until_empty(side):
    """Slurm's `sbatch --wait` looks only every few seconds, so both sides are asked with squeue."""
    return f"while [[ $({side}/squeue -h) ]]; do sleep 0.1; done"


def beside_slurm(table, work, command, most, rounds, others=()):
    """`command` gives a side's. Each of `others` is a name and a command."""
    ours, released, slurm, *rest = race(command(OURS), Released(command(OURS)), command(SLURMS),
                                        *(each for _, each in others), rounds=rounds)
    table.add(work, ours, "Slurm", slurm, most, released=released)
    for (name, _), times in zip(others, rest):
        table.add("", ours, name, times, None)


def alice(script):
    return Here().sh(f"export XDG_RUNTIME_DIR=/run/user/2001; {script}", user="alice", timeout=1800)


def array(table):
    start_slurm(Here(), settings=SETTINGS)
    Here().sh("loginctl enable-linger alice; systemctl start user@2001")
    alice(f"""systemd-run --user --quiet -p Type=forking {PUEUE}d --daemonize
              systemd-run --user --quiet -p Type=forking tsp -S {CPUS}
              until {PUEUE} parallel {CPUS}; do sleep 0.1; done""")
    beside_slurm(
        table, f"An array of {JOBS} `true`, to the end",
        lambda side: f"{sbatch(side)} --array=1-{JOBS} --wrap true; {until_empty(side)}", 0.04, 3,
        [("task-spooler",
          f"for _ in {{1..{JOBS}}}; do tsp -n true; done >/dev/null; tsp -w; tsp -C"),
         ("pueue", f"for _ in {{1..{JOBS}}}; do {PUEUE} add true; done >/dev/null; "
                   f"{PUEUE} wait --quiet; {PUEUE} clean >/dev/null")])


def queue(table):
    def fill(side):
        return (f"{sbatch(side)} --exclusive --wrap 'sleep 1d'; "
                f"seq {MANY} | xargs -P4 -I. {sbatch(side)} --wrap true")

    start_slurm(Here(), settings=SETTINGS)
    on_both(fill(OURS))
    alice(fill(SLURMS))
    beside_slurm(table, f"`squeue` of {MANY:,}", lambda side: f"{side}/squeue >/dev/null", 0.8, 20)
    beside_slurm(table, f"One `sbatch`, with {MANY:,} waiting",
                 lambda side: [*sbatch(side).split(), "--wrap", "true"], 1, 40)
    peak = alice(f"{sbatch(OURS)} --array=1-1000000 --wrap true; "
                 f"python3 -c '{PEAK_MIB}' {OURS}/squeue -r")
    table.add("Peak memory of `squeue -r` of 1,000,000", [float(peak)], "100 MB", [1e8 / 2**20], 1,
              "MiB")


def history(table):
    """Each job has run, and so has a row for its script too. Slurm runs 80 at once for that."""
    def fill(side):
        return (f"for _ in {{1..{MANY // 1000}}}; do "
                f"{sbatch(side)} --array=1-1000 --wrap true; done\n"
                f"until (($({side}/sacct -n | grep -c COMPLETED) == {2 * MANY})); "
                "do sleep 10; done")

    start_slurm(Here(), accounting=True, settings=[NO_DELAYS])
    on_both(fill(OURS))
    alice(fill(SLURMS))
    beside_slurm(table, f"`sacct` of {MANY:,}", lambda side: f"{side}/sacct >/dev/null", 1, 15)


PARTS = {"array": array, "queue": queue, "history": history}

if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        sys.exit(max(in_a_container("bench.batch", ["task-spooler", "pueue"], [part], True)
                     for part in sys.argv[2:] or PARTS))
    admit_everyone(Here())
    figures = Table()
    PARTS[sys.argv[2]](figures)
    print(f"\nTargets missed: {figures.missed}")
