"""python3 -m bench.launch BUILD [PART...]: corral beside srun, systemd-run and xargs.

All sides run in one container, as an ordinary user, taking turns. The parts are latency,
throughput, sweep, keeper, plugin and load.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

from bench.race import Released, Table, in_a_container, on_both, race
from cluster.slurm.slurm_site import METER
from testbed.here import Here
from testbed.slurm import admit_everyone, set_plugin, start_slurm

SCOPE = ["systemd-run", "--user", "--quiet", "--scope", "true"]
SLURM_CONF = Path("/etc/slurm/slurm.conf")


class Bench:
    def __init__(self):
        self.here = Here()
        admit_everyone(self.here)
        start_slurm(self.here)
        self.here.sh("loginctl enable-linger alice; systemctl start user@2001")
        self.here.sh("systemd-run -q -p Type=notify floor-server")
        on_both("corral alloc -d -O -o none sleep 1d | grep -qx 1.0")
        slurm_job = re.search(r"\d+", self.alice("salloc --no-shell -n 64 2>&1"))[0]
        self.step = ["corral", "run", "--jobid=1"]
        self.srun = ["srun", f"--jobid={slurm_job}"]
        self.table = Table()

    def alice(self, script):
        return self.here.sh(script, user="alice", timeout=1200).strip()

    def compare(self, work, ours, peer, theirs, most, floor, others, rounds):
        """`others` are further peers by name, with no target."""
        floors = [floor] if floor else []
        ours, released, theirs, *rest = race(ours, Released(ours), theirs, *others.values(),
                                             *floors, rounds=rounds)
        self.table.add(work, ours, peer, theirs, most, floor=floor and rest[-1], released=released)
        for name, times in zip(others, rest):
            self.table.add("", ours, name, times, None)

    def latency(self):
        self.compare("`true` as a step", [*self.step, "true"], "srun", [*self.srun, "-n1", "true"],
                     0.18, ["floor-client", "1", "1", "true"], {}, 60)
        self.compare("64 tasks of `true`", [*self.step, "-n64", "true"], "srun",
                     [*self.srun, "-n64", "true"], 0.2, ["floor-client", "64", "64", "true"],
                     {"a shell loop": "for _ in {1..64}; do /bin/true & done; wait"}, 30)
        self.compare("`true` as a new job", ["corral", "run", "true"], "srun", ["srun", "true"],
                     0.25, None, {"`systemd-run --scope`": SCOPE}, 60)

    def throughput(self):
        def burst(*launcher):
            return f"seq 200 | xargs -P4 -I. {' '.join(launcher)} true"

        self.compare("200 steps, 4 at a time", burst(*self.step), "srun",
                     burst(*self.srun, "-n1", "--exact"), 0.3, burst("floor-client 1 1"),
                     {"`systemd-run --scope`": burst(*SCOPE[:-1])}, 11)

    def sweep(self):
        on_both("for n in 10000 100000; do { yes true || :; } | head -n $n >$n; done")
        ours = "corral map -O -j4 10000 2>/dev/null"
        self.compare("`map` of 10,000 `true`, 4 at a time", ours,
                     "`xargs -P`", "xargs -P4 -d '\\n' -n1 sh -c <10000", 1.4,
                     "floor-client 10000 4 /bin/sh -c true", {}, 7)
        # Apart, since it is too slow for as many turns.
        times, parallel = race(ours, "parallel -j4 <10000", rounds=1)
        self.table.add("", times, "GNU parallel", parallel, None)
        large, small = (self.sweep_memory(count) for count in (100_000, 10_000))
        self.table.add("Peak memory of `map` at 100,000", [large], "itself at 10,000", [small], 1.1,
                       "MiB")

    def sweep_memory(self, count):
        """Of the keepers, the feeder and the client, as the last command sees it."""
        last = ('for p in $PPID $(ps -o ppid= $PPID) $(pgrep -x -u alice "corral(-sweep)?"); '
                "do grep VmHWM /proc/$p/status; done")
        peaks = self.alice(f"(cat {count}; echo '{last}') | corral map -O -j4 -")
        return sum(int(line.split()[1]) for line in peaks.splitlines()) / 1024

    def keeper(self):
        step = self.alice(f"{' '.join(self.step)} -d -o none sleep 600")
        with subprocess.Popen([*self.srun, "-n1", "sh", "-c", "echo $PPID; exec sleep 600"],
                              user="alice", group="alice", cwd="/", stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as srun:
            stepd = int(srun.stdout.readline())
            keeper = int(self.here.sh(f"cat /sys/fs/cgroup/corral.slice/*/corral-"
                                      f"{step.replace('.', '-')}.scope/keeper/cgroup.procs"))
            time.sleep(0.5)
            before = figure(keeper, "status", "voluntary_ctxt_switches")
            time.sleep(10)
            woken = figure(keeper, "status", "voluntary_ctxt_switches") - before
            ours, theirs = (figure(pid, "smaps_rollup", "Pss") / 1024 for pid in (keeper, stepd))
            self.table.add("Step keeper's PSS", [ours], "slurmstepd", [theirs], 1 / 2, "MiB")
            self.table.add("Step keeper's threads", [figure(keeper, "status", "Threads")],
                           "slurmstepd", [figure(stepd, "status", "Threads")], None, "")
            self.table.add("Its wake-ups in 10 s", [woken], "its samples", [10], 1, "")
            srun.terminate()
        self.alice(f"corral cancel {step}")

    def plugin(self):
        """Slurm must restart to change its energy plugin, so the sides take turns in blocks."""
        plain = SLURM_CONF.read_text()
        gathering = plain.replace("jobacct_gather/none", "jobacct_gather/linux")
        self.here.sh(METER)
        times = {True: ([], []), False: ([], [])}
        for both in (True, False, False, True) * 4:
            energy = "AcctGatherEnergyType=acct_gather_energy/corral\n" * both
            self.restart_slurm(gathering + energy, both)
            job = re.search(r"\d+", self.alice("salloc --no-shell -n 1 2>&1"))[0]
            sides = race(["srun", f"--jobid={job}", "true"], ["srun", "true"], rounds=8)
            for earlier, block in zip(times[both], sides):
                earlier.extend(block)
            self.alice(f"scancel {job}")
        self.restart_slurm(plain, False)
        for kind, ours, theirs in zip(("a step", "a new job"), times[True], times[False]):
            self.table.add(f"`srun true` as {kind}, with both plugins", ours, "without", theirs,
                           1.2)

    def restart_slurm(self, configuration, plugin):
        SLURM_CONF.write_text(configuration)
        set_plugin(self.here, plugin)
        self.here.sh("systemctl restart slurmctld slurmd; srun true")

    def load(self):
        launch = [*self.step, "true"]
        (idle,) = race(launch, rounds=30)
        fill = f"seq 1000 | xargs -P2 -I. {' '.join(self.step)} -d -o none sleep 1d >/dev/null"
        # One after the other, since a thousand keepers are a load on the other container too.
        race(Released(fill), rounds=1)
        (released,) = race(Released(launch), rounds=30)
        race(Released("corral cancel 1; corral wait 1 2>/dev/null; :"), fill, rounds=1)
        ours, scope = race(launch, SCOPE, rounds=30)
        self.table.add("A step with 1,000 alive", ours, "an idle node", idle, 3, released=released)
        self.table.add("", ours, "`systemd-run --scope`", scope, None)


def figure(pid, file, name):
    return int(re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[1])


if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        sys.exit(in_a_container("bench.launch", ["parallel"], beside_release=True))
    bench = Bench()
    for part in sys.argv[2:] or ["latency", "throughput", "sweep", "keeper", "plugin", "load"]:
        getattr(bench, part)()
    bench.table.chart("srun")
    print(f"\nTargets missed: {bench.table.missed}")
