"""The GPUs that Slurm gives a job, with a stand-in for NVIDIA's library."""

import re
from pathlib import Path

import pytest

from harness.gpus import await_figures
from harness.node import configure
from harness.slurm import ended, running_slurm, srun
from harness.users import finish, root, run
from system.energy.simulated import GPU_NODE, Node, await_report, steady

GRES = Path("/etc/slurm/gres.conf")


@pytest.fixture
def node():
    node = Node()
    try:
        node.nvidia()
        cray = node.cray(steady(700))
        await_report(lambda latest: latest["source"] and cray.is_fresh_in(latest))
        GRES.write_text(f"Name=gpu File={GPU_NODE}\n")
        with running_slurm(cgroups=False, settings=[
                "GresTypes=gpu", "NodeName=testbed CPUs=80 Gres=gpu:1 State=IDLE"]):
            yield node
    finally:
        GRES.unlink(missing_ok=True)
        node.clear()


def test_a_job_is_charged_for_its_gpu_and_no_other_job_is(node):
    job, other = (run("srun", *flags, "sh", "-c", f"echo $SLURM_JOB_ID; sleep {seconds}",
                      env={"SLURM_STEP_GPUS": "0"}).stdout.strip()
                  for flags, seconds in ((["--gpus=1"], 3), ([], 0)))
    for record in map(ended, (f"slurm:{job}", f"slurm:{job}.0")):
        assert record["gpus"] == ["nvidia0"] and record["gpu_busy_percent"] > 0
        assert record["gpu_energy_joules"] == pytest.approx(300 * record["elapsed_usec"] / 1e6,
                                                            rel=0.2)
        assert record["energy_joules"] >= record["gpu_energy_joules"]
    assert ended(f"slurm:{other}")["gpus"] == []


def test_the_metrics_have_a_jobs_gpu_account_and_partition(node):
    client = srun("--gpus=1", "-A", "lab", stdin=-1, script="echo ready; read")
    await_figures(f"slurm:{client.job}", lambda seen: seen["partition"] and seen["gpu_percent"])
    metrics = root("corral", "metrics")
    finish(client, input="\n")
    labels = f'slurm_job_id="{client.job}"'
    assert f'{labels},user="alice",account="lab",partition="main"}} 1' in metrics
    assert re.findall(rf'corral_job_gpu_(\w+){{.*{labels},gpu="nvidia0"}} (.*)', metrics) \
        == [("busy_ratio", "0.75"), ("memory_bytes", str(3 << 30))]


def test_a_job_whose_gpu_is_idle_is_warned_and_then_cancelled_in_slurm(node):
    Path("/run/gpu-idle").touch()
    configure("IdleGPUSec=2s", "IdleGPUAction=cancel")
    client = srun("--gpus=1", script="echo ready; sleep 600")
    said = finish(client, status=None).stderr
    assert "has not used nvidia0 for 2s; after 2s more, it is cancelled" in said
    assert "cancelling this job, since its GPUs have been idle" in said
    assert ended(f"slurm:{client.job}")["slurm_state"] == "CANCELLED"
