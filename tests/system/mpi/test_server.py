"""When the server starts, and whom it answers."""

import re
from pathlib import Path
from subprocess import PIPE

import pytest

from harness.node import attached, cgroup_of, corral, pids_named
from harness.users import finish, run

WAIT = "echo ready; read -r line || true"
GREET = """exec 3<>/dev/tcp/127.0.0.1/${PMI_PORT#*:}
    echo "cmd=initack pmiid=$PMI_ID" >&3; head -n 1 <&3"""


def variables_of_a_task(step):
    pid = (cgroup_of(step) / "tasks/0/cgroup.procs").read_text().split()[0]
    return dict(each.split("=", 1) for each in Path(f"/proc/{pid}/environ").read_text().split("\0")
                if each)


def test_a_step_without_mpi_starts_nothing_for_it():
    client = attached("-O", "-n", 4, script="echo ready; sleep infinity", ready=4)
    assert not pids_named("corral-pmi")
    assert not list(Path("/dev/shm").glob("corral-*"))
    assert not [name for name in variables_of_a_task(client.step) if name.startswith("SLURM")]
    corral("cancel", client.step)
    finish(client, status=None)


@pytest.mark.parametrize("options", [("-n", 1), ("-n", 2, "--mpi=none")])
def test_a_step_without_a_server_is_led_to_none(options):
    assert not re.search("(?m)^PMI", corral("run", "-O", *options, "env").stdout)


def test_mpich_starts_no_pmix(probes):
    client = attached("-O", "-n", 2, script=f"exec {probes['mpich']} hold", ready=2)
    (server,) = pids_named("corral-pmi")
    status = Path(f"/proc/{server}/status").read_text()
    assert "\nThreads:\t1\n" in status and "\nUid:\t2001\t2001\t2001\t2001\n" in status
    corral("cancel", client.step)
    finish(client, status=None)


def test_only_the_steps_owner_is_answered():
    client = attached("-O", "-n", 2, script=WAIT, ready=2, stdin=PIPE)
    variables = variables_of_a_task(client.step)
    assert run("bash", "-c", GREET, user="bob", env=variables, status=None).stdout == ""
    # Had that counted as rank 0's MPI_Init, the step would fail for want of MPI_Finalize.
    finish(client, input="")
    assert corral("run", "--mpi=pmi1", "bash", "-c", GREET, status=1).stdout == "cmd=initack\n"


def test_every_port_is_on_loopback(probes):
    client = attached("-O", "-n", 2, script=f"exec {probes['openmpi']} hold", ready=2)
    listeners = [line.split()[3] for line in run("ss", "-Hltnp", user="root").stdout.splitlines()
                 if "corral-pmi" in line]
    assert len(listeners) == 2 and all(each.startswith("127.0.0.1:") for each in listeners)
    corral("cancel", client.step)
    finish(client, status=None)


def test_a_malformed_request_ends_the_step_with_the_reason():
    script = f"{GREET}; printf 'cmd=\\033[2J\\n' >&3; sleep infinity"
    result = corral("run", "--mpi=pmi1", "bash", "-c", script, status=125)
    assert r'rank 0 sent the unknown PMI-1 command "\x1b[2J"' in result.stderr
