"""The GPUs that Slurm gives a job, with a stand-in for NVIDIA's library."""

from pathlib import Path

import pytest

from harness.slurm import ended, running_slurm
from harness.users import run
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
