"""Two nodes with proctrack/linuxproc. tests/cluster has their endings with PrologFlags=Contain."""

import pytest

from cluster.slurm import stepd_race
from cluster.slurm.mix import check_a_mix
from cluster.slurm.site_checks import Endings, Energy
from cluster.slurm.slurm_site import Site
from testbed.network import Network


@pytest.fixture(scope="class")
def site(build, request):
    with Network(build, ["n1", "n2"]) as network:
        yield Site(list(network.nodes.values()), contain=request.cls.contain,
                   settings=stepd_race.SETTINGS if request.cls.contain else ())


class TestWithoutContain(Endings, Energy):
    contain = False

    def test_a_mix_of_300_jobs(self, site):
        check_a_mix(site, 300)


class TestWithContain:
    contain = True

    def test_a_mix_of_300_jobs(self, site):
        check_a_mix(site, 300)
