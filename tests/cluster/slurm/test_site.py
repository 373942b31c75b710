"""Two nodes with slurmdbd, both plugins and PrologFlags=Contain."""

import json

import pytest

from cluster.slurm.site_checks import Endings, Energy
from cluster.slurm.slurm_site import Site
from testbed.network import Network


@pytest.fixture(scope="module")
def site(build):
    with Network(build, ["n1", "n2"]) as network:
        yield Site(list(network.nodes.values()), contain=True)


class TestEndings(Endings):
    pass


class TestEnergy(Energy):
    pass


def test_one_nodes_half_of_a_job_says_that_it_is_partial(site):
    site.head.sh("systemctl stop corral-slurm-summary.socket")
    job = site.alice("srun -N2 printenv SLURM_JOB_ID").split()[0]
    site.await_quiet()
    half = site.head.run(["corral", "report", "--json", f"slurm:{job}"], user="alice")
    assert half.returncode == 125 and json.loads(half.stdout)["partial"]
    assert "1 of its 2 nodes (for all, add -w 'n[1-2]')" in half.stderr
    chosen = site.head.run(["corral", "report", "-w", "n2", f"slurm:{job}"], user="alice")
    assert chosen.returncode == 125 and "partial: they cover 1 of its 2 nodes" in chosen.stdout


def test_a_host_that_wants_a_password_is_left_out_even_on_a_terminal(site):
    job = site.head.sh("srun -N2 printenv SLURM_JOB_ID", user="bob").split()[0]
    on_terminal = ("import pty, os, sys; "
                   "sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))")
    result = site.head.run(["python3", "-c", on_terminal, "corral", "acct", "-w", "n1,n2",
                            f"slurm:{job}"], user="bob")
    assert result.returncode == 125 and "leave out n2" in result.stdout
    assert "password:" not in result.stdout and f"slurm:{job}.0" in result.stdout
