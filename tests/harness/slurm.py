"""A Slurm of one node inside a testbed, and the tests that hold under each kind of tracking."""

import contextlib
import signal

import pytest

from testbed.here import Here
from testbed.slurm import set_plugin, start_slurm

from . import journal
from .node import Deaths, kill, pids_named, query, read_line, until
from .users import finish, root, start

UNGUARDED = "MESSAGE_ID=5b7e2c94d8a14f63b0e9a6c3f1d7284e"


@contextlib.contextmanager
def running_slurm(cgroups, settings=()):
    root("sh", "-c", "grep -q testbed /etc/hosts || echo 127.0.0.2 testbed >>/etc/hosts")
    start_slurm(Here(), plugin=True, cgroups=cgroups, settings=settings)
    # These tests are of the plugin's work, which a slow testbed must not make it give up on.
    set_plugin(Here(), True, "timeout=100")
    try:
        yield
    finally:
        root("systemctl", "stop", "slurmd", "slurmctld")


def srun(*options, script="exec stubborn", ready=1, **more):
    """Returns once `ready` lines say so. Slurm's job id is the client's `job`."""
    client = start("srun", *options, "bash", "-c",
                   f'[ "$SLURM_PROCID" = 0 ] && echo $SLURM_JOB_ID; {script}', **more)
    (client.job,) = {read_line(client) for _ in range(ready + 1)} - {"ready"}
    return client


def ended(label):
    """The record of a job or step of Slurm's, once it has one."""
    return until(lambda: (found := query("acct", label)[0])["end_usec"] and found)


def stepd_of(task):
    while root("cat", f"/proc/{task}/comm") != "slurmstepd":
        task = int(root("ps", "-o", "ppid=", task))
    return task


def doomed_step(number):
    """Starts a step of 8 processes. Gives its client, them, and a way to kill its slurmstepd."""
    client = srun("-n", "4", ready=4)
    tasks = pids_named("stubborn")
    assert len(tasks) == 8
    stepd = stepd_of(min(tasks))

    def crash():
        death = Deaths([stepd])
        kill(stepd, number)
        death.wait()

    return client, tasks, crash


def clear_up(client):
    client.kill()
    finish(client, None)
    root("scancel", client.job)


class StepdDeath:
    @pytest.mark.parametrize("number, daemon", [(signal.SIGBUS, "up"), (signal.SIGKILL, "up"),
                                                (signal.SIGBUS, "stopped"),
                                                (signal.SIGKILL, "stopped")])
    def test_leaves_no_task(self, number, daemon):
        client, tasks, crash = doomed_step(number)
        deaths = Deaths(tasks)
        if daemon == "stopped":
            root("systemctl", "stop", "corrald")
        crash()
        deaths.wait()
        entry = journal.await_entry(f"CORRAL_SLURM_JOB_ID={client.job}",
                                    "MESSAGE_ID=82f1b6d3e9c04a57a3d5c8e0b4f69127")
        assert f"slurm:{client.job}.0 died; killing the 8 processes" in entry["MESSAGE"]
        assert ended(f"slurm:{client.job}.0")["state"] == "lost"
        assert "corral: the slurmstepd of step" in finish(client, None).stderr

    def test_leaves_every_task_without_the_plugin(self):
        set_plugin(Here(), False)
        try:
            client, tasks, crash = doomed_step(signal.SIGKILL)
        finally:
            set_plugin(Here(), True, "timeout=100")
        crash()
        clear_up(client)
        survivors = pids_named("stubborn")
        deaths = Deaths(survivors)
        for pid in survivors:
            kill(pid)
        deaths.wait()
        assert survivors == tasks
