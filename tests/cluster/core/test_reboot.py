"""A job of sbatch's runs again after a reboot, as under Slurm."""

import json

import pytest

from testbed.container import Container
from testbed.slurm import CORRALS_COMMANDS

WORK = "echo $SLURM_JOB_NAME >>runs; test -e rebooted || exec sleep 600"


@pytest.mark.parametrize("clean, reason", [(True, "the node was shut down or rebooted"),
                                           (False, "the node went down while it ran")])
def test_it_does_unless_it_says_otherwise_and_its_record_names_the_reboot(build, clean, reason):
    def alice(script):
        return node.sh(f"PATH={CORRALS_COMMANDS}:$PATH; {script}", user="alice").strip()

    def run_now(flags, runs):
        job = alice(f"sbatch --parsable {flags} --wrap '{WORK}'")
        alice(f"until test $(cat runs | wc -l) = {runs}; do sleep 0.1; done")
        return job

    with Container(build) as node:
        alice("touch runs")
        stopped = run_now("-J stopped", 1)
        node.sh(f"systemctl stop corral-{stopped}.slice; corral wait {stopped} || true")
        again, once = run_now("-J again -a 1", 2), run_now("-J once --no-requeue", 3)
        alice("touch rebooted")
        node.reboot(clean)
        alice(f"corral wait {again}")
        assert alice("sort runs").split() == ["again", "again", "once", "stopped"]
        assert alice(f"sacct -nPXD -j {stopped},{again},{once} -o JobName,State").split() == [
            "stopped|CANCELLED", "again|NODE_FAIL", "again|COMPLETED", "once|NODE_FAIL"]
        assert json.loads(alice(f"corral acct -X --json {once}"))[0]["reason"] == reason
