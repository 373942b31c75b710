"""One node that answers to Slurm's commands: corral, or real Slurm if CORRAL_TEST_PEER=slurm.

Both sides have two CPUs, two stand-in GPUs and the partition `main`, and ids of four digits.
A job that is to run takes both GPUs or none: a container cannot close a device to a job, so corral
fails one that has only some.
"""

import json
import os
import stat
from pathlib import Path

import pytest

from testbed.here import Here
from testbed.slurm import CORRALS_COMMANDS, start_slurm

from . import node
from .users import root

SIDE = os.environ.get("CORRAL_TEST_PEER", "corral")
assert SIDE in ("corral", "slurm"), "CORRAL_TEST_PEER is slurm, or not set"

COMMANDS = Path(CORRALS_COMMANDS)
NAMES = ("sbatch srun salloc squeue sacct scancel scontrol sinfo sstat sbcast sattach seff "
         "sacctmgr sshare").split()
FIRST_ID = 1001
GPU_MINORS = {"nvidia0": 0, "nvidia1": 1, "nvidiactl": 255}
SLURM_SETTINGS = (
    "ClusterName=corral", f"FirstJobId={FIRST_ID}",
    "NodeName=testbed Sockets=1 CoresPerSocket=2 RealMemory=16000 Gres=gpu:2 State=IDLE",
    "GresTypes=gpu", "AccountingStorageTRES=gres/gpu", "JobAcctGatherType=jobacct_gather/linux",
    "AccountingStoreFlags=job_comment", "MailProg=/bin/true",
    "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1")

# A requeued job is held back for two minutes. Started in the second in which its last run ended, a
# job of Slurm's would find its credential revoked.
HURRY = """until [[ $(squeue --noheader --jobs="$1" --format=%T) == PENDING ]]; do sleep 0.1; done
           scontrol update "JobId=$1" StartTime=now+{pause}"""


def _start_slurm():
    Path("/etc/slurm/gres.conf").write_text("Name=gpu File=/dev/nvidia[0-1]\n")
    start_slurm(Here(), accounting=True, settings=SLURM_SETTINGS)


def _start_corral():
    # Real Slurm's commands are further down the PATH, and would stand in for any that is missing.
    missing = [name for name in NAMES if not (COMMANDS / name).exists()]
    assert not missing, f"{COMMANDS} lacks {missing}"
    os.environ["PATH"] = f"{COMMANDS}:{os.environ['PATH']}"
    root("systemctl", "stop", "corrald")
    node.STATE.mkdir(exist_ok=True)
    (node.STATE / "next-job").write_text(json.dumps({"boot_id": "", "ceiling": FIRST_ID}))
    others = ",".join(map(str, sorted(os.sched_getaffinity(0))[2:]))
    node.CONFIG.parent.mkdir(parents=True, exist_ok=True)
    node.CONFIG.with_name("two-cpus.conf").write_text(f"[Node]\nReservedCPUs={others}\n")
    root("systemctl", "start", "corrald")


@pytest.fixture(scope="session", autouse=True)
def side():
    """It takes over a fresh container, and does not put it back as it was."""
    root("ip", "address", "replace", "127.0.0.2/8", "dev", "lo")  # The host name's.
    for name, minor in GPU_MINORS.items():
        os.mknod(f"/dev/{name}", stat.S_IFCHR, os.makedev(195, minor))
        # Closed to corrald, as its device policy would have it. It then takes any job for GPUs.
        os.chmod(f"/dev/{name}", 0o066)
    node.script("hurry", HURRY.format(pause=3 if SIDE == "slurm" else 0))
    (_start_slurm if SIDE == "slurm" else _start_corral)()


def _poll(condition):
    """Slurm tells nobody of a change."""
    return node.poll(condition, pause=0.2)


@pytest.fixture(autouse=True)
def _clean_slurm():
    yield
    root("scancel", "--partition=main")
    _poll(lambda: not root("squeue", "--noheader"))
    root("scontrol", "update", "NodeName=testbed", "State=RESUME", status=None)


until, clean_node = (_poll, _clean_slurm) if SIDE == "slurm" else (node.until, node.clean_node)
