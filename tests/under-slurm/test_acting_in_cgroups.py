"""What corral tells Slurm under proctrack/cgroup, on two virtual machines."""

import pytest

from cluster.slurm.acting_checks import Acting, site_with_gpus
from testbed.network import virtual_pair


@pytest.fixture(scope="module")
def site(build):
    with virtual_pair(build) as nodes:
        yield site_with_gpus(nodes, cgroups=True)


class TestActing(Acting):
    pass
