"""Commands that wait for corral's news."""

import json

from .node import await_state, corral, query, read_line, submit
from .users import finish, start


class BusWatch:
    """Sees clients ask for their sockets, and then leave the bus."""

    def __enter__(self):
        self.monitor = start("busctl", "monitor", "--match=member='Watch'",
                             "--match=member='NameOwnerChanged',arg2=''", user="root")
        self.monitor.stderr.readline()  # It says when it is listening, though not with --json.
        return self

    def __exit__(self, *_):
        self.monitor.kill()
        finish(self.monitor, status=None)

    def await_departures(self, count):
        asked = set()
        while count:
            line = read_line(self.monitor)
            if "Member=Watch" in line:
                asked.add(line.split("Sender=")[1].split()[0])
            elif "STRING" in line and (name := line.split('"')[1]) in asked:
                asked.remove(name)
                count -= 1


def check_that_waits_outlast(disturb):
    step = submit("-O", "sleep", "600")
    await_state(step, "running")
    with BusWatch() as watch:
        waiter = start("corral", "wait", "--json", step)
        submitter = start("corral", "submit", "--wait", "--hold", "-o", "none", "--wrap", "exit 7")
        held = read_line(submitter)
        drainer = start("corral", "node", "drain", "--wait", "repairs", user="root")
        watch.await_departures(3)
    disturb()
    assert [each.poll() for each in (waiter, submitter, drainer)] == [None] * 3
    corral("cancel", step)
    assert json.loads(finish(waiter, 143).stdout)[0]["state"] == "cancelled"
    finish(drainer)
    corral("node", "undrain", user="root")
    corral("release", held)
    finish(submitter, 7)
    assert corral("run", "echo", "hi", user="bob").stdout == "hi\n"
    assert "meters" in query("energy")
