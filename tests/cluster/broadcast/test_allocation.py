"""corral bcast inside an allocation of a real Slurm, whose jobs are submitted on n0."""

import json
import re
import shlex

import pytest

from cluster.broadcast.samples import assert_exact
from testbed.network import Network
from testbed.slurm import start_slurm

TREE = "/usr/lib/python3.11/email"


@pytest.fixture(scope="module")
def network(build):
    with Network(build, ["n0", "n1", "n2"]) as network:
        start_slurm(network["n0"], [network["n1"], network["n2"]])
        yield network


@pytest.fixture
def without_sshd(network):
    for node in network.nodes.values():
        node.sh("systemctl stop ssh")
    yield
    for node in network.nodes.values():
        node.sh("systemctl reset-failed; systemctl start ssh")


def sh(network, script):
    return network["n0"].sh(script, "alice")


def test_it_goes_to_the_allocation_and_to_no_other_node(network):
    sh(network, f"salloc -w n[1-2] corral bcast -p {TREE} /var/tmp/allocated")
    assert_exact(network, ["n1", "n2"], TREE, "/var/tmp/allocated")
    sh(network, "test ! -e /var/tmp/allocated")


@pytest.mark.parametrize("nodes", ["n0", "n[0-2]"])
def test_a_node_that_holds_the_source_under_that_path_counts_as_served(network, nodes):
    summary = json.loads(sh(network, f"""cp -a {TREE} -T /var/tmp/own; cd /var/tmp
                                         salloc -w {nodes} corral bcast --json -p own own"""))
    assert summary["copied"] == nodes
    assert_exact(network, ["n0"] if nodes == "n0" else network.nodes, TREE, "/var/tmp/own")


def test_a_batch_script_stages_its_program_with_srun_alone(network, without_sshd):
    """With a fanout of 1, each relay calls srun from inside a step."""
    # Without --quiet, srun says so when it waits for slurmctld to hear that the last step ended.
    script = f"""set -e; folder=/var/tmp/job-$SLURM_JOB_ID
                 corral bcast -p --rsh srun -F 1 {TREE} $folder
                 corral bcast --rsh srun --send-libs --exclude=none /usr/bin/uname /var/tmp/
                 srun --quiet test -f /var/tmp/uname_libs/libc.so.6
                 srun --quiet /var/tmp/uname -n"""
    output = sh(network, f"""sbatch --wait --parsable -N 3 --ntasks-per-node=2 -c 4 -o log \\
                                 --wrap {shlex.quote(script)} || true
                             sort log""")
    job, *lines = output.splitlines()
    assert lines == ["n0", "n0", "n1", "n1", "n2", "n2"]
    assert_exact(network, network.nodes, TREE, f"/var/tmp/job-{job}")


def test_srun_needs_no_cpu_that_a_running_step_holds(network, without_sshd):
    script = f"""read < <(srun -n 2 sh -c 'echo; exec sleep infinity')
                 SLURM_EXPORT_ENV=NONE corral bcast -p --rsh srun {TREE} /var/tmp/beside"""
    sh(network, f"salloc -w n[1-2] -n 2 bash -c {shlex.quote(script)}")
    assert_exact(network, ["n1", "n2"], TREE, "/var/tmp/beside")


def test_a_job_is_named_from_outside_as_with_sbcast(network):
    job = re.findall(r"\d+", sh(network, "salloc --no-shell -w n[1-2] 2>&1"))[0]
    for flags in (f"-j {job}", f"-j slurm:{job} --rsh=srun"):
        summary = json.loads(sh(network, f"corral bcast --json -f {flags} /usr/bin/bash /var/tmp/"))
        assert summary["copied"] == "n[1-2]"
        for name in ("n1", "n2"):
            network[name].sh("cmp /usr/bin/bash /var/tmp/bash; rm /var/tmp/bash")
    sh(network, f"scancel {job}")
    result = network["n0"].run(["corral", "bcast", "-j", "9999", "/usr/bin/bash", "/tmp/"], "alice")
    assert result.returncode == 125 and "nor is it Slurm's" in result.stderr
