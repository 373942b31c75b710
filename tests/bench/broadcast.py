"""python3 -m bench.broadcast BUILD [PART...]: corral bcast beside its peers, in one run.

Needs an optimised build, and 14 GiB of memory. The sides of each comparison take
turns, and each figure is a median. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from cluster.broadcast.samples import make_binaries, make_tree
from testbed.network import Network
from testbed.slurm import start_slurm

GIB = 1 << 30
LINK_MEGABITS = 100
BLOCK_BITS = 8 << 20
# The levels of the relay tree with a fanout of 2, by its number of nodes.
LEVELS = {8: 3, 6000: 12}
NODES = [f"n{number}" for number in range(9)]


class Bench:
    """n0 sends. Sources are in /data and copies go to /scratch, both in memory."""

    def __init__(self, network: Network, rounds: int) -> None:
        self.network = network
        self.rounds = rounds
        self.missed = False

    def sh(self, script: str, node: str = "n0") -> str:
        return self.network[node].sh(script, user="alice", timeout=600)

    def allocate(self, node: str) -> str:
        return re.findall(r"\d+", self.sh(f"salloc --no-shell -w {node} 2>&1"))[0]

    def clear(self, nodes: list[str]) -> None:
        for node in nodes:
            self.sh("rm -rf /scratch/copy", node)

    def race(self, sides: dict[str, str], nodes: list[str], check: str) -> dict[str, float]:
        """Each side's seconds. The check runs on the first node, after each side's first turn."""
        times: dict[str, list[float]] = {name: [] for name in sides}
        for turn in range(self.rounds):
            for name, command in sides.items():
                start, end = self.sh(f"echo $EPOCHREALTIME; {command}; echo $EPOCHREALTIME").split()
                times[name].append(float(end) - float(start))
                if turn == 0:
                    self.sh(check, nodes[0])
                self.clear(nodes)
        medians = {name: statistics.median(each) for name, each in times.items()}
        for name, each in times.items():
            print(f"  {name:<28} {medians[name]:6.2f} s  ({min(each):.2f} to {max(each):.2f})")
        return medians

    def judge(self, what: str, value: float, least: float = 0, most: float = float("inf")) -> None:
        met = least <= value <= most
        self.missed = self.missed or not met
        target = f"at least {least}" if least else f"at most {most}"
        print(f"  {what}: {value:.2f} (target {target}: {'met' if met else 'MISSED'})", flush=True)

    def file(self) -> None:
        for node, flag, target in (("n0", "", 4), ("n1", "-w n1", 1.5)):
            print(f"1 GiB of binaries to {'another node' if flag else 'the same node'}")
            job = self.allocate(node)
            times = self.race({"corral bcast": f"corral bcast {flag} /data/binaries /scratch/copy",
                               "sbcast": f"sbcast -j {job} /data/binaries /scratch/copy",
                               "sbcast -C": f"sbcast -C -j {job} /data/binaries /scratch/copy"},
                              [node], "cmp /data/binaries /scratch/copy")
            self.judge("times the faster sbcast's speed",
                       min(times["sbcast"], times["sbcast -C"]) / times["corral bcast"], target)

    def srun(self) -> None:
        print("128 MiB of binaries to another node, by launcher")
        self.sh("head -c 128M /data/binaries >/scratch/part")
        send = f"corral bcast -j slurm:{self.allocate('n1')} /scratch/part /scratch/copy"
        self.race({"ssh": send, "srun": f"{send} --rsh srun"}, ["n1"],
                  "cmp -n 128M /data/binaries /scratch/copy")

    def tree(self) -> None:
        send = "corral bcast -p -w n1 /data/tree /scratch/copy"
        print(f"A tree of {int(self.sh('find /data/tree -type f | wc -l'))} files to another node")
        tar = "tar -C /data/tree -c . | ssh {} n1 'mkdir /scratch/copy; tar -C /scratch/copy -x'"
        cipher = "-c aes128-gcm@openssh.com"
        times = self.race({"corral bcast": send,
                           "tar | ssh tar": tar.format(""),
                           "rsync -a": "rsync -a /data/tree/ n1:/scratch/copy",
                           "tar | ssh tar, same cipher": tar.format(cipher)},
                          ["n1"], "diff -r --no-dereference /data/tree /scratch/copy")
        for peer in ("tar | ssh tar", "rsync -a"):
            self.judge(f"times the speed of {peer}", times[peer] / times["corral bcast"], 1)

        # Counted at the network card, in both directions, so ssh's own bytes are in it.
        self.sh(send)
        count = "awk '$1 == \"eth0:\" { print $2, $10 }' /proc/net/dev"
        before = sum(map(int, self.sh(count).split()))
        summary = json.loads(self.sh(f"{send} --update --json"))
        moved = sum(map(int, self.sh(count).split())) - before
        if moved < summary["sent_bytes"]:
            raise RuntimeError(f"the network card counted {moved} bytes, less than the stream")
        print(f"  unchanged --update: {moved} bytes for {summary['bytes']}, "
              f"in {summary['elapsed_usec'] / 1e6:.2f} s")
        self.judge("percent of the bytes", 100 * moved / summary["bytes"], most=1)
        self.clear(["n1"])

    def peaks(self, command: str) -> dict[str, float]:
        """The most resident MiB of each of corral's processes, by the kernel's own mark."""
        peaks = {"sender": 0.0, "relay": 0.0, "receiver": 0.0}
        finished = threading.Event()

        def sample() -> None:
            while not finished.wait(0.1):
                for node in ("n0", "n1"):
                    for process in (self.network[node].root / "proc").glob("[0-9]*"):
                        try:
                            status = (process / "status").read_text()
                            role = re.search(r"--as-(\w+)", (process / "cmdline").read_text())
                        except OSError:
                            continue
                        mark = re.search(r"VmHWM:\s*(\d+)", status)
                        name = role[1] if role else "sender"
                        if mark and "\tcorral-bcast\n" in status and name in peaks:
                            peaks[name] = max(peaks[name], int(mark[1]) / 1024)

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            self.sh(command)
        finally:
            finished.set()
            sampler.join()
        if not all(peaks.values()):
            raise RuntimeError(f"a process was never seen: {peaks}")
        return peaks

    def memory(self) -> None:
        print("Peak memory, sending to another node")
        for gibibytes in (1, 10):
            self.network["n0"].sh(f"""mkdir /run/{gibibytes}; cd /run/{gibibytes}
                for part in $(seq {gibibytes}); do
                    touch $part; mount --bind /data/binaries $part
                done""")
            peaks = self.peaks(f"corral bcast -w n1 /run/{gibibytes} /scratch/copy")
            self.sh(f"cmp /data/binaries /scratch/copy/{gibibytes}", "n1")
            self.clear(["n1"])
            print(f"  {gibibytes} GiB:", ", ".join(f"{k} {v:.1f} MiB" for k, v in peaks.items()))
            self.judge("MiB on the busier node",
                       max(peaks["sender"], peaks["relay"] + peaks["receiver"]), most=64)

    def scale(self) -> None:
        print(f"64 MiB of binaries, uncompressed, on links of {LINK_MEGABITS} Mbit/s")
        self.sh("head -c 64M /data/binaries >/scratch/part")
        send = "corral bcast --compress=none /scratch/part /scratch/copy -w"
        with self.network.limited(LINK_MEGABITS):
            times = self.race({"1 node": f"{send} n1", "8 nodes": f"{send} n[1-8]",
                               "1 node, default codec": f"{send} n1 --compress=auto"},
                              NODES[1:], "cmp -n 64M /data/binaries /scratch/copy")
        self.judge("times as long for 8 nodes", times["8 nodes"] / times["1 node"], most=2.5)

        print("A few bytes down a chain of relays")
        send = "corral bcast -F 1 /etc/hostname /scratch/copy -w"
        chain = self.race({"1 level": f"{send} n1", "8 levels": f"{send} n[1-8]"}, NODES[1:],
                          "grep -qx n0 /scratch/copy")
        login = (chain["8 levels"] - chain["1 level"]) / 7
        forwarding = 2 * BLOCK_BITS / (LINK_MEGABITS * 1e6)
        projected = times["8 nodes"] + (LEVELS[6000] - LEVELS[8]) * (login + forwarding)
        print(f"  each level adds {login:.2f} s to start and {forwarding:.2f} s to pass a block on")
        print(f"  projected for 6,000 nodes: {projected:.1f} s, "
              f"{projected / times['1 node']:.1f} times one node")


def main() -> int:
    parts = ["file", "srun", "tree", "memory", "scale"]
    parser = argparse.ArgumentParser(prog="python3 -m bench.broadcast", description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")

    started = time.monotonic()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else os.uname().machine}), "
          f"load {os.getloadavg()[0]:.1f} at the start, medians of {arguments.rounds}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as data:
        Path(data).chmod(0o755)
        make_binaries(Path(data, "binaries"), GIB)
        make_tree(Path(data, "tree"))
        mounts = [f"--bind-ro={data}:/data", "--tmpfs=/scratch:mode=1777,size=11G"]
        with Network(arguments.build, NODES, mounts) as network:
            for node in network.nodes.values():
                node.sh("systemctl start corrald polkit")
            start_slurm(network["n0"], [network["n1"]])
            bench = Bench(network, arguments.rounds)
            for part in arguments.parts or parts:
                getattr(bench, part)()
    print(f"This took {time.monotonic() - started:.0f} s")
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
