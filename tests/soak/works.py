"""The kinds of work in a round. Each checks its output byte for byte, and then its records."""

import collections
import os
import random
import re

from harness.chaos import Chaos
from harness.node import corral, job_of, query, submit
from harness.sides import COMMANDS
from harness.slurm import UNGUARDED, ended
from harness.users import root, run

BURST = 910
WIDE_JOBS = 20
CHAOS = 40
ELEMENTS = 16
SLURM_JOBS = 8
SWEEP = 9000
LONG = 1200


def states(*ids):
    """How often each id stands in the history with each state.

    A client asks again if the daemon dies during its call. Its first try then never starts.
    """
    table = corral("acct", "-nP", "-o", "JobID,State,start_usec", *ids, timeout=LONG).stdout
    rows = (row.split("|") for row in table.splitlines())
    return collections.Counter((id, state) for id, state, start in rows
                               if start or state != "cancelled")


def same(found, expected):
    got, wanted = collections.Counter(found), collections.Counter(expected)
    assert got == wanted, f"missing {list(wanted - got)[:5]}, extra {list(got - wanted)[:5]}"


def same_lines(text, expected):
    same(text.splitlines(True), expected)


def burst(this):
    """Steps of one job, eight at a time, that append to one file."""
    job = job_of(submit("-O", "sleep", "1d", command="alloc"))
    output = this.folder / "burst"
    run("sh", "-c", f"seq {BURST} | xargs -P8 -I. corral run --jobid {job} "
                    f"sh -c 'echo $0 $CORRAL_STEP_ID' . >>{output}", timeout=LONG)
    text = output.read_text()
    steps = [line.split()[-1] for line in sorted(text.splitlines(),
                                                 key=lambda line: int(line.split()[0]))]
    same_lines(text, (f"{n} {step}\n" for n, step in enumerate(steps, 1)))
    corral("cancel", job, status=None)  # If it is asked twice, the job may have ended.
    corral("wait", job, status=None)
    assert len(steps) == BURST
    same(states(job),
         [(job, "cancelled"), (f"{job}.0", "cancelled"), *((step, "completed") for step in steps)])
    return {"steps": BURST + 1}


def wide(this):
    """New jobs of many tasks, whose lines go through the relay."""
    dice = random.Random(this.number)
    for _ in range(WIDE_JOBS):
        tasks, lines = dice.choice([2, 8, 64]), dice.choice([1, 1000])
        text = corral("run", "-O", "-n", tasks, "sh", "-c",
                      f'seq -f "$CORRAL_STEP_ID $CORRAL_PROCID %g" {lines}').stdout
        step = text.split()[0]
        same_lines(text, (f"{step} {rank} {n + 1}\n"
                          for rank in range(tasks) for n in range(lines)))
        corral("wait", job_of(step))
        same(states(job_of(step)), [(job_of(step), "completed"), (step, "completed")])
    return {"steps": WIDE_JOBS}


def sweep(this):
    lines = [f"{this.number} {n} {'x' * (n % 300)}.\n" for n in range(SWEEP)]
    (this.folder / "commands").write_text("".join(f'echo "{line[:-1]}"\n' for line in lines))
    step = corral("map", "-d", "-O", "-j4", "-o", "sweep", "-e", "remarks", "commands",
                  cwd=this.folder).stdout.strip()
    corral("wait", job_of(step), timeout=LONG)
    same_lines((this.folder / "sweep").read_text(), lines)
    ids = [job_of(step), step, *(f"{step}_{n}" for n in range(SWEEP))]
    same(states(job_of(step)), ((id, "completed") for id in ids))
    return {"steps": 1, "commands": SWEEP}


def slurms_commands(this):
    """An array whose elements each call srun, and a job that waits for it, on corral's queue."""
    def call(name, *arguments):
        return run(COMMANDS / name, *arguments, cwd=this.folder, timeout=LONG,
                   env={"PATH": f"{COMMANDS}:{os.environ['PATH']}"}).stdout

    array = call("sbatch", "--parsable", f"--array=1-{ELEMENTS}", "-o", "element-%a",
                 "--wrap", "srun echo element $SLURM_ARRAY_TASK_ID").strip()
    call("sbatch", "--wait", f"--dependency=afterok:{array}", "-o", "elements",
         "--wrap", "cat element-*")
    indices = range(1, ELEMENTS + 1)
    same_lines((this.folder / "elements").read_text(), (f"element {n}\n" for n in indices))
    rows = call("sacct", "-nP", "-o", "JobID,State", "-j", array)
    rows = re.sub(r"\.\d+\|", ".N|", re.sub(r".*\.\d+\|CANCELLED.*\n", "", rows))  # First tries.
    same_lines(rows, (f"{array}_{n}{part}|COMPLETED\n"
                      for n in indices for part in ("", ".batch", ".N")))
    return {"steps": 2 * ELEMENTS + 1}


def under_slurm(this):
    """Steps of real Slurm's, which the plugin guards."""
    for index in range(SLURM_JOBS):
        if this.stormy and index == SLURM_JOBS // 2:
            root("sh", "-c", "kill -HUP $(cat /run/slurmd.pid)")
        text = run("srun", "-n4", "sh", "-c", "echo $SLURM_JOB_ID $SLURM_PROCID").stdout
        this.slurm_jobs.append(text.split()[0])
        same_lines(text, (f"{this.slurm_jobs[-1]} {rank}\n" for rank in range(4)))
    return {"steps of Slurm's": SLURM_JOBS}


def check_under_slurm(this):
    """Slurm does not wait for a daemon that is down. The journal then names the step."""
    for job in this.slurm_jobs:
        if this.stormy and root("journalctl", "--quiet", UNGUARDED, f"CORRAL_SLURM_JOB_ID={job}"):
            continue
        assert ended(f"slurm:{job}")["state"] == "completed"
        assert [each["state"] for each in query("acct", f"slurm:{job}")] == ["completed"] * 2


def kills(this):
    this.chaos = Chaos(this.folder, this.number, CHAOS if this.stormy else 0)
    this.chaos.run(CHAOS)
    return {"steps": CHAOS + 1}


def check_kills(this):
    this.chaos.check_steps()
    if this.chaos.chains:
        this.chaos.check_chains()


WORKS = (burst, wide, sweep, slurms_commands, under_slurm, kills)
LATER_CHECKS = (check_under_slurm, check_kills)
