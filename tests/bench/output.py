"""python3 -m bench.output BUILD [PART...]: 1 GiB of output, beside a pipe and srun.

All sides run in one container, as an ordinary user, taking turns. The parts are one, many and
memory.
"""

import sys
from pathlib import Path

from bench.launch import Bench
from bench.race import in_a_container, race

LINES = Path("/dev/shm/lines")  # 16 MiB.
DRAIN = "| cat >/dev/null"


def gibibyte(launcher, tasks=1):
    return f"{' '.join(launcher)} cat {' '.join([str(LINES)] * (64 // tasks))}"


class OutputBench(Bench):
    def __init__(self):
        super().__init__()
        # Of a length that no buffer's size is a multiple of.
        LINES.write_text((("0" * 999 + "\n") * 16778)[-(16 << 20):])

    def one(self):
        ours, pipe = race(gibibyte(self.step) + DRAIN, gibibyte([]) + DRAIN, rounds=21)
        self.table.add("1 GiB from one task", ours, "a pipe", pipe, 1.1)
        ours, direct = race(gibibyte([*self.step, "-o", "/dev/shm/out"]),
                            gibibyte([]) + " >/dev/shm/out", rounds=5)
        Path("/dev/shm/out").unlink()
        self.table.add("1 GiB with `-o`", ours, "`>FILE`", direct, None)

    def many(self):
        for work, flags in (("1 GiB from 8 tasks", ["-n8"]), ("The same with `-l`", ["-n8", "-l"])):
            ours, theirs = race(gibibyte(self.step + flags, 8) + DRAIN,
                                gibibyte(self.srun + flags, 8) + DRAIN, rounds=4)
            self.table.add(work, ours, "srun", theirs, 1 / 10)

    def memory(self):
        for work, source in (("lines", f"for i in $(seq $0); do cat {LINES}; done"),
                             ("no newline", "head -c $(($0 * 16))M /dev/zero")):
            large, small = (self.relay_peak(source, pieces) for pieces in (8, 1))
            self.table.add(f"Relay's peak memory, 1 GiB with {work}", [large],
                           "itself at 128 MiB", [small], None, "MiB")

    def relay_peak(self, source, pieces):
        """In MiB, as the last of 8 tasks sees it when it has written all."""
        peak = ("grep VmHWM /proc/$(cat /sys/fs/cgroup$(grep ^0:: /proc/self/cgroup | cut -c4-)"
                "/../../helper/cgroup.procs)/status >&2")
        lines = self.alice(f"{{ {' '.join(self.step)} -n8 --mpi=none sh -c '{source}; {peak}' "
                           f"{pieces} {DRAIN}; }} 2>&1")
        return max(int(line.split()[1]) for line in lines.splitlines()) / 1024


if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        sys.exit(in_a_container("bench.output"))
    bench = OutputBench()
    for part in sys.argv[2:] or ["one", "many", "memory"]:
        getattr(bench, part)()
    print(f"\nTargets missed: {bench.table.missed}")
