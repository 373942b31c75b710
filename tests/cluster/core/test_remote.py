"""-H HOST, through a real sshd."""

import json

from testbed.network import Network


def test_a_job_on_another_host_is_queried_and_cancelled(build):
    with Network(build, ["desk", "node"]) as network:
        def at_desk(script):
            return network["desk"].sh(script, user="alice")

        step = at_desk("ssh node corral run -d -o none -J far sleep 600").strip()
        assert [each["node"] for each in json.loads(at_desk("corral -H node list --json"))] \
            == ["node", "node"]
        assert json.loads(at_desk("corral list --json")) == []
        at_desk(f"corral cancel -H node {step}; corral -H node wait {step} || [ $? = 143 ]")
        assert at_desk(f"corral -H node acct -nP -o JobName,State {step}") == "far|cancelled\n"
