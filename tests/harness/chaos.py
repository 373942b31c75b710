"""Steps and chains of jobs that are cancelled, killed and requeued, under a daemon that dies."""

import collections
import os
import random
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from .node import (CGROUP, batch, cgroup_of, corral, job_of, keeper_unit, query, read_line, record,
                   status, submit, until)
from .users import finish, root, run, start


def signal_members(cgroup, number):
    """Whatever was there may have ended by now, which is as good."""
    try:
        for pid in (cgroup / "cgroup.procs").read_text().split():
            os.kill(int(pid), number)
    except OSError:
        pass


def stop_scope(step):
    """A systemd that re-executes drops the call. Status 5 is for a unit that has gone."""
    for _ in range(10):
        result = run("systemctl", "stop", cgroup_of(step).name, user="root", status=None)
        if result.returncode in (0, 5):
            break
    return result


ENDINGS = [
    lambda client, step: corral("cancel", step, status=None),
    lambda client, step: corral("signal", "KILL", step, status=None),
    lambda client, step: client.kill(),
    lambda client, step: signal_members(cgroup_of(step) / "keeper", signal.SIGKILL),
    lambda client, step: signal_members(CGROUP / keeper_unit(step), signal.SIGKILL),
    lambda client, step: stop_scope(step),
]


class Chaos:
    def __init__(self, folder, seed, steps_with_restarts, squeezes=False):
        """`squeezes` needs the setting Licenses=key:1."""
        self.squeezes = squeezes
        self.folder = folder
        self.seed = seed
        self.steps_with_restarts = steps_with_restarts
        self.since = datetime.now().isoformat(timespec="seconds")
        self.chains = []
        self.started = []
        self.exit_codes = {}
        self.allocation = job_of(submit("-O", "-J", "chaos", "sleep", "3600", command="alloc"))
        self.restarting = threading.Lock()
        self.squeezing = threading.Lock()
        self.squeezed = []

    def disturb_daemon(self, dice):
        with self.restarting:
            if dice.random() < 0.5:
                run("systemctl", "restart", "corrald", user="root", status=None)
            else:
                signal_members(CGROUP.parent / "system.slice/corrald.service", signal.SIGKILL)

    def one_chain(self, dice):
        """Queues a job or an array, a second after it, and then disturbs the first."""
        note = 'echo $SLURM_JOB_ID ${SLURM_RESTART_COUNT-0} >>runs; stubborn exit'
        requeue = '; [ "$SLURM_RESTART_COUNT" ] || { corral requeue $SLURM_JOB_ID; sleep 60; }'
        array = ["--array=1-3%2"] * (dice.random() < 0.3)
        first = batch("-J", "chain", "--hold", "--requeue", *array, cwd=self.folder,
                      wrap=note + requeue * (dice.random() < 0.4))
        second = batch("-J", "chain", "--dependency", f"afterany:{first}", cwd=self.folder,
                       wrap=note)
        self.chains.append((first, second))
        corral("hold", second)
        corral("release", second)
        corral("release", first, status=None)  # If it is asked twice, the job may have started.
        if dice.random() < 0.3:
            corral(dice.choice(["cancel", "requeue"]), first, status=None)
        elif dice.random() < 0.4:
            for keeper in CGROUP.glob(f"corral-keeper-{first}[.-]*"):
                signal_members(keeper, signal.SIGKILL)

    def one_squeeze(self, dice, need, restarts):
        """A scavenger makes way for a job of the same need, beside a reservation."""
        name = f"chaos{dice.getrandbits(32)}"
        done = self.folder / name
        with self.squeezing:
            scavenger = batch("-J", "squeezed", "--qos", "scavenger", *need,
                              wrap=f"until [ -e {done} ]; do sleep 0.1; done")
            until(lambda: status(scavenger)["state"] != "pending")
            corral("reserve", name, "-u", "bob", "-c", "1", "-t", "1", "--force", user="root",
                   status=None)  # If it is asked twice, it is there already.
            other = batch("-J", "squeezed", *need, user="bob", wrap="true",
                          *["--reservation", name] * (need[0] != "--exclusive"))
            self.squeezed += [scavenger, other]
            if restarts:
                self.disturb_daemon(dice)
            corral("reserve", "--delete", name, user="root", status=None)
            assert record(other)["state"] == "completed"
            done.touch()
            assert record(scavenger)["state"] == "completed"

    def check_squeezes(self):
        """Gives the records. Each run but a job's last was preempted."""
        records = query("acct", "-aX", "--name", "squeezed", "-S", self.since)
        assert sorted(each["id"] for each in records if not each["preempted"]) \
            == sorted(self.squeezed)
        assert query("reserve") == []
        return records

    def check_chains(self):
        records = query("acct", "-X", "--name", "chain", "-S", self.since)
        runs = collections.Counter((each["id"], each["restarts"]) for each in records)
        ran = collections.Counter((job, int(restarts)) for job, restarts in
                                  map(str.split, (self.folder / "runs").read_text().splitlines()))
        assert set(runs.values()) == set(ran.values()) == {1} and set(ran) <= set(runs)
        failed = {each["id"]: each["reason"] for each in records if each["state"] == "failed"}
        assert not failed, "\n".join([str(failed), *(
            root("journalctl", "-o", "short-precise", "--grep", rf"\b{id}\b") for id in failed)])
        last = {each["id"]: each for each in records}
        for first, second in self.chains:
            assert (second, 0) in ran and last[second]["state"] == "completed"
            assert last[first]["state"] in ("completed", "cancelled"), last[first]
            assert last[first]["end_usec"] <= last[second]["start_usec"]
        return records

    def check_steps(self):
        records = query("acct", "--name", "chaos", "-S", self.since)
        counts = collections.Counter(each["id"] for each in records)
        assert len(set(self.started)) == len(self.started)
        assert {counts[id] for step in self.started for id in (step, job_of(step))} == {1}
        assert self.exit_codes == {each["id"]: each["exit_code"] for each in records
                                   if each["id"] in self.exit_codes}
        return records

    def run(self, steps):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.one_step, range(steps)))
        corral("cancel", self.allocation)
        if self.chains:
            corral("wait", *(second for _, second in self.chains))

    def one_step(self, number):
        dice = random.Random(self.seed * 1_000_003 + number)
        if dice.random() < 0.1:
            self.one_chain(dice)
        if number % 40 == 0 and self.squeezes:
            own = random.Random(self.seed + number)
            self.one_squeeze(own, own.choice([["--exclusive"], ["-L", "key"]]),
                             own.random() < 0.3 and number < self.steps_with_restarts)
        joins = dice.random() < 0.4
        options = ["-O", "-J", "chaos", "-n", dice.choice([1, 1, 3]), *["-l"] * dice.randrange(2),
                   *["--jobid", self.allocation] * joins]
        ending = dice.choice(ENDINGS) if dice.random() < 0.5 else None
        if joins and ending is ENDINGS[4]:
            ending = ENDINGS[3]
        code = dice.randrange(4)
        body = "exec stubborn >/dev/null" if ending else f"stubborn exit >/dev/null; exit {code}"
        if dice.random() < 0.02 and number < self.steps_with_restarts:
            self.disturb_daemon(dice)
        if dice.random() < 0.1:  # A client that dies at some point of the launch.
            run("timeout", "-s", "KILL", f"0.0{dice.randrange(1, 40):02}", "corral", "run",
                *options, "stubborn", status=None)
        client = start("corral", "run", *options, "sh", "-c", f"echo $CORRAL_STEP_ID; {body}")
        step = read_line(client).split()[-1]
        self.started.append(step)
        if ending:
            answer = ending(client, step)
            try:
                finish(client, None, timeout=60)
            except subprocess.TimeoutExpired:
                raise AssertionError(
                    f"{step} outlived ending {ENDINGS.index(ending)}, which gave {answer}\n"
                    + root("journalctl", "-o", "short-precise", f"CORRAL_STEP_ID={step}")
                    + corral("status", step, status=None).stdout) from None
        else:
            finish(client, code)
            self.exit_codes[step] = code
