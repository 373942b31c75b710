"""Drives corral inside a testbed, and looks at what it has left there."""

import collections
import json
import os
import re
import select
import signal
import time
from pathlib import Path

import pytest

from .users import PATIENCE, root, run, start

CGROUP = Path("/sys/fs/cgroup/corral.slice")
STATE = Path("/var/lib/corral")
CONFIG = Path("/etc/corral/corral.conf.d/test.conf")
MANAGER = ("org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager")
KILL_WAIT = 1
CPUS = len(os.sched_getaffinity(0))

_reported = set()  # So that one test's leftovers do not fail all that follow.


def corral(*arguments, **options):
    return run("corral", *arguments, **options)


def query(*arguments, user="root"):
    return json.loads(corral(*arguments, "--json", user=user).stdout)


def submit(*arguments, command="run", **options):
    """Starts a detached step that writes no file, and gives its id."""
    return corral(command, "-d", "-o", "none", *arguments, **options).stdout.strip()


def batch(*arguments, wrap=None, **options):
    """Queues a script, or a command that writes no file, and gives the job's id."""
    if wrap:
        arguments = ("-o", "none", *arguments, "--wrap", wrap)
    result = corral("submit", *arguments, **options)
    assert result.stderr == ""
    return result.stdout.strip()


def hold_the_node(*arguments, **options):
    return submit("--exclusive", *arguments, "sleep", "600", **options)


def status(id):
    return query("status", id)[0]


def record(id):
    """The record of a job or step, once it has ended."""
    return json.loads(corral("wait", "--json", id, user="root", status=None).stdout)[0]


def recorded(*arguments, **options):
    """Runs a step to its end. Gives its result, with its record as `record`."""
    path = Path(f"/tmp/record-{time.monotonic_ns()}")
    result = corral("run", "--record", path, *arguments, **options)
    result.record = json.loads(path.read_text())
    path.unlink()
    return result


def job_of(step):
    return step.partition(".")[0]


def scope_of(step):
    return f"corral-{step.replace('.', '-')}.scope"


def cgroup_of(step):
    return CGROUP / f"corral-{job_of(step)}.slice" / scope_of(step)


def members(step):
    return [int(pid) for path in cgroup_of(step).glob("**/cgroup.procs")
            for pid in path.read_text().split()]


def main_pid(unit):
    pid = int(root("systemctl", "show", "--value", "--property=MainPID", unit))
    assert pid > 1, f"{unit} is not running"
    return pid


def keeper_unit(step):
    """The socket of an array's element is a link to that of a keeper which the elements share."""
    return f"corral-keeper-{Path('/run/corral/keepers', job_of(step)).resolve().name}.service"


def job_keeper(step):
    return main_pid(keeper_unit(step))


def step_keeper(step):
    (pid,) = (cgroup_of(step) / "keeper/cgroup.procs").read_text().split()
    return int(pid)


def read_line(process):
    """One line of its stdout, without reading ahead."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([process.stdout], [], [], PATIENCE)[0], f"{process.args} is silent"
        byte = os.read(process.stdout.fileno(), 1)
        assert byte, f"{process.args} ended early: {line} {process.stderr.read()}"
        line += byte
    return line.decode().rstrip("\n")


def attached(*options, script="exec stubborn", ready=1, command="run", **more):
    """Starts a step, and returns its client once `ready` lines say so. The id is its `step`."""
    client = start("corral", command, *options, "bash", "-c",
                   f'[ "$CORRAL_PROCID" = 0 ] && echo $CORRAL_STEP_ID; {script}', **more)
    lines = [read_line(client).split()[-1] for _ in range(ready + 1)]
    (client.step,) = set(lines) - {"ready"}
    return client


def pids_named(name):
    """The live processes of that name; a zombie is not alive."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            match = re.match(r"(\d+) \((.*)\) (\w)", path.read_text(errors="replace"))
        except OSError:
            continue
        if match and match[2] == name and match[3] not in "ZX":
            found.append(int(match[1]))
    return found


class Deaths:
    """Holds on to processes, so that their end can be waited for."""

    def __init__(self, pids):
        assert pids
        self.pidfds = [os.pidfd_open(pid) for pid in pids]

    def wait(self):
        for pidfd in self.pidfds:
            assert select.select([pidfd], [], [], PATIENCE)[0], "a process lives on"
            os.close(pidfd)


def kill(pid, number=signal.SIGKILL):
    assert pid > 1
    os.kill(pid, number)


def until(condition):
    """Waits until it gives something true, asking again whenever systemd or corral has news."""
    if result := condition():
        return result
    matches = [f"--match=type='signal',path_namespace='{path}'"
               for path in ("/org/freedesktop/systemd1", "/org/corral")]
    deadline = time.monotonic() + PATIENCE
    with start("busctl", "monitor", *matches, user="root") as monitor:
        try:
            monitor.stderr.readline()  # It says when it is listening.
            while not (result := condition()):
                left = max(deadline - time.monotonic(), 0)
                assert select.select([monitor.stdout], [], [], left)[0], "it did not happen"
                os.read(monitor.stdout.fileno(), 1 << 20)
        finally:
            monitor.kill()
    return result


def poll(condition, pause=0.05):
    """Like until(), for what nothing announces."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(pause)
    return result


def await_state(id, state):
    until(lambda: status(id)["state"] == state)


def await_spare_job():
    """Runs a job, and gives the first step of the blank one that is then made ready."""
    corral("run", "true")
    return until(lambda: (job := query("node")["next_job"]) and members(f"{job}.0") and f"{job}.0")


def leftovers():
    """Units, cgroups, sockets and scratch folders of any job but the blank one that is next."""
    spare = query("node")["next_job"]
    units = root("systemctl", "list-units", "--all", "--plain", "--no-legend", "corral-*").split()
    names = [*(word for word in units if word.startswith("corral-")),
             *(path.name for path in CGROUP.glob("corral-*"))]
    jobs = [re.match(r"corral-(?:keeper-)?(\d+)", name) for name in names]
    files = [*Path("/run/corral/keepers").glob("*"), *Path("/run/corral/clients").glob("*"),
             *Path("/var/tmp/corral").glob("*")]
    return {*(job.string for job in jobs if job and job[1] != spare),
            *(str(path) for path in files if path.name != spare)} - _reported


def await_clean():
    try:
        poll(lambda: not leftovers(), pause=0.02)
    except AssertionError:
        left = leftovers()
        _reported.update(left)
        pytest.fail(f"left over: {left}")
    query("acct", "-S", "now")  # Answered only after all that has ended is filed.
    assert not list((STATE / "spool").iterdir())


def descriptors_at_rest():
    """The daemon's, by kind. The spare job takes one, and more while it is being made."""
    await_spare_job()
    await_clean()
    return collections.Counter(re.sub(r":\[\d+\]", "", os.readlink(path))
                               for path in Path(f"/proc/{main_pid('corrald')}/fd").iterdir())


def configure(*lines, kill_wait=KILL_WAIT):
    CONFIG.parent.mkdir(parents=True, exist_ok=True)
    CONFIG.write_text("\n".join(["[Node]", f"KillWaitSec={kill_wait}", *lines, ""]))
    corral("node", "reload", user="root")


def script(name, body):
    path = Path("/usr/local/sbin") / name
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def clean_node():
    """Each test starts with a short grace on an idle node, and must leave nothing behind."""
    configure()
    yield
    root("systemctl", "start", "corrald")
    if jobs := [each["id"] for each in query("list") if "." not in each["id"]]:
        corral("cancel", *reversed(jobs), user="root", status=None)
    until(lambda: not query("list"))
    await_clean()
    corral("node", "undrain", user="root")
    CONFIG.unlink()
    corral("node", "reload", user="root")


@pytest.fixture
def folder(request):
    """An empty folder of alice's."""
    path = Path(run("mktemp", "--directory", "/var/tmp/test-XXXXXX").stdout.strip())
    path.chmod(0o755)
    yield path
    root("rm", "-rf", path)
