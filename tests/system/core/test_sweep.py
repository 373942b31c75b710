"""corral map."""

import re
import signal
import tempfile
from pathlib import Path

import pytest

from harness.node import (await_state, corral, job_of, kill, pids_named, query, read_line, record,
                          step_keeper, submit)
from harness.terminal import Terminal
from harness.users import finish, root, run, start


def sweep(lines, *options, status=0, **more):
    """The result, with the sweep's step as `step` and its commands' records as `commands`."""
    result = corral("map", *options, "-", input=lines, status=status, **more)
    result.step = query("acct", "-X", user="alice")[-1]["id"] + ".0"
    result.commands = query("acct", result.step)[1:]
    return result


def states(commands):
    return [each["state"] for each in commands]


def test_each_command_has_its_own_cgroup_index_and_record_but_no_unit():
    probe = "echo $CORRAL_INDEX $(grep ^0:: /proc/self/cgroup)\r\n"
    result = sweep("\ufeff# two\r\n\r\n" + probe * 2 + "burn 1 300 >/dev/null", "-j", "1")
    first, second = (line.split() for line in result.stdout.splitlines())
    assert (first[0], second[0]) == ("0", "1") and first[1] != second[1]
    assert first[1].rpartition("/")[0] == second[1].rpartition("/")[0]
    assert result.stderr == "corral: 3 commands: 3 completed\n"
    assert [each["id"] for each in result.commands] == [f"{result.step}_{n}" for n in range(3)]
    used = [each["cpu_user_usec"] + each["cpu_system_usec"] for each in result.commands]
    assert used[0] < 100_000 and used[2] >= 300_000
    assert "burn 1 300" in corral("status", f"{job_of(result.step)}_2").stdout


def test_no_cgroup_of_an_ended_command_stays():
    last = ("cd /sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/..; "
            "until [ $(ls -d c*/ | wc -l) = 1 ]; do sleep 0.05; done; ls -d c*/")
    # The other slot's last command has no successor. The feeder's cgroup is "0".
    result = sweep("true\n" * 20 + f"{last}\nsleep 0.2\n", "-O", "-j", "2", "--time", "20s")
    assert result.stdout == "c20-1/\n"


def test_output_of_different_commands_does_not_mix():
    commands = "".join(f"seq 30000 | sed s/.*/{n}/\n" for n in range(8))
    lines = sweep(commands, "-O", "-j", "4").stdout.split()
    assert sorted(lines[::30000]) == list("01234567")
    assert lines == [name for name in lines[::30000] for _ in range(30000)]


def test_at_most_j_commands_run_at_once():
    commands = sweep("sleep 0.1\n" * 9, "-O", "-j", "3").commands
    assert max(sum(other["start_usec"] <= each["start_usec"] < other["end_usec"]
                   for other in commands) for each in commands) == 3


def test_each_command_can_have_its_own_file(folder):
    result = sweep("echo a; echo b >&2\necho c\n", "-o", "%2a.out", cwd=folder)
    assert [(folder / name).read_text() for name in ("00.out", "01.out")] == ["a\nb\n", "c\n"]
    assert corral("logs", f"{result.step}_1").stdout == "c\n"


def test_failures_are_retried_limited_and_tallied(folder):
    result = sweep("test -e once || ! touch once\nexit 3\nstubborn\nstubborn exit\n",
                   "--retries", "1", "-t", "1s", cwd=folder, status=124)
    assert [(each["state"], each["attempts"]) for each in result.commands] \
        == [("completed", 2), ("failed", 2), ("timeout", 2), ("completed", 1)]
    assert "command 1 (exit 3): it exited with code 3" in result.stderr
    assert "4 commands: 2 completed, 1 failed, 1 timeout" in result.stderr


def test_what_a_command_leaves_behind_is_gone_before_the_next_starts():
    assert sweep("stubborn exit\n! pgrep -r S,R stubborn\n", "-j", "1").stdout == "ready\n"


def test_resume_runs_only_what_has_not_completed(folder):
    lines = "echo 0\ntest -e a && echo 1\ntest -e b && echo 2\n"
    options = ("-j", "1", "-o", "out")
    first = sweep(lines, *options, cwd=folder, status=1)
    run("touch", folder / "a")
    second = sweep(lines, *options, "--resume", job_of(first.step), cwd=folder, status=1)
    run("touch", folder / "b")
    sweep(lines.replace("echo 0", "echo edited"), *options, "--resume", second.step, cwd=folder)
    assert re.findall(r"^\w+$", (folder / "out").read_text(), re.M) == ["0", "1", "edited", "2"]


def test_resume_after_a_line_was_added_runs_only_that_and_overwrites_no_file(folder):
    lines = "".join(f"echo {n} $CORRAL_INDEX\n" for n in range(500))
    first = sweep(lines, "-o", "%a", cwd=folder)
    lines = "echo new $CORRAL_INDEX\n" + lines
    second = sweep(lines, "-o", "%a", "--resume", first.step, cwd=folder)
    assert "1 command: 1 completed; 500 skipped" in second.stderr
    assert "lines have moved" in second.stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} \
        == {"500": "new 500\n", **{str(n): f"{n} {n}\n" for n in range(500)}}
    assert sweep(lines, "-o", "%a", "--resume", second.step, cwd=folder).commands == []


def test_resume_tells_long_lines_apart_by_their_ends():
    long = ": " + "x" * 20_000
    first = sweep(f"{long}; echo a\n")
    assert sweep(f"{long}; echo b\n{long}; echo a\n", "--resume", first.step).stdout == "b\n"


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as path:
        root("mount", "-t", "tmpfs", "-o", "size=200K,mode=1777", "tmpfs", path)
        yield Path(path)
        root("umount", path)


@pytest.mark.parametrize("options", [("-o", "out"), ("-o", "out%a"), ("-d", "-o", "out"), ()],
                         ids=["one-file", "own-files", "detached", "redirected"])
def test_a_command_is_done_only_once_its_output_is_written(small_disk, folder, options):
    # Each hides the failure of its own writes, as many programs do.
    (folder / "list").write_text("".join(f"yes {n:04} | head -2000; echo end{n} >&2; true\n"
                                         for n in range(40)))

    def attempt(*more):
        result = run("bash", "-c", 'corral map "$@"' + ("" if options else " >>out"), "bash",
                     "-O", "-j", "4", *options, *more, folder / "list", cwd=small_disk, status=None)
        step = query("acct", "-X", user="alice")[-1]["id"] + ".0"
        return step, record(step)["exit_code"], result.stderr

    step, status, words = attempt()
    assert status == 125
    assert "-d" in options or re.search("cannot write to .*: No space left.*--resume", words, re.S)
    failed = [each for each in query("acct", step)[1:] if each["state"] != "completed"]
    assert {each["reason"] for each in failed} \
        == {"its output could not be written: No space left on device"}
    root("mount", "-o", "remount,size=2M", small_disk)
    assert attempt("--resume", step)[1] == 0
    written = "".join(path.read_text() for path in small_disk.iterdir())
    assert sorted(re.findall(r"^\d+$", written, re.M)) \
        == [f"{n:04}" for n in range(40) for _ in range(2000)]


def test_a_command_whose_output_nobody_took_is_not_done():
    client = start("corral", "map", "-", stdin=-1)
    client.stdin.write("echo $CORRAL_STEP_ID; seq 1000000\n")
    client.stdin.flush()
    step = read_line(client)
    client.stdout.close()
    assert client.wait() == 128 + signal.SIGPIPE
    client.stdin.close()
    client.stderr.close()
    assert states(query("acct", step)[1:]) == ["failed"]


def test_a_slow_reader_holds_back_no_command_that_runs(folder):
    run("mkfifo", folder / "go", folder / "done")
    client = start("corral", "map", "-O", "-j", "2", "-", stdin=-1, cwd=folder)
    client.stdin.write("seq 200000\ncat go; seq 200000; echo >done\n")
    client.stdin.flush()
    assert read_line(client) == "1"
    run("sh", "-c", ": >go; cat done", cwd=folder)
    assert finish(client).stdout.count("\n") == 399_999


@pytest.mark.parametrize("status", [0, 3])
def test_corrals_own_words_go_to_the_clients_stderr_and_not_to_the_file(folder, status):
    result = sweep(f"echo a; echo b >&2; exit {status}\n", "-o", "out", cwd=folder, status=status)
    assert (folder / "out").read_text() == corral("logs", result.step).stdout == "a\nb\n"
    assert "corral: 1 command: 1 " in result.stderr
    assert ("exited with code 3" in result.stderr) == ("--resume" in result.stderr) == (status > 0)


@pytest.mark.parametrize("output", [None, "out", "out%a"])
def test_reopening_stdout_or_stderr_keeps_what_was_written(folder, output):
    line = "echo 1; echo 2 >/dev/stdout; echo 3; echo 4 >&2; echo 5 >/dev/stderr; echo 6 >&2\n"
    result = sweep(line * 2, "-j", "1", *(("-o", output) if output else ()), cwd=folder)
    written = result.stdout + result.stderr + "".join(path.read_text() for path in folder.iterdir())
    assert sorted(re.findall(r"^\d$", written, re.M)) == sorted("123456" * 2)


def test_what_a_commands_tee_writes_last_is_kept():
    line = "bash -c 'exec > >(tee /dev/null); echo $CORRAL_INDEX'\n"
    assert sorted(map(int, sweep(line * 50).stdout.split())) == list(range(50))


def test_a_function_that_bash_exported_is_there_for_a_line_and_for_its_script(folder):
    (folder / "job.sh").write_text("#!/bin/bash\nmodule load gcc\n")
    (folder / "job.sh").chmod(0o755)
    (folder / "list").write_text("./job.sh\nmodule load mpi\necho 'a\\tb'\n")
    result = run("bash", "-c", 'module() { echo "$2"; }; export -f module; corral map -j 1 list',
                 cwd=folder)
    assert result.stdout == "gcc\nmpi\n" + run("sh", "-c", "echo 'a\\tb'").stdout


def endless_sweep():
    client = start("corral", "map", "-O", "-j", "2", "-", stdin=-1)
    client.stdin.write("echo $CORRAL_STEP_ID\nsleep 600\n"
                       "until pgrep -x sleep; do :; done >/dev/null; echo ready\n")
    client.stdin.flush()
    client.step = read_line(client)
    assert read_line(client) == "ready"
    return client


@pytest.mark.parametrize("end, status, state", [
    (lambda client: corral("cancel", client.step), 143, "cancelled"),
    (lambda client: client.send_signal(signal.SIGINT), 130, "failed"),
    (lambda client: kill(step_keeper(client.step)), 125, "lost"),
], ids=["cancel", "interrupt", "keeper-death"])
def test_an_ended_sweep_leaves_nothing_and_records_what_ran(end, status, state):
    client = endless_sweep()
    root("systemctl", "restart", "corrald")
    end(client)
    assert client.wait() == status
    finish(client, status)
    record(job_of(client.step))
    assert not pids_named("sleep")
    assert states(query("acct", client.step)[1:]) == ["completed", state, "completed"]


@pytest.mark.parametrize("sweep_ends", [False, True])
def test_the_records_of_commands_are_synced_with_no_daemon(sweep_ends):
    client = start("corral", "map", "-", stdin=-1)
    client.stdin.write("echo $CORRAL_STEP_ID\n")
    client.stdin.flush()
    step = read_line(client)
    root("systemctl", "stop", "corrald")
    with start("strace", "-f", "-y", "-e", "trace=fsync", "-e", "signal=none", "-o", "/dev/fd/1",
               "-p", step_keeper(step), user="root") as tracer:
        try:
            assert "attached" in tracer.stderr.readline()
            client.stdin.write("true\n")
            client.stdin.flush()
            if sweep_ends:
                finish(client)
            due = {f"{step}.commands/0", f"{step}.commands>", f"{step}.start>", "spool>"}
            while due:
                line = read_line(tracer)
                due = {name for name in due if name not in line}
        finally:
            tracer.kill()
    if not sweep_ends:
        finish(client)


def test_a_detached_sweep_of_thousands_has_every_record(folder):
    (folder / "100%t").write_text("true\n" * 3000)
    step = corral("map", "-d", "100%t", cwd=folder).stdout.strip()
    corral("wait", step)
    assert corral("logs", step).stdout == "corral: 3000 commands: 3000 completed\n"
    assert corral("acct", "-nP", "-o", "JobID", step).stdout.split()[1:] \
        == [f"{step}_{n}" for n in range(3000)]


def test_a_sweep_in_an_allocation_stays_in_it():
    job, step = corral("alloc", "bash", "-c", "echo $CORRAL_JOB_ID; "
                       "corral map <(echo printenv CORRAL_STEP_ID)").stdout.split()
    assert step == f"{job}.1"


def test_a_terminal_shows_progress():
    with Terminal() as terminal:
        terminal.type("printf 'true\\nsleep 600\\n' | corral map -\n")
        terminal.expect("1 command: 1 completed; 1 running")
        terminal.type("\x03")
        terminal.expect("corral map --resume")


@pytest.mark.parametrize("arguments, lines, message", [
    (["missing"], None, "cannot read missing"),
    (["/tmp"], None, "Is a directory"),
    (["-d", "-"], "", "in a file"),
    (["-"], "echo hi".encode("utf-16-le").decode(), "NUL byte"),
    (["-o", "/no/such/%a", "-"], "true\n", "cannot open the output file /no/such/0"),
])
def test_a_mistake_is_named(arguments, lines, message):
    assert message in corral("map", *arguments, input=lines, status=125).stderr


def test_only_a_sweep_can_be_resumed():
    step = submit("true")
    await_state(step, "completed")
    assert "is not a sweep" in corral("map", "--resume", step, "-", status=125).stderr
