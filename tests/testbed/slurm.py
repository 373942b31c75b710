"""Starts a real Slurm in testbeds."""

import shlex
from collections.abc import Sequence

from .machine import Machine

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
                "JobAcctGatherType=jobacct_gather/cgroup\n", "CgroupPlugin=cgroup/v2")


def set_plugin(node: Machine, enabled: bool, options: str = "") -> None:
    """Each step reads the file anew."""
    line = f"optional $(echo /usr/lib/*/corral/spank-corral.so) {options}" if enabled else ""
    node.sh(f"echo {line} >/etc/slurm/plugstack.conf")


def start_slurm(machine: Machine, others: Sequence[Machine] = (), plugin: bool = False,
                cgroups: bool = False) -> None:
    """The machine is the controller and a node. Returns once a step has run on every node.

    Each node claims 80 CPUs, so that steps never wait for each other.
    """
    nodes = [machine, *others]
    names = [node.sh("uname -n").strip() for node in nodes]
    tracking, cgroup_plugin = WITH_CGROUPS if cgroups else WITHOUT_CGROUPS
    configuration = CONFIGURATION.format(controller=names[0], nodes=",".join(names)) + tracking
    for node in nodes:
        # Slurm resolves no name on a machine whose only address is 127.0.0.1. The munge key is
        # part of the root file system, so all nodes have the same.
        node.sh(f"""ip address replace 127.0.0.2/8 dev lo
                    printf %s {shlex.quote(configuration)} >/etc/slurm/slurm.conf
                    echo {cgroup_plugin} >/etc/slurm/cgroup.conf
                    systemctl start munge""")
        set_plugin(node, plugin)
    machine.sh("systemctl start slurmctld; sinfo")
    for node in nodes:
        # Its unit counts as started before it listens; it describes the node only afterwards.
        node.sh("systemctl start slurmd; grep -q 'Uptime=' <(journalctl -f -n all -u slurmd)",
                timeout=120)
    machine.sh(f"srun --nodes={len(nodes)} true")
