"""Starts a real Slurm in testbeds."""

import shlex
from collections.abc import Sequence

from .machine import Machine

CORRALS_COMMANDS = "/usr/libexec/corral/slurm"
CONFIGURATION = """
ClusterName=testbed
SlurmctldHost={controller}
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
KillWait=2
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={nodes} CPUs=80 State=IDLE
PartitionName=main Nodes=ALL Default=YES State=UP
"""

# All that works in a container. slurmd then uses no cgroup, but its autodetection is fatal on a
# hybrid layout.
WITHOUT_CGROUPS = ("ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\n"
                   "JobAcctGatherType=jobacct_gather/none\n", "CgroupPlugin=cgroup/v1")
WITH_CGROUPS = ("ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup\nMessageTimeout=100\n"
                "JobAcctGatherType=jobacct_gather/cgroup\n",
                "CgroupPlugin=cgroup/v2 ConstrainRAMSpace=yes")

DATABASE = """
DbdHost={controller}
SlurmUser=slurm
PidFile=/run/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageUser=slurm
StoragePass=testbed
"""


def _start_accounting(machine: Machine, name: str) -> None:
    # slurmdbd's unit, too, counts as started before it listens.
    machine.sh(f"""systemctl start mariadb
        mariadb -e "create database if not exists slurm_acct_db;
                    grant all on slurm_acct_db.* to slurm@localhost identified by 'testbed'"
        install -o slurm -m 600 <(printf %s {shlex.quote(DATABASE.format(controller=name))}) \\
            /etc/slurm/slurmdbd.conf
        systemctl start slurmdbd
        grep -q 'version .* started' <(journalctl -f -n all -u slurmdbd)""", timeout=600)


def set_plugin(node: Machine, enabled: bool, options: str = "") -> None:
    """Each step reads the file anew."""
    line = f"optional $(echo /usr/lib/*/corral/spank-corral.so) {options}" if enabled else ""
    node.sh(f"echo {line} >/etc/slurm/plugstack.conf")


def admit_everyone(node: Machine) -> None:
    """On a node that runs slurmd, corral's own rule admits only administrators."""
    rule = 'polkit.addRule(function (a) { if (a.id == "org.corral.run") return "yes"; });'
    node.sh(f"echo {shlex.quote(rule)} >/etc/polkit-1/rules.d/10-everyone.rules")


def start_slurm(machine: Machine, others: Sequence[Machine] = (), plugin: bool = False,
                cgroups: bool = False, accounting: bool = False,
                settings: Sequence[str] = ()) -> None:
    """The machine is the controller and a node. Returns once a step has run on every node.

    Each node claims 80 CPUs, so that steps never wait for each other. `accounting` adds slurmdbd.
    `settings` are lines for slurm.conf, each in place of any that starts with the same key.
    """
    nodes = [machine, *others]
    names = [node.sh("uname -n").strip() for node in nodes]
    tracking, cgroup_plugin = WITH_CGROUPS if cgroups else WITHOUT_CGROUPS
    configuration = CONFIGURATION.format(controller=names[0], nodes=",".join(names)) + tracking
    if accounting:
        configuration += ("AccountingStorageType=accounting_storage/slurmdbd\n"
                          f"AccountingStorageHost={names[0]}\n")
    replaced = {line.partition("=")[0] for line in settings}
    configuration = "\n".join([*(line for line in configuration.splitlines()
                                 if line.partition("=")[0] not in replaced), *settings, ""])
    for node in nodes:
        # Slurm resolves no name on a machine whose only address is 127.0.0.1. The munge key is
        # part of the root file system, so all nodes have the same.
        node.sh(f"""ip address replace 127.0.0.2/8 dev lo
                    printf %s {shlex.quote(configuration)} >/etc/slurm/slurm.conf
                    printf '%s\\n' {cgroup_plugin} >/etc/slurm/cgroup.conf
                    systemctl start munge""")
        set_plugin(node, plugin)
    if accounting:
        _start_accounting(machine, names[0])
    machine.sh("systemctl start slurmctld; sinfo")
    for node in nodes:
        # Its unit counts as started before it listens; it describes the node only afterwards.
        node.sh("systemctl start slurmd; grep -q 'Uptime=' <(journalctl -f -n all -u slurmd)",
                timeout=120)
    machine.sh(f"srun --nodes={len(nodes)} true")
