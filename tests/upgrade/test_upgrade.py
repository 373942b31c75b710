"""From the last release's build to this one, under work. It runs on the host (--upgrade)."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from cluster.slurm.slurm_site import eventually
from testbed import rootfs
from testbed.container import Container
from testbed.slurm import admit_everyone, set_plugin, start_slurm


def gated(name):
    """A command that says when it runs, and goes on when the test opens its gate."""
    return f"sh -c 'echo before; echo >{name}.up; read -r _ <{name}.gate; echo after'"


class Node:
    def __init__(self, machine):
        self.machine = machine
        self.clients = []

    def alice(self, script):
        return self.machine.sh(script, user="alice").strip()

    def start(self, script):
        self.clients.append(subprocess.Popen(
            self.machine.enter(["runuser", "--login", "alice", "-c", script]), text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return self.clients[-1]

    def status(self, id):
        return json.loads(self.alice(f"corral status --json {id}"))[0]

    def install(self, build, scratch):
        """As a package manager does: each file is replaced, and none is written to."""
        rootfs.stage(build, scratch)
        subprocess.run(["cp", "-r", scratch / "usr", self.machine.root / "var/tmp/new"], check=True)
        self.machine.sh("cp -rT --remove-destination /var/tmp/new /usr; systemctl daemon-reload")


@pytest.fixture
def node():
    with Container(Path(os.environ["CORRAL_RELEASED_BUILD"])) as machine:
        admit_everyone(machine)
        start_slurm(machine)
        set_plugin(machine, True, "timeout=100")
        booted = Node(machine)
        yield booted
    # Only now, since what they started in the container holds their pipes.
    for client in booted.clients:
        client.kill()
        client.communicate()


def test_an_upgrade_disturbs_no_job_and_the_old_ones_take_new_steps(node, tmp_path):
    alice = node.alice
    names = "attached holder sweep slurm element"
    alice(f"for name in {names}; do mkfifo $name.up $name.gate; done")
    alice("corral run -J earlier true")
    allocation = alice("corral alloc -O -d -o none -t 1h sleep 600").partition(".")[0]
    terminal = alice("corral run -O -d --pty -o none sh -c 'read -r word; exit $word'")
    attached = node.start(f"corral run -O -l {gated('attached')}")
    sweep = node.start(f"printf '%s\\n' \"{gated('sweep')}\" 'echo next' | corral map -O -j1 -")
    slurm = node.start(f"srun {gated('slurm')}")
    holder = alice(f"corral run -d --exclusive {gated('holder')}")
    alice("cat attached.up holder.up sweep.up slurm.up")
    waiting, doomed = (alice("corral run -d echo waited") for _ in range(2))
    client = node.start("corral run echo waited")
    assert "is waiting" in client.stderr.readline()
    array = alice("corral submit -a 1-4%2 -o element-%a --wrap 'echo $SLURM_ARRAY_TASK_ID'")
    paired = alice(f"corral submit -a 1-4 --dependency aftercorr:{array} -o none --wrap true")
    alice(f"corral hold {array}_3")
    running_array = alice(f"corral submit -O -a 1-3%1 -o none --wrap \"{gated('element')}\"")
    joined = alice("corral alloc -d -o none true").partition(".")[0]
    alice(f"cat element.up; corral run -d -o none --jobid {joined} true")
    assert "Control" not in node.machine.sh("busctl introspect org.corral.Node1 /org/corral/Node1")

    node.install(Path(os.environ["CORRAL_BUILD"]), tmp_path / "new")
    # The old daemon has new keepers for a moment, and the old keepers have new helpers for good.
    between = [alice(f"corral run -O -d {command}") for command in ("true", "sleep 600")]
    alice(f"corral wait {between[0]}")
    node.machine.sh("systemctl restart corrald corral-energyd")
    alice(f"corral suspend {between[1]}; corral cancel {between[1]}")
    assert alice(f"corral wait {between[1]} || echo $?") == "143"

    # Nothing starts until the waiting client has found the new daemon.
    eventually(lambda: node.status(waiting)["waits_for"] != "node")
    assert node.status(waiting)["waits_for"] == "resources"
    later = alice(f"corral submit --dependency afterok:{holder} --wrap 'echo batch'")
    assert alice(f"corral run --jobid {allocation} -l -n 2 echo step | sort") == "0: step\n1: step"
    alice(f"corral update -t 2h -J renamed {allocation}; corral suspend {allocation}; "
          f"corral resume {allocation}; corral signal USR1 {allocation}")
    ended = json.loads(alice(f"corral wait --json {allocation} || true"))[0]
    assert (ended["name"], ended["time_limit_usec"], ended["signal"]) == ("renamed", 7200e6, 10)
    assert alice(f"echo 7 | corral attach {terminal} >/dev/null || echo $?") == "7"
    alice(f"corral cancel {doomed}; corral wait {doomed} || true")
    assert node.status(doomed)["cancelled_by"] == "alice"

    alice("for name in attached holder sweep slurm; do echo >$name.gate; done")
    assert [each.communicate(timeout=60)[0] for each in (attached, sweep, slurm, client)] \
        == ["0: before\n0: after\n", "before\nafter\nnext\n", "before\nafter\n", "waited\n"]
    assert {each.returncode for each in node.clients} == {0}
    alice("for _ in 1 2; do echo >element.gate; cat element.up; done; echo >element.gate")
    alice(f"corral wait {holder} {waiting} {later} {running_array} {joined} {paired}_4")
    assert node.status(f"{array}_3")["waits_for"] == "held"
    alice(f"corral release {array}; corral wait {array} {paired}; corral wait --me")
    assert alice("cat element-*").split() == ["1", "2", "3", "4"]
    assert [alice(f"corral logs {id}") for id in (holder, waiting, later)] \
        == ["before\nafter", "waited", "batch"]
    records = json.loads(alice("corral acct --json"))
    assert len({each["id"] for each in records}) == len(records)
    assert "lost" not in {each["state"] for each in records}
    assert {each["name"] for each in records} >= {"earlier", "map"}
    assert [each["state"] for each in records if each["slurm_step_id"]] == ["completed"]
    assert node.machine.sh("journalctl -q -p warning -t corrald -t corral-keeper") == ""
