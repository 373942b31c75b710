"""Commands that wait hold no connection to the bus, and outlast the daemon."""

import json

import pytest

from harness.node import MANAGER, batch, corral, kill, main_pid, query, read_line, submit
from harness.users import finish, root, run, start
from harness.waiting import BusWatch, check_that_waits_outlast

# Takes all the connections that the bus allows its user, and holds them until stdin ends.
CROWD = r"""
import ctypes, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
sd = ctypes.CDLL("libsystemd.so.0")
while True:
    bus, name = ctypes.c_void_p(), ctypes.c_char_p()
    if sd.sd_bus_open_system(ctypes.byref(bus)) < 0:
        sys.exit("no bus")
    if sd.sd_bus_get_unique_name(bus, ctypes.byref(name)) < 0:
        break
print("full", flush=True)
sys.stdin.read()
"""

# Asks for sockets until it is refused; lets go of one, and asks again.
HOARDER = r"""
import ctypes, os, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
sd, bus = ctypes.CDLL("libsystemd.so.0"), ctypes.c_void_p()
sd.sd_bus_open_system(ctypes.byref(bus))
def watch():
    reply, fd = ctypes.c_void_p(), ctypes.c_int()
    *target, id = map(str.encode, sys.argv[1:])
    if sd.sd_bus_call_method(bus, *target, b"Watch", None, ctypes.byref(reply), b"ss", b"end",
                             id) >= 0:
        sd.sd_bus_message_read(reply, b"h", ctypes.byref(fd))
        kept = os.dup(fd.value)
        sd.sd_bus_message_unref(reply)
        return kept
held = list(iter(watch, None))
print(len(held), flush=True)
sys.stdin.readline()
os.close(held.pop())
print(watch() is not None)
"""


def test_300_waits_of_one_user_hold_no_connection_and_all_succeed():
    step = submit("sleep", "600")
    with BusWatch() as watch:
        waits = start("bash", "-c", f"for i in {{1..300}}; do "
                      f"(corral wait {step} 2>/dev/null; echo $?) & done; wait")
        watch.await_departures(300)
    assert step in [each["id"] for each in query("list", user="alice")]
    corral("cancel", step)
    assert finish(waits).stdout.split() == ["143"] * 300


@pytest.mark.parametrize("disturb", [
    lambda: root("systemctl", "restart", "corrald"),
    lambda: kill(main_pid("corrald")),
], ids=["restart", "kill"])
def test_every_kind_of_wait_outlasts_the_daemon(disturb):
    check_that_waits_outlast(disturb)


def test_an_element_of_an_array_is_waited_for():
    array = batch("--hold", "--array", "1-2", wrap="exit $SLURM_ARRAY_TASK_ID")
    with BusWatch() as watch:
        waiters = [start("corral", "wait", f"{array}_{index}") for index in (1, 2)]
        watch.await_departures(2)
    corral("release", array)
    assert [finish(each, status=None).returncode for each in waiters] == [1, 2]


def test_a_command_tries_again_while_its_user_has_no_connection_left():
    crowd = start("python3", "-c", CROWD, stdin=-1)
    assert read_line(crowd) == "full"
    run("busctl", "list", status=1)
    client = start("strace", "-e", "trace=connect", "corral", "node", "--json")
    for _ in range(2):
        assert "system_bus_socket" in client.stderr.readline()
    finish(crowd)
    assert json.loads(finish(client).stdout)["state"] == "up"


def test_a_user_has_only_so_many_sockets_and_gets_back_those_it_closes():
    step = submit("sleep", "600")
    hoarder = start("python3", "-c", HOARDER, *MANAGER, step, stdin=-1)
    assert read_line(hoarder) == "4096"
    assert "4096 of your commands are waiting" in corral("wait", step, status=125).stderr
    with BusWatch() as watch:
        other = start("corral", "wait", step, user="root")
        watch.await_departures(1)
    assert finish(hoarder, input="\n").stdout == "True\n"
    corral("cancel", step)
    finish(other, 143)
