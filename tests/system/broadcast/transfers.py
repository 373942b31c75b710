"""Starts broadcasts as alice, and looks at their Transfer objects."""

import json
import os

from harness import journal
from harness.users import root, run, start
from system.broadcast.gate import Gate

STARTED = "MESSAGE_ID=6b1f0c5e83a94d27b5e2d94c07a1f368"
COMPLETED = "MESSAGE_ID=d08a47e2c6b34f19a3c75b1e92f04d86"
FAILED = "MESSAGE_ID=3e95b7d1a40c4862bf6d08c3571ae2b9"
INTERFACE = "org.corral.Node1.Transfer"
MIB = 1 << 20


def sh(home, script):
    return run("bash", "-euo", "pipefail", "-c", script, cwd=home).stdout


def bcast(home, *arguments, **options):
    return run("corral", "bcast", *arguments, cwd=home, **options)


def listing(path):
    """All that a copy must keep."""
    return run("bash", "-c", r"""cd "$0" && find . -printf '%p %y %m %T@ %n %l\n' | sort &&
                                 find . -type f -exec md5sum {} + | sort""",
               path, errors="backslashreplace").stdout


def make_trees(home, mebibytes=32):
    """A source, and an older copy. Gives the listing of each."""
    sh(home, f"""mkdir -p source/sub copy/gone; echo old >copy/gone/old; echo old >copy/kept
                 head -c {mebibytes}M /dev/urandom >source/large; echo new >source/sub/small
                 ln source/sub/small source/twin; ln -s sub source/link""")
    return listing(home / "source"), listing(home / "copy")


class Transfer:
    def __init__(self, number):
        self.number = number
        self.path = f"/org/corral/Node1/transfer/{number}"
        self.unit = f"corral-transfer-{number}.service"

    @classmethod
    def last_to(cls, destination):
        entry = journal.entries(STARTED, f"CORRAL_DESTINATION={destination}")[-1]
        return cls(entry["CORRAL_TRANSFER_ID"])

    @classmethod
    def await_to(cls, destination):
        entry = journal.await_entry(STARTED, f"CORRAL_DESTINATION={destination}")
        return cls(entry["CORRAL_TRANSFER_ID"])

    def call(self, method, **options):
        return run("busctl", "--json=short", "--timeout=120", "call", "org.corral.Node1", self.path,
                   INTERFACE, method, **options)

    def wait(self):
        return json.loads(self.call("Wait").stdout)["data"]

    def __getitem__(self, name):
        return json.loads(run("busctl", "--json=short", "get-property", "org.corral.Node1",
                              self.path, INTERFACE, name).stdout)["data"]

    def receiver(self):
        pid = int(root("systemctl", "show", "--value", "--property=MainPID", self.unit))
        assert pid > 1
        return pid


class Held(Transfer):
    """A forced broadcast of source to copy, stopped midway. By default it has come further than
    all buffers hold, so the receiver has begun to write."""

    def __init__(self, home, *flags, after=24 * MIB, **options):
        self.gate = Gate(f"/run/gate-{home.name}", after)
        self.client = start("corral", "bcast", "-fp", "--compress=none", "-w", "here", *flags,
                            f"--rsh={self.gate.launcher} env HOST=%h", "source", "copy", cwd=home,
                            **options)
        self.gate.await_held()
        if "--direct" not in flags:
            super().__init__(Transfer.last_to(home / "copy").number)


def names(folder):
    return sorted(os.listdir(folder))
