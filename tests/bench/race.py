"""Times commands against each other, inside a testbed, as alice."""

import multiprocessing
import os
import pwd
import signal
import statistics
import sys
import time
from pathlib import Path

from testbed.clients import ClientsContainer

QUIET = 0.2


def _become_alice():
    account = pwd.getpwnam("alice")
    os.initgroups("alice", account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.chdir(account.pw_dir)
    os.environ.update(HOME=account.pw_dir, USER="alice",
                      XDG_RUNTIME_DIR=f"/run/user/{account.pw_uid}")


def _seconds(command, quiet):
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


class Table:
    """Prints Markdown. A ratio is corral's figure over its peer's, so less is better."""

    def __init__(self):
        self.missed = 0
        self.rows = []
        print("| Work | corral | Peer | Peer's figure | Ratio (quartiles) | Target | |")
        print("|---|---|---|---|---|---|---|", flush=True)

    def add(self, work, ours, peer, theirs, most, unit="ms"):
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        ratio = statistics.median(ratios)
        self.rows.append((work.replace("`", ""), peer, ratio))
        spread = ""
        if len(ratios) > 1:
            low, _, high = statistics.quantiles(ratios, n=4, method="inclusive")
            spread = f" ({low:.2f} to {high:.2f})"
        scale = 1000 if unit == "ms" else 1
        self.missed += most is not None and ratio > most
        verdict = " | " if most is None else f"{most:.2f} | {'met' if ratio <= most else 'missed'}"
        print(f"| {work} | {statistics.median(ours) * scale:.1f} {unit} | {peer} | "
              f"{statistics.median(theirs) * scale:.1f} {unit} | {ratio:.2f}{spread} | {verdict} |",
              flush=True)

    def chart(self, peer):
        """Each time as a share of that peer's."""
        print()
        for work, against, ratio in [(f"{peer}, for each", peer, 1), *self.rows]:
            if against == peer:
                print(f"{work:<24}{'#' * round(50 * ratio)} {ratio:.2f}")


def in_a_container(module, tools=()):
    """Runs the module again inside a container of the build that the command line names."""
    with ClientsContainer(Path(sys.argv[1]), tools) as machine:
        return machine.run(["env", "PYTHONPATH=/opt/corral/tests", "python3", "-m", module,
                            "--inside", *sys.argv[2:]], timeout=7200, echo=True).returncode
