"""Real Slurm and MPI on three nodes, each with the plugin."""

import json

import pytest

from testbed.network import Network
from testbed.slurm import set_plugin, start_slurm

NODES = ["n1", "n2", "n3"]
STARTED, ENDED = "3a91d6e0b7c54f82a8e5f0c4d1b72a69", "71c5e8a3f92d4b06a4d8b1e3c6f9075d"


@pytest.fixture(scope="module")
def cluster(build):
    with Network(build, NODES) as network:
        start_slurm(network["n1"], [network["n2"], network["n3"]])
        for node in network.nodes.values():
            set_plugin(node, True, "timeout=100")
            # Debian 12's MPICH hangs in MPI_Finalize between nodes, with or without the plugin.
            node.sh("mpicc.openmpi -o /usr/local/bin/probe /opt/corral/tests/system/mpi/probe.c")
        yield network


def alice(cluster, script):
    return cluster["n1"].sh(script, user="alice")


def await_event(node, job, step, event):
    node.sh(f"grep -q . <(journalctl -f -n all CORRAL_SLURM_JOB_ID={job} "
            f"CORRAL_SLURM_STEP_ID={step} MESSAGE_ID={event})")


def merged(cluster, job):
    for node in cluster.nodes.values():
        await_event(node, job, 0, ENDED)
    await_event(cluster["n1"], job, "batch", ENDED)
    return {each["id"]: each
            for each in json.loads(alice(cluster, f"corral acct --json -w 'n[1-3]' {job}"))}


def sleeping_job(cluster, options=""):
    job = alice(cluster, f"sbatch --parsable -N3 {options} --wrap 'srun sleep 600'").strip()
    for node in cluster.nodes.values():
        await_event(node, job, 0, STARTED)
    return job


def test_an_mpi_job_under_sbatch_has_a_record_on_each_node(cluster):
    job = alice(cluster, "sbatch --parsable --wait -N3 -n3 -A lab -o out "
                         "--wrap 'srun --mpi=pmix probe'").strip()
    assert alice(cluster, "cat out").count("of 3: sum 6") == 3
    records = merged(cluster, job)
    assert list(records) == [f"slurm:{job}", f"slurm:{job}.batch", f"slurm:{job}.0"]
    step = records[f"slurm:{job}.0"]
    assert (step["node"], step["state"], step["slurm_account"]) == ("n[1-3]", "completed", "lab")
    assert [part["node"] for part in step["parts"]] == NODES
    assert [task["rank"] for task in step["tasks"]] == [0, 1, 2]
    assert step["cpu_user_usec"] == sum(part["cpu_user_usec"] for part in step["parts"])
    assert "Nodes: n[1-3]" in alice(cluster, f"corral report -w 'n[1-3]' {job}")
    partial = cluster["n1"].run(["corral", "acct", "-w", "n1,nowhere", job], user="alice")
    assert partial.returncode == 125 and "leave out nowhere" in partial.stderr
    assert f"slurm:{job}.0" in partial.stdout


def test_suspend_and_scancel_work_as_before(cluster):
    job = sleeping_job(cluster)
    # Slurm stops a job two seconds after it is told to; strace reports the stop when it comes.
    cluster["n2"].sh(f"""exec 3< <(strace -e trace=none -p $(pgrep -u alice -x sleep) 2>&1)
                         tracer=$!; read <&3; scontrol suspend {job}
                         grep -q 'stopped by' <&3; kill $tracer""")
    cluster["n1"].sh(f"scontrol resume {job}; scancel {job}")
    assert merged(cluster, job)[f"slurm:{job}.0"]["signal"] in (9, 15)


def test_a_time_limit_works_as_before(cluster):
    job = sleeping_job(cluster, "-t 1")
    cluster["n1"].sh(f"scontrol update JobId={job} EndTime=now+2")
    assert merged(cluster, job)[f"slurm:{job}.0"]["signal"] in (9, 15)
    assert "TIME LIMIT" in alice(cluster, f"cat slurm-{job}.out")
