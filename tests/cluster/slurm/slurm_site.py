"""A cluster as corral-slurm(7) has a site set it up, and what the tests ask of it."""

import json
import shlex
import time

from cluster.slurm import stepd_race
from testbed.slurm import set_plugin, start_slurm

STARTED = "3a91d6e0b7c54f82a8e5f0c4d1b72a69"
WATTS, CORES, INTERVAL = 400, 2, 1
PATIENCE = 900

METER = f"""
sys=/run/simulated-sys
mkdir -p $sys/class/hwmon/hwmon0/device /etc/corral/corral.conf.d
echo power_meter >$sys/class/hwmon/hwmon0/device/name
echo {WATTS}000000 >$sys/class/hwmon/hwmon0/device/power1_average
for cpu in $(seq {CORES}); do
    mkdir -p $sys/devices/system/cpu/cpu$cpu/topology
    echo $cpu >$sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list
done
printf '[Energy]\\nIntervalSec={INTERVAL}\\nSysfsRoot=%s\\n' $sys \\
    >/etc/corral/corral.conf.d/meter.conf
systemctl restart corral-energyd
systemctl start corrald
"""


def eventually(look, patience=PATIENCE):
    """For slurmctld and slurmdbd, which tell nobody when something has changed."""
    deadline = time.monotonic() + patience
    while True:
        began = time.monotonic()
        if found := look():
            return found
        assert began < deadline, "it did not happen"
        time.sleep(max(0.5, 3 * (time.monotonic() - began)))  # Looking slows a slow machine.


class Site:
    def __init__(self, nodes, contain, cgroups=False, settings=()):
        """The first of the machines also has slurmctld and slurmdbd."""
        self.nodes, self.contain, self.cgroups = nodes, contain, cgroups
        self.head = nodes[0]
        self.names = [node.sh("uname -n").strip() for node in nodes]
        for node in nodes:
            node.sh(METER + "systemctl start corral-slurm-summary.socket", timeout=PATIENCE)
        if cgroups:
            size = [f"NodeName={','.join(self.names)} CPUs=12 RealMemory=80000 State=IDLE"]
            has_size = any(line.startswith("NodeName=") for line in settings)
            settings = [*settings, "SelectTypeParameters=CR_CPU_Memory", "DefMemPerCPU=256",
                        # Or slurmctld takes a job that is slow to start for one on a failed node.
                        f"BatchStartTimeout={PATIENCE}", f"SlurmdTimeout={PATIENCE}",
                        *size * (not has_size)]
        pace = 10 if cgroups else 1
        start_slurm(self.head, nodes[1:], plugin=True, cgroups=cgroups, accounting=True, settings=[
            "AcctGatherEnergyType=acct_gather_energy/corral", f"AcctGatherNodeFreq={pace}",
            f"JobAcctGatherType=jobacct_gather/{'cgroup' if cgroups else 'linux'}",
            # A requeued job waits for its credential to expire.
            f"AuthInfo=cred_expire={60 if cgroups else 10}",
            f"SchedulerParameters=sched_interval={pace},bf_interval={pace},batch_sched_delay=0",
            *["PrologFlags=Contain"] * contain, *settings])
        for node in nodes:
            set_plugin(node, True, "timeout=100")

    def alice(self, script):
        return self.head.sh(script, user="alice", timeout=PATIENCE).strip()

    def configure(self, *lines):
        """For corral, on every node."""
        for node in self.nodes:
            node.sh(f"printf '%s\\n' {shlex.join(lines)} >/etc/corral/corral.conf.d/test.conf; "
                    "systemctl reload corrald", timeout=PATIENCE)

    def summary(self, job, *flags):
        """The report for a machine without corrald, once every run has its summary."""
        eventually(lambda: all(line.startswith("corral1 ") for line in self.alice(
            f"sacct -XDnP -j {job} -o SystemComment,JobID").splitlines() or [""]))
        result = self.head.run(["env", "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent", "corral",
                                "report", *flags, f"slurm:{job}"], user="alice", timeout=PATIENCE)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def sbatch(self, script, options=""):
        return self.alice(
            f"sbatch --parsable -o /dev/null {options} --wrap {shlex.quote(script)}").split(";")[0]

    def await_start(self, job, step, node=None):
        """Of a step on that node, or else on the first."""
        (node or self.head).sh(
            f"grep -q . <(journalctl -q -f -n all CORRAL_SLURM_JOB_ID={job} "
            f"CORRAL_SLURM_STEP_ID={step} MESSAGE_ID={STARTED})", timeout=PATIENCE)

    def await_quiet(self, patience=PATIENCE):
        """Until Slurm has no job, and every node has filed its records."""
        def quiet():
            jobs, _, drained = self.alice("squeue -h -o %i; echo =; sinfo -hRN -o '%N %E'") \
                .partition("=")
            for line in drained.strip().splitlines():
                stepd_race.resume_or_fail(self, *line.split(maxsplit=1))
            return not jobs

        eventually(quiet, patience)
        for node in self.nodes:
            for view in json.loads(node.sh("corral list --json")):
                node.run(["corral", "wait", view["id"]], timeout=PATIENCE)

    def sacct(self, columns, options=""):
        """Each row by its id, once slurmdbd has all that slurmctld knows."""
        def settled():
            known = set(self.alice("squeue -h -t all -o %A").split())
            states = dict(row.split("|") for row in
                          self.alice("sacct -anP -S now-1days -o JobIDRaw,State").splitlines())
            return known <= set(states) and \
                not {"RUNNING", "PENDING", "SUSPENDED", "REQUEUED"} & set(states.values())

        eventually(settled)
        rows = self.alice(f"sacct -anP -S now-1days {options} -o JobID,{columns}").splitlines()
        return [row.split("|") for row in rows]

    def records(self, *jobs):
        """What the nodes have together, as the jobs' owner asks for it."""
        ids = " ".join(f"slurm:{job}" for job in jobs)
        return json.loads(self.alice(f"corral acct --json -w {','.join(self.names)} {ids}"))

    def record(self, label):
        return next(each for each in self.records(label) if each["id"] == f"slurm:{label}")

    def node_records(self):
        return [record for node in self.nodes
                for record in json.loads(node.sh("corral acct -a -S now-1days --json"))]

    def assert_healthy(self):
        assert not {"drain", "drng", "down"} & set(self.alice("sinfo -h -N -o %t").split())
        for node in self.nodes:
            assert node.run(["pgrep", "-a", "-x", "-u", "alice", "sleep|stubborn"]).stdout == ""
