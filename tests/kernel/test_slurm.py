"""The plugin under proctrack/cgroup, where Slurm keeps its own cgroups."""

import pytest

from harness.slurm import StepdDeath, ended, running_slurm, srun
from harness.users import finish, root

MIB = 1 << 20


@pytest.fixture(scope="module", autouse=True)
def slurm():
    with running_slurm(cgroups=True):
        yield


def test_a_spike_that_sstat_misses_is_in_the_record():
    client = srun(stdin=-1, script="read; hog 300 >/dev/null; echo ready; read; "
                                   "cat /proc/self/cgroup", ready=0)
    client.stdin.write("\n")
    client.stdin.flush()
    assert client.stdout.readline() == "ready\n"
    sampled = root("sstat", "-n", "--noconvert", "-o", "MaxRSS", "-j", f"{client.job}.0")
    assert int(sampled) < 100 * MIB
    assert "slurmstepd.scope" in finish(client, input="\n").stdout
    step = ended(f"slurm:{client.job}.0")
    assert step["state"] == "completed" and step["memory_peak_bytes"] >= 300 * MIB


class TestStepdDeath(StepdDeath):
    pass
