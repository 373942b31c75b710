"""with_toil.py SECONDS: runs one job with that time limit, and prints where it ran."""

import os
import sys

from toil.common import Toil
from toil.job import Job


def place():
    return os.environ["SLURM_JOB_PARTITION"]


if __name__ == "__main__":
    options = Job.Runner.getDefaultArgumentParser().parse_args([
        f"store-{sys.argv[1]}", "--batchSystem=slurm", f"--slurmTime={sys.argv[1]}",
        "--defaultDisk=10M", "--statePollingWait=1", f"--batchLogsDir={os.getcwd()}"])
    with Toil(options) as workflow:
        print(workflow.start(Job.wrapFn(place, cores=1, memory="500M")))
