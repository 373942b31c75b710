"""Interactive use, under a real terminal."""

import pytest

from harness.node import await_state, job_of, pids_named, query, record, status, submit
from harness.terminal import Terminal


@pytest.fixture
def terminal():
    with Terminal() as opened:
        opened.ask("up")
        yield opened


def start_in_front(terminal, command, then="sleep 600"):
    terminal.type(f"""{command} sh -c 'echo "started"-$CORRAL_STEP_ID; exec {then}'\n""")
    return terminal.expect(r"started-([\d.]*)\r")[1]


def test_a_shell_in_a_step_in_an_allocation_has_job_control(terminal):
    before = terminal.settings()
    terminal.type("corral alloc -n 1\n")
    terminal.expect(r"\$ $")
    job = terminal.ask("$CORRAL_JOB_ID")
    terminal.type("corral run --pty bash\n")
    await_state(job, "running")
    terminal.expect(r"bash\r[^$]*\$ $")
    assert terminal.ask("$CORRAL_STEP_ID $(stty size)") == f"{job}.1 30 100"

    start_in_front(terminal, "")
    terminal.type("\x03")
    assert terminal.ask("$?") == "130"
    start_in_front(terminal, "")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("""sh -c 'trap "stty size; exit" WINCH; echo "wat"ching; sleep 600 & wait'\n""")
    terminal.expect("watching")
    terminal.resize(41, 132)
    terminal.expect("41 132")

    terminal.type("kill -9 %1; disown -a; exit 3\n")
    record(f"{job}.1")
    terminal.expect(r"exit\r[^$]*\$ $")
    assert terminal.ask("$? $CORRAL_STEP_ID") == f"3 {job}.0"
    terminal.type("exit\n")
    record(job)
    terminal.await_shell()
    assert terminal.ask("out$CORRAL_JOB_ID") == "out"
    assert terminal.settings() == before


def test_ctrl_c_and_ctrl_z_reach_a_step_without_a_terminal_of_its_own(terminal):
    step = start_in_front(terminal, "corral run", "sed -u s/ping/pong/")
    terminal.type("ping\n")
    terminal.expect("pong")
    (task,) = pids_named("sed")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    assert terminal.ask("the shell reads the keys") == "the shell reads the keys"
    terminal.type("fg\nping\n")
    terminal.expect("pong\r")  # The shell prints the command before it hands the terminal over.
    terminal.type("\x03")
    assert record(step)["signal"] == 2 and task not in pids_named("sed")
    terminal.await_shell()
    assert terminal.ask("$?") == "130"


def test_typed_lines_reach_the_task(terminal):
    terminal.type("corral run sh -c 'echo \"sta\"rted; tr a-z A-Z'\n")
    terminal.expect("started")
    terminal.type("hello\n\x04")
    terminal.expect("HELLO")


def test_the_terminal_is_restored_when_the_step_is_lost(terminal):
    before = terminal.settings()
    step = start_in_front(terminal, "corral run --pty")
    assert terminal.settings() != before
    with Terminal("root") as admin:
        admin.type(f"systemctl kill -s KILL corral-keeper-{job_of(step)}\n")
        terminal.expect("lost")
    terminal.await_shell()
    assert terminal.ask("$?") == "125" and terminal.settings() == before


def test_a_dropped_connection_loses_nothing(terminal):
    step = submit("--pty", "bash", "--norc")
    terminal.type(f"corral attach {step}\n")
    terminal.expect(r"\$ ")
    assert terminal.ask("${kept:=remembered} $CORRAL_STEP_ID") == f"remembered {step}"
    terminal.hang_up()
    assert status(step)["state"] == "running"
    with Terminal() as second:
        second.type(f"corral attach {step}\n")
        second.expect("<<remembered")
        assert second.ask("$kept again") == "remembered again"
        second.type("exit 5\n")
        assert record(step)["exit_code"] == 5


def test_top_shows_the_running_jobs(terminal):
    submit("-J", "visible", "sleep", "600")
    terminal.type("corral top\n")
    terminal.expect("visible")
    terminal.type("\x03")
    terminal.await_shell()
    assert terminal.ask("back") == "back" and query("list")
