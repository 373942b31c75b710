"""with_submitit.py CASE: runs that function, which prints what submitit tells it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import submitit

executor = submitit.AutoExecutor("logs")
assert executor.cluster == "slurm"
executor.update_parameters(timeout_min=60, slurm_partition="main")


def state(job):
    """The final one. Left alone, submitit asks less and less often."""
    while not job.watcher.is_done(job.job_id, mode="force"):
        time.sleep(0.2)
    return job.state


def await_start():
    Path("ready").read_text()


def stay():
    Path("ready").write_text("")
    time.sleep(600)


def array():
    executor.update_parameters(slurm_array_parallelism=2)
    jobs = executor.map_array(pow, [2, 3, 4], [2, 2, 2])
    print([job.result() for job in jobs], {state(job) for job in jobs})


def two_tasks():
    def place():
        environment = submitit.JobEnvironment()
        return environment.global_rank, environment.num_tasks, environment.hostnames

    executor.update_parameters(tasks_per_node=2)
    print(executor.submit(place).results())


def failure():
    job = executor.submit(divmod, 1, 0)
    print("ZeroDivisionError" in str(job.exception()), state(job))


def cancel():
    job = executor.submit(stay)
    await_start()
    job.cancel()
    print(state(job).split()[0])


class Training(submitit.helpers.Checkpointable):
    epochs = 0

    def __call__(self):
        self.epochs += 1
        if self.epochs == 1:
            stay()
        return self.epochs, os.environ["SLURM_RESTART_COUNT"]


def requeue():
    job = executor.submit(Training())
    await_start()
    job._interrupt()  # submitit's own way to try a preemption.
    subprocess.check_call(["hurry", job.job_id])
    print(job.result(), state(job))


def preemption():
    executor.update_parameters(slurm_qos="scavenger",
                               slurm_additional_parameters={"licenses": "key"})
    job = executor.submit(Training())
    await_start()
    subprocess.check_call(["srun", "--licenses=key", "true"])
    runs = ["sacct", "--duplicates", "-XnP", "--format=State", "--jobs", job.job_id]
    print(job.result(), state(job), subprocess.check_output(runs, text=True).split())


globals()[sys.argv[1]]()
