"""Who gets a signal, how often, and what a shell then sees."""

import signal

import pytest

from harness.node import (attached, batch, configure, corral, hold_the_node, job_of, query,
                          read_line, record, recorded, status, submit, until)
from harness.terminal import Terminal
from harness.users import finish, run, start

# Says each signal that it gets. Real-time ones queue, so that two deliveries cannot merge; and
# they come after the others, so the last one shows that nothing more is on its way.
LISTENER = """import signal, sys
wanted = {signal.SIGUSR1, signal.SIGTERM, signal.SIGXCPU, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
sys.stdout.write("ready\\n")
while (number := signal.sigwaitinfo(wanted).si_signo) != signal.SIGRTMAX:
    sys.stdout.write(f"{sys.argv[1]}:{number}\\n")
"""
LISTEN = "python3 -u listener"


@pytest.fixture(autouse=True)
def listener(folder):
    (folder / "listener").write_text(LISTENER)


@pytest.fixture
def terminal():
    with Terminal() as opened:
        opened.ask("up")
        yield opened


def heard(client, status=0):
    """Ends the listeners of an allocation through its clients, behind all that they pass on."""
    corral("signal", signal.SIGRTMAX.value, client.step)
    return sorted(finish(client, status).stdout.split())


def script_with_a_step(folder, *options):
    return attached("-O", *options, command="alloc", cwd=folder, ready=2,
                    script=f"trap : USR1 TERM RTMIN RTMAX; corral run {LISTEN} step & "
                           f"{LISTEN} child; until wait; do :; done")


def test_a_warning_to_the_script_spares_its_children_and_steps(folder):
    client = attached("-O", "-t", "1h", "--signal=B:USR1@60", command="alloc", cwd=folder, ready=2,
                      script=f"trap 'echo script' USR1; trap : RTMAX; corral run {LISTEN} step & "
                             f"{LISTEN} child & until wait; do :; done")
    corral("update", "-t", "61s", client.step)
    assert read_line(client) == "script"
    assert heard(client) == []


def test_a_warning_to_the_steps_spares_the_script(folder):
    client = script_with_a_step(folder, "-t", "1h", "--signal=34@60")
    corral("update", "-t", "61s", client.step)
    assert read_line(client) == "step:34"
    assert heard(client) == []


@pytest.mark.parametrize("target, expected", [
    ("{}", ["child:34", "step:34"]), ("{}.0", ["child:34", "step:34"]), ("{}.1", ["step:34"]),
], ids=["job", "script", "step"])
def test_a_signal_is_delivered_once(folder, target, expected):
    client = script_with_a_step(folder)
    corral("signal", 34, target.format(job_of(client.step)))
    assert sorted(read_line(client) for _ in expected) == expected
    assert heard(client) == []


@pytest.mark.parametrize("target", ["{}", "{}.0"], ids=["job", "script"])
def test_a_cancel_is_delivered_once(folder, target):
    configure(kill_wait=600)
    client = script_with_a_step(folder)
    corral("cancel", target.format(job_of(client.step)))
    assert sorted(read_line(client) for _ in range(2)) == ["child:15", "step:15"]
    assert heard(client) == []


def test_a_step_of_a_sweeps_command_gets_its_jobs_signal_once(folder):
    (folder / "commands").write_text(f"trap : 34 64; corral run -O {LISTEN} step >heard\n")
    run("mkfifo", folder / "heard")
    reader = start("cat", folder / "heard")
    sweep = submit("-j1", "commands", command="map", cwd=folder)
    assert read_line(reader) == "ready"
    corral("signal", 34, job_of(sweep))
    assert read_line(reader) == "step:34"
    corral("signal", 64, sweep)
    assert finish(reader).stdout == ""


def test_a_signal_to_a_batch_job_is_delivered_once(folder):
    job = batch("-O", "--wrap", f"trap : 34 64; corral run {LISTEN} step", cwd=folder)
    follower = start("corral", "logs", "-f", job)
    assert read_line(follower) == "ready"
    corral("signal", 34, job)
    assert read_line(follower) == "step:34"
    corral("signal", 64, f"{job}.0")
    assert finish(follower).stdout == ""


@pytest.mark.parametrize("number", [signal.SIGXCPU, signal.SIGRTMIN])
def test_the_client_passes_on_the_rarer_signals_too(folder, number):
    client = attached(script=f"exec {LISTEN} task", cwd=folder)
    client.send_signal(number)
    assert read_line(client) == f"task:{number.value}"
    assert heard(client) == []


@pytest.mark.parametrize("limit", [("-t", "1"), ()])
def test_a_warning_longer_than_the_limit_is_accepted_and_does_not_come_at_once(limit):
    assert corral("run", "--signal", "USR2@90", *limit, "sh", "-c", "echo ran").stdout == "ran\n"


def test_such_a_warning_comes_once_there_is_a_limit(folder):
    client = attached("--signal", "USR1@90", script=f"exec {LISTEN} task", cwd=folder)
    corral("update", "-t", "8s", client.step)
    assert read_line(client) == "task:10"
    assert heard(client) == []


@pytest.mark.parametrize("warn", [lambda step: corral("update", "-t", "60:01", step),
                                  lambda step: corral("signal", "USR1", step)],
                         ids=["warning", "by-hand"])
def test_a_program_goes_on_saving_though_its_shell_dies_of_the_signal(folder, warn):
    client = attached("-t", "2h", "--signal", "USR1@3600", script=f"{LISTEN} task; echo never",
                      cwd=folder)
    warn(client.step)
    assert read_line(client) == "task:10"
    recorded("-O", "stubborn", "exit")  # Outlasts the moment that mere leftovers get.
    assert status(client.step)["state"] == "running"
    corral("signal", 34, client.step)
    assert read_line(client) == "task:34"
    assert heard(client, 128 + signal.SIGUSR1) == []


def test_such_a_program_is_still_ended_at_the_limit(folder):
    client = attached(script=f"{LISTEN} task; echo never", cwd=folder)
    corral("signal", "USR1", client.step)
    assert read_line(client) == "task:10"
    corral("update", "-t", "1s", client.step)
    assert finish(client, 124).stdout == "task:15\n"


def loop_of(terminal, command, shell):
    loop = f"""for i in 1 2; do {command}; done; echo "went"-on"""
    terminal.type(f"{loop}\n" if shell == "prompt" else f"bash <<'END'\n{loop}\nEND\n")


@pytest.mark.parametrize("command, shell", [
    ("corral run", "prompt"), ("corral run", "script"), ("corral run -O -n 2", "script"),
    ("corral run --pty", "prompt")])
def test_ctrl_c_stops_a_loop(terminal, command, shell):
    loop_of(terminal, f"""{command} sh -c 'echo "started"-$CORRAL_STEP_ID; exec sleep 600'""",
            shell)
    step = terminal.expect(r"started-([\d.]+)\r")[1]
    terminal.type("\x03")
    record(job_of(step))
    terminal.await_shell()
    assert terminal.ask("$?") == "130"


def test_ctrl_c_stops_a_loop_whose_job_still_waits(terminal):
    hold_the_node()
    loop_of(terminal, "corral run true", "script")
    terminal.expect("is waiting")
    terminal.type("\x03")
    until(lambda: len(query("list")) == 2)
    assert terminal.ask("$?") == "130"


def test_a_loop_goes_on_if_the_command_handles_ctrl_c(terminal):
    loop_of(terminal, """corral run sh -c 'trap "exit 130" INT; echo "started"-'$i'; """
            """while :; do sleep 1; done'""", "script")
    for turn in "12":
        terminal.expect(f"started-{turn}")
        terminal.type("\x03")
    terminal.expect("went-on")


def test_the_shell_stops_continues_and_kills_it_as_any_command(terminal):
    terminal.type("""corral run sh -c 'echo "started"-$CORRAL_STEP_ID; exec sleep 600'\n""")
    step = terminal.expect(r"started-([\d.]+)\r")[1]
    terminal.type("\x1a")
    terminal.expect("Stopped")
    assert terminal.ask("$?") == str(128 + signal.SIGTSTP)
    terminal.type("bg\n")
    assert terminal.ask("$(jobs -r | wc -l) in the background") == "1 in the background"
    terminal.type("kill -TTIN %1; wait %1\n")
    assert terminal.ask("$?") == str(128 + signal.SIGTTIN)
    terminal.type("kill %1\n")
    assert record(step)["signal"] == signal.SIGTERM


def test_a_pager_behind_it_gets_the_keys(terminal, folder):
    (folder / "pager").write_text("read; stty -icanon </dev/tty; echo paging; read -n 1 <$1; "
                                  "head -c 3 /dev/tty | tr a-z A-Z")
    run("mkfifo", folder / "go")
    terminal.type(f"cd {folder}; corral run sh -c 'echo; echo $CORRAL_STEP_ID >id; "
                  "exec sleep 600' | bash pager go\n")
    terminal.expect("paging")
    terminal.type("abc")
    terminal.expect("abc")
    corral("run", "-O", "tee", folder / "go", input="x")
    terminal.expect("ABC")


def test_keys_that_no_task_can_read_are_left_for_the_shell(terminal):
    terminal.type("""corral run -i none sh -c 'echo "started"-$CORRAL_STEP_ID; exec sleep 600'\n""")
    step = terminal.expect(r"started-([\d.]+)\r")[1]
    terminal.type('echo "typed"-ahead\n')
    corral("cancel", step)
    terminal.expect("typed-ahead")


def test_a_resized_window_is_passed_on(terminal):
    terminal.type("""corral run sh -c 'trap "echo re\\"\\"sized; exit" WINCH; read a; """
                  """echo "wat"ching; while :; do sleep 1; done'\ngo\n""")
    terminal.expect("watching")
    terminal.resize(41, 132)
    terminal.expect("resized")


@pytest.mark.parametrize("shell", ["bash --norc", "dash", "zsh -f"])
@pytest.mark.parametrize("end, notice", [
    (("cancel",), "cancelled: it was cancelled by alice"),
    (("update", "-t", "1s"), "timeout: it reached its time limit"),
], ids=["cancel", "limit"])
def test_an_interactive_shell_is_told_and_hung_up_on(terminal, shell, end, notice):
    configure(kill_wait=600)
    terminal.type(f"PS1=in''side: corral alloc {shell}\n")
    terminal.expect("inside:")
    job = terminal.ask("$CORRAL_JOB_ID")
    corral(*end, job)
    terminal.expect(notice)
    record(job)
    terminal.expect(notice)  # The client's own, once the terminal is the outer shell's again.
    assert terminal.ask("$CORRAL_JOB_ID") == ""


def test_a_script_on_a_terminal_keeps_its_grace(terminal):
    configure(kill_wait=600)
    terminal.type("""corral alloc bash -c 'trap "read a; echo saved-\\$a; exit" TERM; """
                  """echo "job"-$CORRAL_JOB_ID; sleep 600 & wait'\n""")
    corral("cancel", terminal.expect(r"job-(\d+)\r")[1])
    terminal.expect("cancelled by alice")
    terminal.type("it\n")
    terminal.expect("saved-it")


def test_a_detached_step_that_its_job_leaves_behind_is_pointed_to_submit(folder):
    last_line = "corral run -d -o step.out sleep 600"
    result = corral("alloc", "-O", "sh", "-c", last_line, cwd=folder)
    step = result.stdout.strip()
    assert f"cancelling step {step}" in result.stderr and "corral submit" in result.stderr
    record(step)
    assert (folder / "step.out").read_text() == f"corral: step {step} cancelled: its job ended\n"
    batch("-W", "-O", "-o", "job.out", "--wrap", last_line, cwd=folder)
    assert "corral submit" in (folder / "job.out").read_text()


def test_one_that_was_waited_for_draws_no_notice():
    script = "corral wait $(corral run -d -o none true)"
    assert corral("alloc", "-O", "sh", "-c", script).stderr == ""


@pytest.mark.parametrize("limit, command, status", [(600, "true", 0), (2, "sleep 600", 124)])
def test_a_step_with_a_terminal_ends_under_timeout_in_a_script(terminal, limit, command, status):
    settings = terminal.settings()
    terminal.type(f"sh -c 'timeout {limit} corral run --pty {command}; echo status=$?'\n")
    assert terminal.expect(r"status=(\d+)\s")[1] == str(status)
    assert terminal.settings() == settings


@pytest.mark.parametrize("flag", ["--pty", ""])
def test_a_step_starts_in_the_background_and_gets_the_keys_that_were_typed_ahead(terminal, flag):
    terminal.type(f"""corral run {flag} sh -c 'echo re""ady; read x; echo "got $x"' &\n""")
    terminal.expect("ready")
    terminal.type("sleep 0.2; fg\nkeys\n")
    terminal.expect("got keys")
