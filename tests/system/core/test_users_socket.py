"""Launches, submissions and listings reach the daemon without the bus."""

import signal
import struct
from subprocess import PIPE

import pytest

from harness import polkit
from harness.node import batch, corral, job_of, kill, main_pid, read_line, submit
from harness.sides import COMMANDS
from harness.users import finish, root, run, start

NO_BUS = {"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent"}

# Sends its stdin as one packet, and prints the answer.
CALL = """
import socket, sys
caller = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
caller.connect("/run/corral/steps")
try:
    caller.send(sys.stdin.buffer.read())
    print(caller.recv(1000).decode(errors="replace"))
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
# Sends its first argument on many connections, reads one packet of each answer, and prints how many
# were answered.
STALLED = """
import socket, sys
callers = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(40)]
for caller in callers:
    caller.connect("/run/corral/steps")
    caller.send(bytes.fromhex(sys.argv[1]))
print(sum(bool(caller.recv(1)) for caller in callers), flush=True)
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


def test_sbatch_and_squeue_need_no_bus():
    def slurm(name, *words):
        return run(COMMANDS / name, *words, env=NO_BUS).stdout.strip()

    job = slurm("sbatch", "--parsable", "--hold", "--wrap", "true")
    assert slurm("squeue", "-ho", "%i %T") == f"{job} PENDING"


def test_it_gives_no_step_in_another_users_job(job):
    step = packed({"method": "Launch", "command": ["true"], "options": {"job_id": job}})
    assert call(step, "bob") == ""
    assert call(step) == f".{job}.1"


def test_polkit_is_asked_as_on_the_bus():
    rule = """polkit.addRule(function (action, subject) {
        if (action.id.indexOf("org.corral.") == 0 && subject.user == "bob")
            return polkit.Result.NO; });"""
    pkla = "[bob]\nIdentity=unix-user:bob\nAction=org.corral.*\nResultAny=no\n"
    with polkit.policy("10-not-bob", rule if polkit.READS_RULES else pkla):
        launch = packed({"method": "Launch", "command": ["true"], "options": {}})
        assert call(launch, "bob") == "" and call(launch).startswith(".")
        refusal = run(COMMANDS / "sbatch", "--wrap", "true", user="bob", status=1).stderr
        assert "Access/permission denied" in refusal


@pytest.fixture
def long_queue():
    """Its listing is more than a socket holds."""
    return [batch("--hold", "--comment", "x" * 1000, wrap="true " + "x" * 3000) for _ in range(300)]


def test_readers_that_stall_are_bounded_and_stop_no_listing(long_queue):
    stalled = start("python3", "-c", STALLED, packed({"method": "List", "options": {}}).hex(),
                    stdin=PIPE)
    assert read_line(stalled) == "32"
    for user, env in (("alice", {}), ("bob", NO_BUS)):
        assert run(COMMANDS / "squeue", "-ho%i", user=user, env=env).stdout.split() == long_queue
    finish(stalled)


def test_a_listing_that_the_daemons_death_cuts_short_has_each_job_once(long_queue):
    client = start("strace", "-e", "trace=recvmsg", "-e", "inject=recvmsg:signal=STOP:when=2",
                   "sh", "-c", f"echo $$; exec {COMMANDS}/squeue -ho%i")
    pid = int(read_line(client))
    assert any("stopped by SIGSTOP" in line for line in client.stderr)
    kill(main_pid("corrald"))
    kill(pid, signal.SIGCONT)
    assert finish(client).stdout.split() == long_queue


@pytest.mark.parametrize("packet", [b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff", b"\xc1",
                                    b"\0" * 200_000,
                                    packed({"method": "Launch", "command": "true"})],
                         ids=["deep", "cut-short", "no-type", "large", "wrong-type"])
def test_a_bad_packet_is_refused(job, packet):
    daemon = main_pid("corrald")
    assert call(packet)[:1] == ("" if len(packet) > 128 << 10 else "!")
    corral("run", "--jobid", job, "true", env=NO_BUS)
    assert main_pid("corrald") == daemon


@pytest.mark.parametrize("user, env", [("alice", {}), ("bob", NO_BUS)])
def test_silent_callers_are_bounded_and_stop_no_step(job, user, env):
    silent = start("python3", "-c", SILENT, user=user, stdin=PIPE)
    assert int(silent.stdout.readline()) == 256
    corral("run", "--jobid", job, "true", env=env)
    finish(silent)
