"""Starts a real Slurm in testbeds, with the process tracking that works in a container."""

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
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={nodes} CPUs=64 State=IDLE
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def start_slurm(machine: Machine, others: Sequence[Machine] = ()) -> None:
    """The machine is the controller and a node. Returns once a step has run on every node.

    Each node claims 64 CPUs, so that steps never wait for each other.
    """
    nodes = [machine, *others]
    names = [node.sh("uname -n").strip() for node in nodes]
    configuration = CONFIGURATION.format(controller=names[0], nodes=",".join(names))
    for node in nodes:
        # Slurm resolves no name on a machine whose only address is 127.0.0.1. The munge key is
        # part of the root file system, so all nodes have the same. slurmd uses no cgroup here, but
        # its autodetection is fatal on a hybrid layout.
        node.sh(f"""ip address replace 127.0.0.2/8 dev lo
                    printf %s {shlex.quote(configuration)} >/etc/slurm/slurm.conf
                    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
                    systemctl start munge""")
    machine.sh("systemctl start slurmctld; sinfo")
    for node in nodes:
        # Its unit counts as started before it listens; it describes the node only afterwards.
        node.sh("systemctl start slurmd; grep -q 'Uptime=' <(journalctl -f -n all -u slurmd)",
                timeout=30)
    machine.sh(f"srun --nodes={len(nodes)} true")
