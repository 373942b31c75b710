"""What befalls the node while it works."""

import random
import shutil

from harness.node import STATE, corral, job_of, read_line
from harness.users import finish, root, start

from .works import same, states

STATE_DISK = "6G"
RELOADS = ["systemctl daemon-reload", "systemctl reload corrald", "systemctl reload dbus",
           "systemctl reload corral-energyd", "journalctl --rotate"]
RESTARTS = [
    *(f"systemctl restart {unit}" for unit in ("corrald", "corral-energyd", "corral-gpus", "polkit",
                                               "systemd-journald", "systemd-logind", "dbus")),
    *(f"systemctl kill --signal=KILL {unit}" for unit in ("corrald", "corral-energyd")),
    "systemctl daemon-reexec"]


def upset_until(over, this):
    """About one a second. Whether systemctl hears its answer does not matter."""
    dice = random.Random(this.number)
    while not over.wait(dice.uniform(0.2, 2)):
        command = dice.choice(RELOADS + RESTARTS * this.stormy)
        this.upsets.append(command)
        root(*command.split(), status=None)


def mount_state_disk():
    """In memory, where it can be made full in a moment."""
    root("systemctl", "stop", "corrald", "corral-energyd")
    STATE.mkdir(exist_ok=True)
    root("mount", "-t", "tmpfs", "-o", f"size={STATE_DISK},mode=755", "tmpfs", STATE)


def fill_the_disk(this):
    """A step that ends meanwhile keeps its record, and one that is refused has not run."""
    running = [start("corral", "run", "-O", "sh", "-c", "echo $CORRAL_STEP_ID; cat", stdin=-1)
               for _ in range(8)]
    steps = [read_line(client) for client in running]
    root("mount", "-o", f"remount,size={shutil.disk_usage(STATE).used + 65536}", STATE)
    root("sh", "-c", f"cat /dev/zero >{STATE}/filler", status=1)
    refusals = 0
    for client in running:
        late = corral("run", "-O", "sh", "-c", "echo $CORRAL_STEP_ID", status=None)
        assert (late.returncode, bool(late.stdout)) in ((0, True), (125, False)), late
        refusals += late.returncode != 0
        steps += late.stdout.split()
        assert finish(client, input="last words\n").stdout == "last words\n"
    assert refusals
    (STATE / "filler").unlink()
    root("mount", "-o", f"remount,size={STATE_DISK}", STATE)
    jobs = [job_of(step) for step in steps]
    corral("wait", *jobs)
    same(states(*jobs), ((id, "completed") for id in steps + jobs))
    return {"steps": len(steps), "full disks": 1}
