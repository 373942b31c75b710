"""python3 -m testbed.trial BUILD UID GID ARGUMENT...: the container side of scripts/try.

The history and the queue are kept in the build folder, so one trial can ask about another's jobs.
"""

import fcntl
import json
import signal
import subprocess
import sys
from pathlib import Path

from .container import Container
from .machine import as_service
from .network import Network
from .slurm import CORRALS_COMMANDS, start_slurm

SYSTEM_FOLDERS = {"bin", "boot", "dev", "etc", "lib", "proc", "run", "sbin", "sys", "usr", "var"}
LONGEST_WAIT = 20 * 24 * 3600
ON_OUR_STREAMS = ["--pipe", "--pty"]


def _bind(source: Path, target: Path) -> str:
    return "--bind=" + ":".join(str(path).replace("\\", "\\\\").replace(":", "\\:")
                                for path in (source, target))


def _finish_queue(machine: Container) -> None:
    """The container ends with its command, so what that has queued is run first."""
    def can_run(job: dict[str, object]) -> bool:
        return job.get("waits_for") in (None, "resources", "turn", "array-limit")

    while jobs := [job for job in json.loads(machine.sh("corral list --json")) if can_run(job)]:
        # Not for an array itself, of which a part may never run.
        for job in [each for each in jobs if not each["array"]][:1]:
            machine.run(["corral", "wait", job["id"]], timeout=LONGEST_WAIT)


def try_corral(build: Path, uid: int, gid: int, arguments: list[str]) -> int:
    here = Path.cwd()
    # Under its own name, unless that would hide the container's system.
    there = here if here.parts[1:] and here.parts[1] not in SYSTEM_FOLDERS else Path("/srv/here")
    state = build / "state"
    state.mkdir(exist_ok=True)
    options = [_bind(here, there), _bind(state, Path("/var/lib/corral"))]
    with open(build / "state.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit('another trial is running; for several commands, use "scripts/try alloc"')
        with Container(build, options=options) as machine:
            machine.sh(f"getent group {gid} || groupadd --gid {gid} guest; "
                       f"getent passwd {uid} || useradd -m --uid {uid} --gid {gid} guest")
            # Ahead of real Slurm's, which the root file system has too.
            slurms = machine.sh(f"cp -s {CORRALS_COMMANDS}/* /usr/local/bin; "
                                f"ls {CORRALS_COMMANDS}").split()
            command = ["env" if arguments[0] in slurms else "corral", *arguments]
            status = subprocess.call(machine.enter(
                as_service(command, str(uid), ON_OUR_STREAMS, str(there))))
            if arguments[0] in ("submit", "release", "requeue", "sbatch", "scontrol"):
                _finish_queue(machine)
            machine.sh("systemctl stop corrald; systemctl stop corral.slice")
            return status


def try_cluster(build: Path) -> int:
    with Network(build, ["n1", "n2", "n3"]) as network:
        head, *others = network.nodes.values()
        start_slurm(head, others, plugin=True)
        print("You are alice on n1. Try: srun -N3 hostname; corral acct -w 'n[1-3]' 2", flush=True)
        return subprocess.call(head.enter(as_service(["bash", "-l"], "alice", ON_OUR_STREAMS)))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    folder, user, group, *words = sys.argv[1:]
    sys.exit(try_cluster(Path(folder)) if words == ["--slurm"]
             else try_corral(Path(folder), int(user), int(group), words))
