"""Runs system/bus_restart.py in a container, by a way that does not depend on its bus."""

import subprocess

from testbed.container import Container


def test_clients_and_daemons_outlast_a_restart_of_the_bus(build):
    with Container(build) as node:
        suite = node.enter(["env", "-C", "/opt/corral/tests",
                            "PATH=/usr/local/bin:/usr/sbin:/usr/bin",
                            "pytest-3", "-q", "--tb=short", "system/bus_restart.py"])
        result = subprocess.run(suite, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
