"""What corral does in Slurm about what it finds, under each kind of process tracking.

Its test class gives a Site of two nodes, made by site_with_gpus(), as the fixture `site`.
"""

import contextlib
import json

import pytest

from cluster.slurm.slurm_site import PATIENCE, Site, eventually

# Its one GPU is lost once /run/gpu-found is gone.
GPU = """
touch /run/gpu-found
PYTHONPATH=/opt/corral/tests python3 -Bc 'import os; from harness import gpus
driver = gpus.nvidia_driver({2: 0}); driver.__enter__()
gpus.make_device("/dev/nvidia0", 195, 0); os._exit(0)'
echo Name=gpu File=/dev/nvidia0 >/etc/slurm/gres.conf
"""
MPI = r"""
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}"""
# A traced process stops on its way out, where not even SIGKILL moves it.
HOLD_AT_EXIT = """
import ctypes, signal, subprocess, sys
SEIZE, TRACEEXIT = 0x4206, 0x40
assert ctypes.CDLL(None).ptrace(SEIZE, int(sys.argv[1]), None, ctypes.c_long(TRACEEXIT)) == 0
subprocess.run(["systemd-notify", "--ready"])
signal.pause()"""


def site_with_gpus(nodes, cgroups=False, settings=()):
    for node in nodes:
        node.sh(GPU, timeout=PATIENCE)
    size = "CPUs=12 RealMemory=80000" if cgroups else "CPUs=80"
    return Site(nodes, contain=False, cgroups=cgroups, settings=[
        "GresTypes=gpu", f"NodeName=n1,n2 {size} Gres=gpu:1 State=IDLE", *settings])


def kill_stepd(node, job, step, signal="BUS"):
    node.sh(f"pid=$(pgrep -f '^slurmstepd: .{job}[.]{step}.$'); kill -{signal} $pid; "
            "tail --pid=$pid -s 0.1 -f /dev/null", timeout=PATIENCE)


def await_text(site, path, text):
    eventually(lambda: text in site.alice(f"cat {path} 2>/dev/null || :"))


def drain_reason(site, name):
    """Empty unless the node is drained."""
    return site.head.sh(f"sinfo -h -n {name} -t drain -o %E").strip()


def answer_slurmctld(site, node, name):
    """A node that has been resumed would get no job until slurmctld's next ping."""
    if "*" in site.head.sh(f"sinfo -h -n {name} -o %t"):
        node.sh("systemctl restart slurmd", timeout=PATIENCE)
        eventually(lambda: "*" not in site.head.sh(f"sinfo -h -n {name} -o %t"))


def slurms_state(site, job):
    return site.alice(f"squeue -h -t all -j {job} -o %T")


def leftovers(site, name):
    return [node.run(["pgrep", "-x", "-u", "alice", name]).stdout for node in site.nodes]


@contextlib.contextmanager
def full_state_disk(node):
    node.sh("""systemctl stop corrald; cp -a /var/lib/corral /var/lib/corral-before
        mount -t tmpfs -o size=32M tmpfs /var/lib/corral
        cp -a /var/lib/corral-before/. /var/lib/corral; rm -r /var/lib/corral-before
        systemctl start corrald; cat /dev/zero >/var/lib/corral/filler || :""", timeout=PATIENCE)
    try:
        yield
    finally:
        node.sh("rm /var/lib/corral/filler; mount -o remount,size=2G /var/lib/corral")


class Acting:
    @pytest.fixture(autouse=True)
    def tidy(self, site):
        yield
        site.head.sh("systemctl start slurmctld; scancel --user=alice", timeout=PATIENCE)
        for node, name in zip(site.nodes, site.names):
            node.sh("rm -f /etc/corral/corral.conf.d/test.conf; systemctl reload corrald; "
                    "corral node undrain", timeout=PATIENCE)
            if drain_reason(site, name):
                site.head.sh(f"scontrol update NodeName={name} State=RESUME")
            answer_slurmctld(site, node, name)

    def test_an_mpi_step_whose_slurmstepd_dies_fails_on_all_nodes(self, site):
        for node in site.nodes:
            node.sh(f"mpicc.openmpi -o /usr/local/bin/ranks -xc - <<'END'{MPI}\nEND",
                    timeout=PATIENCE)
        job = site.sbatch("srun --mpi=pmix ranks", "-N2 -o mpi.log")
        await_text(site, "mpi.log", "ready\nready")
        kill_stepd(site.nodes[1], job, 0)
        eventually(lambda: leftovers(site, "ranks") == ["", ""])
        eventually(lambda: slurms_state(site, job) == "FAILED")
        assert (f"corral: the slurmstepd of step slurm:{job}.0 died on n2, so corral killed the "
                "step's processes there and is cancelling the step on all of its nodes"
                ) in site.alice("cat mpi.log")
        assert "Cause: the slurmstepd of step 0 on n2 died" in site.summary(job)

    def test_a_dead_batch_step_ends_its_job_and_no_other_of_its_array(self, site):
        array = site.sbatch("echo ready; sleep 6000", "-w n1 --array=1-2 -o array-%a.log")
        for index in (1, 2):
            await_text(site, f"array-{index}.log", "ready")
        kill_stepd(site.head, array, "batch")  # The last element has the array's own id.
        eventually(lambda: slurms_state(site, f"{array}_2") == "CANCELLED")
        assert slurms_state(site, f"{array}_1") == "RUNNING"
        assert f"corral: the slurmstepd of step slurm:{array}_2.batch died on n1" \
            in site.alice("cat array-2.log")

    def test_a_task_that_cannot_be_killed_drains_the_node_in_slurm(self, site):
        node = site.nodes[1]
        site.configure("[Node]", "UnkillableTimeoutSec=2")
        node.sh("mkfifo gate pid", user="alice")
        job = site.sbatch("srun sh -c '(setsid sleep 6000 >/dev/null 2>&1 & echo $! >pid); "
                          "read _ <gate'", "-w n2")
        pid = node.sh("cat pid", user="alice", timeout=PATIENCE).strip()
        started = node.run(["systemd-run", "--unit=tracer", "--collect", "-p", "Type=notify", "-p",
                            "NotifyAccess=all", "python3", "-c", HOLD_AT_EXIT, pid],
                           timeout=PATIENCE)
        assert started.returncode == 0, started.stderr
        try:
            node.sh("echo >gate", user="alice")
            eventually(lambda: f"corral: step slurm:{job}.0 cannot be killed: PID {pid}"
                       in drain_reason(site, "n2"))
        finally:
            node.sh("systemctl stop tracer")
        assert drain_reason(site, "n1") == ""

    def test_a_lost_gpu_drains_the_node_and_its_job_is_told(self, site):
        job = site.sbatch("echo ready; sleep 6000", "-w n1 --gpus=1 -o gpu.log")
        await_text(site, "gpu.log", "ready")
        site.head.sh("rm /run/gpu-found; systemctl restart corral-gpus", timeout=PATIENCE)
        try:
            reason = eventually(lambda: drain_reason(site, "n1"))
            assert reason.startswith(f"corral: GPU nvidia0 has failed under slurm:{job}: ")
            await_text(site, "gpu.log", "corral: this job's GPU nvidia0 on n1 has failed")
            assert 'corral_node_fault{kind="gpus"} 1' in site.head.sh("corral metrics")
            assert slurms_state(site, job) == "RUNNING"
            site.head.sh("corral node undrain; corral node reload", timeout=PATIENCE)
            eventually(lambda: drain_reason(site, "n1") == "")
        finally:
            site.head.sh("touch /run/gpu-found; systemctl restart corral-gpus", timeout=PATIENCE)

    def test_orphans_are_killed_with_the_state_disk_full(self, site):
        node = site.nodes[1]
        with full_state_disk(node):
            job = site.sbatch("srun stubborn", "-N2 -o full.log")
            await_text(site, "full.log", "ready\nready")
            kill_stepd(node, job, 0, "KILL")
            eventually(lambda: leftovers(site, "stubborn") == ["", ""])
            eventually(lambda: slurms_state(site, job) == "FAILED")
            assert "the state disk" in [fault["subject"] for fault in
                                        json.loads(node.sh("corral node --json"))["faults"]]
        eventually(lambda: site.record(f"{job}.0")["state"] == "lost")
