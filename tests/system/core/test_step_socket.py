"""A step in its user's own job reaches the daemon without the bus."""

import struct
from subprocess import PIPE

import pytest

from harness.node import corral, job_of, main_pid, submit
from harness.users import finish, root, run, start

NO_BUS = {"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent"}

# Sends its stdin as one packet, and prints the answer.
CALL = """
import socket, sys
caller = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
caller.connect("/run/corral/steps")
try:
    caller.send(sys.stdin.buffer.read())
    print(caller.recv(64).decode())
except ConnectionError:
    pass
"""
# Opens connections that say nothing, and prints how many the daemon has kept.
SILENT = """
import select, socket, sys
callers = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(300)]
for caller in callers:
    caller.connect("/run/corral/steps")
select.select(callers[-1:], [], [])
print(len(callers) - len(select.select(callers, [], [], 0)[0]), flush=True)
sys.stdin.read()
"""


def packed(value):
    """As MessagePack."""
    if isinstance(value, str):
        return struct.pack(">BI", 0xdb, len(value)) + value.encode()
    items = [part for pair in value.items() for part in pair] if isinstance(value, dict) else value
    return struct.pack(">BI", 0xdd if items is value else 0xdf, len(value)) + \
        b"".join(map(packed, items))


def call(packet, user="alice"):
    return run("python3", "-c", CALL, input=packet, text=False, user=user).stdout.decode().strip()


@pytest.fixture
def job():
    return job_of(submit("-O", "sleep", "600", command="alloc"))


def test_it_needs_neither_the_bus_nor_libsystemd(job):
    result = corral("run", "--jobid", job, "-n2", "sh", "-c", "echo $CORRAL_JOB_ID; nice",
                    env={**NO_BUS, "LD_DEBUG": "files"})
    assert sorted(result.stdout.split()) == sorted([job, "0"] * 2)
    assert "libc.so" in result.stderr and "libsystemd" not in result.stderr


def test_no_program_on_the_way_of_a_launch_links_libsystemd():
    libraries = root("sh", "-c", "cd /usr/libexec/corral; ldd corral-keeper corral-helper "
                     "corral-sweep corral-slurm-command /usr/lib/*/corral/spank-*.so")
    assert "libc.so" in libraries and "libsystemd" not in libraries


def test_it_has_its_callers_niceness(job):
    assert run("nice", "-n7", "corral", "run", "--jobid", job, "nice", env=NO_BUS).stdout == "7\n"


def test_a_large_environment_and_a_stopped_daemon_are_left_to_the_bus(job):
    large = {f"V{n}": "x" * 100_000 for n in range(3)}
    assert corral("run", "--jobid", job, "printenv", "V2", env=large).stdout.strip() == large["V2"]
    root("systemctl", "stop", "corrald")
    assert corral("run", "--jobid", job, "echo", "hello").stdout == "hello\n"


def test_it_gives_no_new_job_and_no_step_in_another_users(job):
    submit("-O", "sleep", "600", user="bob")
    step = packed({"command": ["true"], "options": {"job_id": job}})
    assert call(step, "bob") == ""
    assert call(packed({"command": ["true"], "options": {}})) == ""
    assert call(step) == f"{job}.1"


@pytest.mark.parametrize("packet", [b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff", b"\xc1",
                                    b"\0" * 200_000, packed({"command": "true"})],
                         ids=["deep", "cut-short", "no-type", "large", "wrong-type"])
def test_a_bad_packet_is_hung_up_on(job, packet):
    daemon = main_pid("corrald")
    assert call(packet) == ""
    corral("run", "--jobid", job, "true", env=NO_BUS)
    assert main_pid("corrald") == daemon


@pytest.mark.parametrize("user, kept", [("alice", 256), ("bob", 0)])
def test_silent_callers_are_bounded_and_stop_no_step(job, user, kept):
    silent = start("python3", "-c", SILENT, user=user, stdin=PIPE)
    assert int(silent.stdout.readline()) == kept
    corral("run", "--jobid", job, "true")
    finish(silent)
