"""What is asked of a step before all of its tasks have started."""

import signal
import time

import pytest

from harness import journal
from harness.node import (await_state, cgroup_of, configure, corral, job_of, kill, query,
                          read_line, record, script, status, step_keeper, submit, until)
from harness.terminal import Terminal
from harness.users import PATIENCE, finish, root, run, start

WIDE = ("-O", "-n", "200")


class Held:
    """A step whose job waits in its prolog until it is released."""

    def __init__(self, folder, *arguments):
        self.gate = folder / "gate"
        run("mkfifo", self.gate)
        configure(f"Prolog={script('prolog', f'cat {self.gate}')}")
        self.client = start("corral", "run", *arguments)
        job = until(lambda: [each for each in query("list") if each["state"] == "starting"])[0]
        self.step = job["id"] + ".0"

    def release(self):
        root("tee", self.gate, input="")


def await_processes(cgroup):
    deadline = time.monotonic() + PATIENCE
    while "populated 1" not in (cgroup / "cgroup.events").read_text():
        assert time.monotonic() < deadline


@pytest.mark.parametrize("streams", [(), ("-l",)])
@pytest.mark.parametrize("number, send", [
    (signal.SIGKILL, lambda client, step: corral("signal", "KILL", step)),
    (signal.SIGUSR1, lambda client, step: client.send_signal(signal.SIGUSR1)),
], ids=["command", "client"])
def test_a_signal_in_the_middle_of_a_launch_reaches_every_task(number, send, streams):
    client = start("corral", "run", *WIDE, *streams, "sh", "-c",
                   "[ $CORRAL_PROCID = 0 ] && echo $CORRAL_STEP_ID; exec sleep 600")
    step = read_line(client).split()[-1]
    keeper = step_keeper(step)
    kill(keeper, signal.SIGSTOP)  # The launch goes no further until the signal is on its way.
    send(client, step)
    kill(keeper, signal.SIGCONT)
    finish(client, 128 + number)
    assert [task["signal"] for task in record(step)["tasks"]] == [number] * 200


@pytest.mark.parametrize("name", ["USR1", "TERM", "PIPE", "SEGV"])
def test_a_signal_during_the_prolog_reaches_the_tasks(folder, name):
    """A keeper blocks, ignores or catches the last three, and a task begins as its copy."""
    number = signal.Signals["SIG" + name]
    held = Held(folder, "-O", "-n", "3", "sleep", "600")
    corral("signal", name, job_of(held.step))
    held.release()
    finish(held.client, 128 + number)
    ended = record(held.step)
    assert [task["signal"] for task in ended["tasks"]] == [number] * 3
    assert not journal.crashes_since(ended["submit_usec"])


def test_a_signal_to_the_client_during_the_prolog_waits_for_the_program(folder):
    held = Held(folder, "-O", "-n", "3", "sleep", "600")
    held.client.send_signal(signal.SIGUSR1)
    held.release()
    finish(held.client, 128 + signal.SIGUSR1)
    assert [task["signal"] for task in record(held.step)["tasks"]] == [signal.SIGUSR1] * 3


def test_signals_that_wait_for_the_tasks_keep_their_order(folder):
    held = Held(folder, "echo", "ran")
    for name in ("CONT", "STOP", "CONT"):
        corral("signal", name, held.step)
    held.release()
    assert finish(held.client).stdout == "ran\n"


def test_sigkill_ends_a_step_whose_input_never_opens(folder):
    run("mkfifo", folder / "never")
    client = start("corral", "run", "-i", folder / "never", "cat")
    step = until(lambda: [each["id"] for each in query("list") if "." in each["id"]])[0]
    await_state(step, "starting")
    corral("signal", "KILL", step)
    assert "before its tasks had started" in finish(client, 137).stderr


def test_a_signal_to_a_job_spares_the_steps_that_wait_for_resources():
    job = job_of(submit("-n", "1", "sh", "-c", "trap '' USR1; exec sleep 600", command="alloc"))
    first = submit("--jobid", job, "sleep", "600")
    second = submit("--jobid", job, "true")
    assert status(second)["state"] == "pending"
    corral("signal", "USR1", job)
    assert record(first)["signal"] == signal.SIGUSR1
    assert record(second)["state"] == "completed"


def test_a_step_suspended_during_the_prolog_runs_only_when_resumed(folder):
    held = Held(folder, "touch", folder / "ran")
    corral("suspend", held.step)
    held.release()
    await_state(held.step, "suspended")
    await_processes(cgroup_of(held.step) / "tasks")
    assert not (folder / "ran").exists()
    corral("resume", held.step)
    finish(held.client)
    assert (folder / "ran").exists()


def test_a_suspension_can_be_taken_back_during_the_prolog(folder):
    held = Held(folder, "echo", "ran")
    corral("suspend", held.step)
    corral("resume", held.step)
    held.release()
    assert finish(held.client).stdout == "ran\n"


def test_tasks_frozen_before_their_exec_do_not_hide_their_keepers_death(folder):
    """Until then they hold copies of the keeper's sockets."""
    held = Held(folder, "sleep", "600")
    corral("suspend", held.step)
    held.release()
    await_state(held.step, "suspended")
    await_processes(cgroup_of(held.step) / "tasks")
    kill(step_keeper(held.step))
    finish(held.client, 125)
    assert record(held.step)["state"] == "lost"


def test_attaching_during_the_prolog_waits_for_the_terminal(folder):
    held = Held(folder, "-d", "-o", "none", "--pty", "sh", "-c", "read word; echo got-$word")
    with Terminal() as terminal:
        terminal.type(f"corral attach {held.step}\n")
        journal.await_entry(f"CORRAL_STEP_ID={held.step}",
                            "MESSAGE_ID=f6b02d94a1e7458cb3c9e5d7082a4f1b")
        held.release()
        finish(held.client)
        terminal.type("it\n")
        terminal.expect("got-it")


def test_the_programs_of_a_launch_load_only_libc():
    for program in ("bin/corral", "libexec/corral/corral-keeper", "libexec/corral/corral-helper"):
        assert [line.split()[0] for line in run("ldd", f"/usr/{program}").stdout.splitlines()
                if "=>" in line] == ["libc.so.6"], program
