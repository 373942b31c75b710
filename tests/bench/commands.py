"""python3 -m bench.commands BUILD: each command on 100,000 jobs, beside the same on 10,000.

One job of root's has the node, and the others wait. Meanwhile bob runs sbatch and squeue in turn.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from testbed.container import Container

SIZES = (10_000, 100_000)
ROUNDS = 3
MOST_RATIO = 12
LONGEST_TURN_MS = 50

FAN_IN = """last=$(submitter {count})
    for first in $(seq $((last - {count} + 1)) 10000 $last); do for _ in 1 2 3 4 5; do
        corral submit -o none --dependency afterok:$(seq -s: $first $((first + 9999))) --wrap true
    done; done"""
SHAPES = {
    "Plain jobs": "submitter {count}",
    "An array": "corral submit -o none --exclusive --array 1-{count} --wrap true",
    "Chains": "submitter {count} chain",
    "Fan-ins of 10,000": FAN_IN,
}
DEBUG = "systemctl service-log-level corrald debug"
# The first ones can be repeated. A cancel counts until its last record is in the history.
COMMANDS = {
    "hold": "corral hold --me",
    "release": "corral release --me",
    "update": "corral update --me -J renamed-$RANDOM",
    "requeue": "corral requeue --me",
    "list": "corral list",
    "restart": f"systemctl restart corrald; {DEBUG}",
}
LAST_COMMANDS = {
    "cancel": "corral cancel --me; until busctl call org.corral.Node1 /org/corral/Node1 "
              "org.corral.Node1.Manager List 'a{sv}' 2 mine b true limit i 1 | grep -qF '\"[]\"'"
              "; do sleep 0.1; done",
    "acct": "corral acct",
}
BYSTANDER = """
PATH=/usr/libexec/corral/slurm:$PATH
while :; do
    for command in 'sbatch --hold -o /dev/null --wrap true' 'squeue --me' 'scancel --me'; do
        start=$(date +%s%N); $command >/dev/null || echo failed
        echo $((($(date +%s%N) - start) / 1000000))
    done
    sleep 0.1
done >>/tmp/answers
"""


def seconds(machine, command):
    timed = f"start=$(date +%s%N)\n{{ {command}\n}} >/dev/null\necho $(($(date +%s%N) - start))"
    result = machine.run(["bash", "-ec", timed], timeout=3600)
    assert result.returncode == 0, result.stderr
    return int(result.stdout) / 1e9


def measure(build, fill, count):
    """Each command's seconds, the longest turn, and bob's longest wait outside a restart."""
    with Container(build) as machine:
        machine.sh("corral submit -o none --exclusive --wrap 'sleep 1d'")
        seconds(machine, fill.format(count=count))
        machine.sh(DEBUG)
        (machine.root / "usr/local/bin/bystander").write_text(BYSTANDER)
        machine.sh("systemd-run -q --unit=bystander --uid=bob -p WorkingDirectory=/tmp "
                   "sh /usr/local/bin/bystander")
        times, answers = defaultdict(list), []
        for name, command in [*COMMANDS.items()] * ROUNDS + [*LAST_COMMANDS.items()]:
            times[name].append(seconds(machine, command))
            if name == "restart":
                seconds(machine, "sleep 1")
            taken = machine.sh("cat /tmp/answers; : >/tmp/answers").split()
            assert "failed" not in taken, f"bob's command failed during {name}"
            answers += [] if name == "restart" else map(int, taken)
        turns = [int(json.loads(line)["CORRAL_TURN_USEC"]) for line in machine.sh(
            "journalctl -q -o json -t corrald --grep='^a turn' || true").splitlines()]
        medians = {name: statistics.median(each) for name, each in times.items()}
        return medians, max(turns, default=0) / 1000, max(answers)


def main(build):
    names = [*COMMANDS, *LAST_COMMANDS]
    print(f"| Jobs | {' | '.join(names)} | Longest turn | Another user's longest wait |")
    print("|---" * (len(names) + 3) + "|", flush=True)
    missed = 0
    for shape, fill in SHAPES.items():
        if sys.argv[2:] and shape not in sys.argv[2:]:
            continue
        (small, *_), (large, turn, answer) = runs = [measure(build, fill, size) for size in SIZES]
        turn = max(run[1] for run in runs)
        cells = [f"{large[name]:.2f} s ({large[name] / small[name]:.1f})" for name in names]
        missed += turn > LONGEST_TURN_MS or any(large[name] > MOST_RATIO * small[name]
                                                for name in names)
        print(f"| {shape} | {' | '.join(cells)} | {f'{turn:.0f}' if turn else 'under 10'} ms "
              f"| {answer} ms |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
