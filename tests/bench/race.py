"""Times commands against each other, inside a testbed, as alice.

With CORRAL_RELEASED_BUILD, a second container has the last release, and takes its turns too.
"""

import contextlib
import dataclasses
import multiprocessing
import os
import pwd
import signal
import statistics
import sys
import tempfile
import time
from multiprocessing.connection import Client, Listener
from pathlib import Path

from testbed.clients import ClientsContainer
from testbed.container import Container
from testbed.slurm import admit_everyone

QUIET = 0.2
BRIDGE = Path("/run/bench/released")


@dataclasses.dataclass
class Released:
    """A side that runs in the container of the last release. Without one, its times are None."""

    command: object


def _become_alice():
    account = pwd.getpwnam("alice")
    os.initgroups("alice", account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.chdir(account.pw_dir)
    os.environ.update(HOME=account.pw_dir, USER="alice",
                      XDG_RUNTIME_DIR=f"/run/user/{account.pw_uid}")


def _seconds(command, quiet):
    if isinstance(command, Released):
        if not BRIDGE.exists():
            return None
        with Client(str(BRIDGE)) as bridge:
            bridge.send((command.command, quiet))
            return bridge.recv()
    if isinstance(command, tuple):
        before, command = command
        _seconds(before, 0)
    words = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else command
    time.sleep(quiet)
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawnp(words[0], words, os.environ,
                                        setsigdef=[signal.SIGPIPE]), 0)[1]
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start


def _time_for_the_other_container():
    with Listener(str(BRIDGE)) as bridge:
        BRIDGE.chmod(0o666)
        if os.fork() != 0:
            os._exit(0)
        _become_alice()
        while True:
            with bridge.accept() as caller:
                caller.send(_seconds(*caller.recv()))


def _take_turns(sides, rounds, quiet):
    times = [[] for _ in sides]
    for turn in range(rounds):
        for side in sorted(range(len(sides)), reverse=turn % 2 == 1):
            times[side].append(_seconds(sides[side], quiet))
    return times


def race(*sides, rounds, quiet=QUIET):
    """Each side's seconds. A side is a list of words, a shell command, or (untimed, timed)."""
    with multiprocessing.Pool(1, _become_alice) as pool:
        return pool.apply(_take_turns, (sides, rounds, quiet))


def on_both(script):
    """Runs it as alice, here and beside the last release."""
    race(script, Released(script), rounds=1, quiet=0)


def _ratios(ours, theirs):
    return [a / b for a, b in zip(ours, theirs, strict=True)]


class Table:
    """Prints Markdown. A ratio is corral's figure over its peer's, so less is better."""

    def __init__(self):
        self.missed = 0
        self.rows = []
        print("| Work | corral | Peer | Peer's figure | Ratio (quartiles) | Target | |")
        print("|---|---|---|---|---|---|---|", flush=True)

    def add(self, work, ours, peer, theirs, most, unit="ms", floor=None, released=None):
        """A target is as good as met within a fifth of the `floor`, which gets a row too."""
        ratios = _ratios(ours, theirs)
        ratio = statistics.median(ratios)
        self.rows.append((work.replace("`", ""), peer, ratio))
        spread = ""
        if len(ratios) > 1:
            low, _, high = statistics.quantiles(ratios, n=4, method="inclusive")
            spread = f" ({low:.2f} to {high:.2f})"
        scale = 1000 if unit == "ms" else 1
        at_floor = floor and statistics.median(_ratios(ours, floor)) <= 1.2
        word = "met" if most is None or ratio <= most else "at its floor" if at_floor else "missed"
        self.missed += word == "missed"
        verdict = " | " if most is None else f"{most:.2f} | {word}"
        print(f"| {work} | {statistics.median(ours) * scale:.1f} {unit} | {peer} | "
              f"{statistics.median(theirs) * scale:.1f} {unit} | {ratio:.2f}{spread} | {verdict} |",
              flush=True)
        for other, times in (("the floor", floor), ("the last release", released)):
            if times and times[0] is not None:
                self.add("", ours, other, times, None, unit)

    def chart(self, peer):
        """Each time as a share of that peer's."""
        print()
        for work, against, ratio in [(f"{peer}, for each", peer, 1), *self.rows]:
            if against == peer:
                print(f"{work:<24}{'#' * round(50 * ratio)} {ratio:.2f}")


def _start_released(stack):
    """Gives the options by which another container reaches it."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    options = [f"--bind={folder}:{BRIDGE.parent}"]
    released = stack.enter_context(
        Container(Path(os.environ["CORRAL_RELEASED_BUILD"]), options=options))
    admit_everyone(released)
    released.sh("systemd-run -q -p Type=forking -p TasksMax=infinity -p IgnoreSIGPIPE=no "
                "-E PYTHONPATH=/opt/corral/tests -E LANG=C.UTF-8 python3 -m bench.race")
    return options


def in_a_container(module, tools=(), parts=None, beside_release=False):
    """Runs the module again inside a container of the build that the command line names."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with contextlib.ExitStack() as stack:
        beside_release = beside_release and "CORRAL_RELEASED_BUILD" in os.environ
        options = _start_released(stack) if beside_release else []
        machine = stack.enter_context(ClientsContainer(Path(sys.argv[1]), tools, options))
        return machine.run(["env", "PYTHONPATH=/opt/corral/tests", "python3", "-m", module,
                            "--inside", *(parts or sys.argv[2:])],
                           timeout=7200, echo=True).returncode


if __name__ == "__main__":
    _time_for_the_other_container()
