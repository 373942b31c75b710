"""Broadcasts from n0 to eight nodes, through real sshd."""

import json
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluster.broadcast.samples import assert_exact, make_tree
from system.broadcast.gate import Gate
from testbed.network import Network

NODES = [f"n{number}" for number in range(1, 9)]
SMALL = "/usr/lib/python3.11"


@pytest.fixture(scope="module")
def nodes(build):
    """The tree and its copies are in memory: a disk takes minutes over so many files."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        make_tree(Path(folder, "tree"))
        mounts = [f"--bind-ro={folder}/tree:/data", "--tmpfs=/var/tmp:mode=1777"]
        with Network(build, ["n0", *NODES], mounts, ["down1", "down2"]) as network:
            yield network


@pytest.fixture
def network(nodes):
    yield nodes
    for name in NODES:
        nodes[name].sh("rm -rf /var/tmp/{tree,killed,stalled}")


def bcast(network, *arguments, status=0):
    result = network["n0"].run(["corral", "bcast", "--json", *arguments], "alice", timeout=300)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout), result.stderr


def gate_to_n1(network, after):
    """A gate, and the flag that puts it in the way to n1."""
    gate = Gate("/run/gate-n1", after, network["n0"].root)
    launcher = gate.launcher.replace("gate-n1", "gate-%h")
    return gate, f"--rsh={launcher} ssh -c aes128-gcm@openssh.com %h"


def interrupt_n1(network, signal, after, *arguments):
    """n1 is the relay for n2 to n4. Signals it once that many bytes have gone to it."""
    gate, rsh = gate_to_n1(network, after)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(bcast, network, "-p", "-w", "n[1-8]", rsh, *arguments, status=125)
        gate.await_held()
        relay = network["n1"].sh("pgrep --newest --full '^[^ ]*corral-bcast --as-relay'").strip()
        below = network["n1"].sh(f"pgrep --list-full --parent {relay}")
        network["n1"].sh(f"kill -{signal} {relay}")
        gate.release()
        summary, errors = sending.result()
    assert re.findall(r" (n\d) corral", below) == ["n2", "n4"]
    assert (summary["copied"], summary["reparented"]) == ("n[2-8]", "n[2-4]")
    return relay, errors


def test_eight_nodes_get_a_real_tree_and_an_update_sends_next_to_nothing(network):
    assert int(network["n0"].sh("find /data -type f | wc -l")) >= 20_000
    summary, errors = bcast(network, "-p", "-w", "n[1-8]", "/data", "/var/tmp/tree")
    assert (summary["copied"], errors) == ("n[1-8]", "")
    assert summary["sent_bytes"] < summary["bytes"]
    assert_exact(network, NODES, "/data", "/var/tmp/tree")

    network["n3"].sh("cd /var/tmp/tree/usr/include; echo x >>stdio.h; touch extra", "alice")
    network["n4"].sh("rm /var/tmp/tree/usr/include/errno.h")
    summary, _ = bcast(network, "-pu", "-w", "n[1-4]", "/data", "/var/tmp/tree")
    assert summary["sent_bytes"] < summary["bytes"] / 100
    assert_exact(network, ["n3", "n4"], "/data", "/var/tmp/tree")


def test_with_a_relay_killed_midway_the_other_seven_finish(network):
    _, errors = interrupt_n1(network, "KILL", 20 << 20, "-Clz4", "/data", "/var/tmp/killed")
    assert re.fullmatch(r"corral-bcast: n1: .+\ncorral-bcast: 1 of 8 nodes failed\n", errors)
    assert_exact(network, NODES[1:], "/data", "/var/tmp/killed")
    assert network["n1"].sh("ls -A /var/tmp | grep -E '^killed|^.corral' || true") == ""


def test_the_children_of_a_stalled_relay_are_served_by_another(network):
    relay, errors = interrupt_n1(network, "STOP", 1 << 20, "-t", "8", SMALL, "/var/tmp/stalled")
    network["n1"].sh(f"kill -KILL {relay}")
    assert "n1: stalled: silent for 8" in errors
    assert_exact(network, NODES[1:], SMALL, "/var/tmp/stalled")


def test_failures_are_grouped_by_cause_and_stop_nobody_else(network):
    for name in ("n1", "n2", "n3", "n7"):
        network[name].sh("touch /var/tmp/some", "alice")
    network["n0"].sh("printf '# rack 1\\r\\ndown[1-2]\\r\\nn[1-8] slots=4\\r\\n' >/tmp/hosts")
    network["n5"].sh("sed -i '1i echo -n Welcome' ~alice/.bashrc")
    summary, errors = bcast(network, "--hostfile=/tmp/hosts", "/usr/bin/bash", "/var/tmp/some",
                            status=125)
    assert (summary["copied"], summary["reparented"]) == ("n[4-6,8]", "")
    assert errors.splitlines() == [
        "corral-bcast: n[1-3,7]: /var/tmp/some exists (add --force to replace it)",
        "corral-bcast: down[1-2]: ssh exited with status 255: "
        "ssh: connect to host HOST port 22: No route to host",
        "corral-bcast: 6 of 10 nodes failed"]
    for name in ("n4", "n5", "n6", "n8"):
        network[name].sh("cmp /usr/bin/bash /var/tmp/some")


def test_a_node_that_lost_its_relay_before_the_offer_keeps_its_file(network):
    network["n2"].sh("echo precious >/var/tmp/early", "alice")
    gate, rsh = gate_to_n1(network, 8)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(bcast, network, rsh, "-w", "n[1-6]", "/usr/bin/bash",
                              "/var/tmp/early", status=125)
        gate.await_held()
        gate.release("cut")
        summary, errors = sending.result()
    assert (summary["copied"], summary["reparented"]) == ("n[3-6]", "n[2-3]")
    assert "n2: /var/tmp/early exists" in errors
    assert network["n2"].sh("cat /var/tmp/early") == "precious\n"
