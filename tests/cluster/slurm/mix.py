"""A seeded mix of jobs, submitted in bursts."""

import os
import random
import shlex

from cluster.slurm.site_checks import PATIENT, REQUEUE_ONCE, assert_records_agree

SEED = int(os.environ.get("CORRAL_SEED", 16))
BURST = 30


def kinds(site):
    """Options, a script, and how many jobs that makes."""
    everywhere = f"-N{len(site.nodes)}"
    yield "", "true", 1
    yield "", "exit 3", 1
    yield "", "kill -USR2 $$", 1
    yield "--array=1-6", "setsid -f sleep 600; exit $((SLURM_ARRAY_TASK_ID % 2))", 6
    yield everywhere, "srun false; srun stubborn exit", 1
    yield f"{everywhere} -n4", "for n in 0 1 2; do srun --overlap sh -c \"exit $n\" & done; wait", 1
    yield "", "scancel $SLURM_JOB_ID; sleep 600", 1
    yield everywhere, "srun sh -c 'scancel $SLURM_JOB_ID; exec stubborn'", 1
    yield "-t 1", PATIENT, 1
    yield "--requeue", REQUEUE_ONCE, 1
    yield "-o /dev/null/out", "true", 1
    if site.cgroups:
        yield "--mem=64M", "hog 200", 1
        yield "--mem=64M", "srun hog 200; true", 1


def check_a_mix(site, count):
    chance = random.Random(SEED)
    choices = list(kinds(site))
    while count > 0:
        lines, size = [], 0
        while size < min(BURST, count):
            options, script, jobs = chance.choice(choices)
            lines.append(f"sbatch -Q -H -o /dev/null {options} --wrap {shlex.quote(script)}")
            size += jobs
        # Held, and then released at once.
        site.alice("\n".join([*lines, "scontrol release $(squeue -h -t PD -o '%F %r' | "
                              "awk '/Held/ {print $1}' | paste -s -d,)"]))
        count -= size
    site.await_quiet(patience=7200)
    assert_records_agree(site)
