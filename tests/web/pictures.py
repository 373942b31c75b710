"""Takes a picture of each view, with an empty, a normal and a crowded node, to be looked at.

python3 -m testbed.web --pictures FOLDER BUILD env -C /opt/corral/tests python3 -m web.pictures
"""

import math
from pathlib import Path

from harness.gpus import NVIDIA_USE
from harness.node import await_state, batch, configure, corral, record
from harness.users import root

from .chromium import Chromium
from .console import ADMINISTRATOR, Console, open_cockpit
from .past import add_to_history, out_of_memory, random_jobs
from .server import gpu_server, set_power

CPUS = 32
VIEWS = {"now": "/", "queue": "/queue", "ended": "/queue?show=ended", "use": "/use"}
TRAINING = f"""#!/bin/bash
for epoch in $(seq 999); do
    [[ $CUDA_VISIBLE_DEVICES ]] &&
        echo $((2400 + RANDOM % 400)) $((30 + RANDOM % 20)) >{NVIDIA_USE}/$$
    echo "epoch $epoch: loss $((900 / (epoch + 3))).$((RANDOM % 90 + 10))"
    timeout 2 sh -c 'while :; do :; done'; sleep 0.3
done
"""


def take(console, name, width=1400, most=2200):
    """All of the page, up to that height."""
    console.resize(width, 700)
    console.wait(f"innerWidth == {width} && innerHeight == 700")
    console.wait("page.defaultView.innerHeight < 700")
    height = console.get("page.documentElement.scrollHeight + frame.getBoundingClientRect().y")
    console.resize(width, min(math.ceil(height), most))
    Path(f"/pictures/{name}.png").write_bytes(console.picture())
    console.resize(1400, 1000)


def tour(console, prefix, views, **size):
    for name, path in views.items():
        console.go(path)
        take(console, f"{prefix}-{name}", **size)


def sbatch(user, name, *flags, script="#!/bin/sh\nsleep 1d\n"):
    """From #SBATCH lines, memory is reserved even where it cannot be enforced."""
    first, rest = script.split("\n", 1)
    lines = [first, *(f"#SBATCH {flag}" for flag in flags if flag.startswith("--mem")), rest]
    Path(f"/home/{user}/{name}.sh").write_text("\n".join(lines))
    return corral("submit", "-J", name, *(flag for flag in flags if not flag.startswith("--mem")),
                  f"{name}.sh", user=user).stdout.strip()


def watch(console, readings):
    """Lets the page gather readings."""
    console.go("/")
    for watts in range(readings):
        set_power(1180 + 37 * (watts * 5 % 7))
        console.see(f"{1180 + 37 * (watts * 5 % 7):,} W", ".headlines")


def normal(alice):
    add_to_history(random_jobs(["alice", "bob", "operator1"], 900, 40, CPUS))
    greedy = add_to_history([out_of_memory("alice")])
    failed = sbatch("alice", "fit-model", "-c2", "-t10", script=TRAINING.replace("999", "4")
                    + "corral run -J check true; echo 'KeyError: age' >&2; exit 1\n")
    done = sbatch("alice", "prepare", "-c2", "-G1", "-t60", script=TRAINING.replace("999", "4"))
    record(failed), record(done)
    running = sbatch("alice", "train-resnet", "-c2", "--gpu-mem=3G", "--mem=96G", "-t8:00:00",
                     script=TRAINING)
    sbatch("bob", "assemble", "-c12", "--gpu-mem=3G", "--mem=180G", "-t3:00:00", script=TRAINING)
    sbatch("operator1", "notebook", "-c4", "-G1", "--mem=32G", "-t5:00:00")
    array = sbatch("alice", "align", "-c2", "--mem=16G", "-t1:30:00", "--array=1-40%3",
                   script="#!/bin/bash\n((SLURM_ARRAY_TASK_ID > 4)) && sleep 1d\n"
                          "((SLURM_ARRAY_TASK_ID != 2))\n")
    await_state(f"{array}_7", "running")
    sbatch("bob", "polish", "-c20", "--mem=64G", "-t2:30:00")
    waiting = sbatch("alice", "train-vit", "-c8", "-G2", "--mem=128G", "-t3:00:00")
    sbatch("alice", "evaluate", "-c4", "-t30", f"--dependency=afterok:{running}")
    corral("reserve", "class", "--users=bob", "--cpus=8", "--begin=now+9hours", "--time=2h",
           user="root")
    watch(alice, 8)
    views = {**VIEWS, "running": f"/job/{running}", "waiting": f"/job/{waiting}",
             "failed": f"/job/{failed}", "done": f"/job/{done}", "array": f"/job/{array}",
             "memory": f"/job/{greedy}"}
    tour(alice, "normal", views)
    alice.go("/queue")
    alice.resize(1280, 1000)
    Path("/pictures/readme.png").write_bytes(alice.picture())
    tour(alice, "phone", views, width=390)
    alice.emulate(scheme="dark")
    tour(alice, "dark", views)
    alice.click("Submit a job")
    take(alice, "dark-submit")
    alice.emulate()
    alice.go("/use")
    alice.emulate("print")
    take(alice, "print-use", width=760)
    alice.emulate()


def crowded(administrator):
    users = [f"user{number:02}" for number in range(1, 15)]
    for user in users:
        root("useradd", "--create-home", user)
    add_to_history(random_jobs(users, 6000, 40, 3 * CPUS))
    for turn in range(9):
        for number, user in enumerate(users):
            job = sbatch(user, f"parameter-scan-with-a-long-name-{turn}-{number}",
                         f"-c{[2, 8, 1, 4, 16][(turn + number) % 5]}", f"--mem={4 + number}G",
                         f"-t{40 + 53 * ((number + 3 * turn) % 9)}", f"-G{int(number == 3)}")
    array = batch("--array=1-100000", "-J", "scan", "-c4", "-t20", wrap="sleep 1d", user=users[0])
    corral("node", "drain", "--at=now+11hours", "kernel update", user="root")
    watch(administrator, 3)
    tour(administrator, "crowded", {**VIEWS, "job": f"/job/{job}", "array": f"/job/{array}"})


def main():
    open_cockpit()
    with Chromium() as browser:
        with gpu_server(CPUS):
            configure()
            Path("/run/gpu-idle").touch()
            alice = Console(browser, "alice")
            tour(alice, "empty", {**VIEWS, "job": "/job/7"})
            normal(alice)
            root("systemctl", "stop", "corrald")
            alice.see("corrald is not running")
            take(alice, "stopped")
            root("systemctl", "start", "corrald")
            for user in ("alice", "bob", "operator1"):
                corral("cancel", f"--user={user}", user="root")
                corral("wait", f"--user={user}", user="root", status=None)
        with gpu_server(6 * CPUS, cards=range(4)):
            administrator = Console(browser, ADMINISTRATOR)
            crowded(administrator)
        assert alice.errors + administrator.errors == []


if __name__ == "__main__":
    main()
