"""Output arrives whole, in order and complete, or the step says why not."""

import collections
import re
import signal
from pathlib import Path
from subprocess import DEVNULL

import pytest

from harness import journal
from harness.node import attached, batch, cgroup_of, corral, kill, read_line, record, recorded
from harness.terminal import Terminal
from harness.users import PATIENCE, finish, root, run, start

# awk writes full blocks, which end in the middle of a line.
PRINT = """awk 'BEGIN { for (i = 0; i < 20000; i++) print ENVIRON["CORRAL_PROCID"], i, "end" }'"""


def shell(script, folder, **options):
    return run("bash", "-o", "pipefail", "-c", script, cwd=folder, **options)


def by_rank(text):
    lines = collections.defaultdict(list)
    for line in text.splitlines():
        rank, _, rest = line.partition(" ")
        lines[rank].append(rest)
    return lines


def test_tasks_that_copy_a_file_to_one_file_overwrite_nothing(folder):
    shell("seq 200000 >src; corral run -O -n 8 cat src >t", folder)
    assert collections.Counter((folder / "t").read_text().splitlines()) \
        == {str(number): 8 for number in range(1, 200001)}


@pytest.mark.parametrize("command", [
    "corral run -O -n 8 sh print | cat >out",
    "corral run -O -n 8 sh print >out",
    "corral run -O -n 8 -o out sh print",
    "corral wait $(corral run -d -O -n 8 sh print); mv corral-*.out out",
    "corral submit -W -O -o out --wrap 'corral run -n 8 sh print'",
], ids=["pipe", "redirection", "file", "detached", "script"])
def test_lines_of_several_tasks_are_whole_and_in_order(folder, command):
    (folder / "print").write_text(PRINT)
    shell(command, folder)
    expected = [f"{number} end" for number in range(20000)]
    assert by_rank((folder / "out").read_text()) == {str(rank): expected for rank in range(8)}


def test_steps_side_by_side_in_a_script_do_not_tear_each_others_lines(folder):
    (folder / "print").write_text(PRINT)
    batch("-W", "-O", "-o", "out", "--wrap", "for i in 1 2 3 4; do corral run -n 4 sh print & done;"
          "for i in $(seq 5000); do echo script $i; done; wait", cwd=folder)
    lines = by_rank((folder / "out").read_text())
    assert lines.pop("script") == [str(number) for number in range(1, 5001)]
    expected = {f"{number} end": 4 for number in range(20000)}
    assert {rank: collections.Counter(own) for rank, own in lines.items()} \
        == {str(rank): expected for rank in range(4)}


@pytest.mark.parametrize("command", [
    "corral run -o out sh job", "corral run -O -n 2 sh job >out 2>&1",
    "corral submit -W -o out --wrap '/usr/libexec/corral/slurm/srun sh job'"])
def test_reopening_a_stream_erases_nothing_and_keeps_the_order(folder, command):
    (folder / "job").write_text("#!/bin/sh\n[ $CORRAL_PROCID = 0 ] || exit 0\n"
                                "echo a; echo b >/dev/stderr; echo c >/dev/stdout; echo d >&2\n")
    shell(command, folder)
    assert (folder / "out").read_text() == "a\nb\nc\nd\n"


def test_one_task_has_the_callers_own_descriptors(folder):
    shell("corral run readlink /proc/self/fd/1 /proc/self/fd/2 >out 2>err", folder)
    assert (folder / "out").read_text() == f"{folder}/out\n{folder}/err\n"


def test_output_without_lines_gains_and_loses_no_byte(folder):
    assert corral("run", "-O", "-n", "3", "printf", "x").stdout == "xxx"
    assert shell("corral run -O -n 4 head -c 20M /dev/zero | wc -c", folder).stdout \
        == f"{80 << 20}\n"


@pytest.mark.parametrize("options", ["-n 1 -o /dev/tty", "-n 3", "-n 3 -l"])
def test_a_prompt_shows_before_its_line_ends(options):
    with Terminal() as terminal:
        terminal.type(f"corral run -O -i 0 {options} sh -c "
                      """'[ $CORRAL_PROCID = 0 ] && printf "na""me? " && read a && """
                      """echo "hi $a"'\n""")
        terminal.expect(r"name\? ")
        terminal.type("you\n")
        terminal.expect("hi you")


def test_a_progress_bar_shows_in_the_file_while_it_runs(folder):
    step = corral("run", "-d", "-O", "-n", "2", "sh", "-c",
                  r"[ $CORRAL_PROCID = 0 ] && printf '\r50%%'; sleep 600",
                  cwd=folder).stdout.strip()
    follower = start("corral", "logs", "-f", step, text=False)
    assert run("head", "-c", "4", stdin=follower.stdout, text=False).stdout == b"\r50%"
    corral("cancel", step)
    finish(follower)


def test_a_reader_that_leaves_gives_the_tasks_sigpipe(folder):
    result = shell("corral run -O -n 3 yes | head -n 1", folder, status=128 + signal.SIGPIPE)
    assert (result.stdout, result.stderr) == ("y\n", "")


def test_the_relay_stays_small_though_no_line_ever_ends():
    client = attached("-O", "-n", "8", "--mpi=none", ready=0, stdin=-1,
                      script="read; exec cat /dev/zero")
    (relay,) = (cgroup_of(client.step) / "helper/cgroup.procs").read_text().split()
    print(file=client.stdin, flush=True)
    run("head", "-c", "300M", stdin=client.stdout, stdout=DEVNULL)
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{relay}/status").read_text())[1]
    assert int(peak) < 32 << 10
    client.stdout.close()
    assert client.wait(PATIENCE) == 128 + signal.SIGPIPE


@pytest.mark.parametrize("command, cause", [
    ("corral run -o /dev/full echo lost", "/dev/full: No space left"),
    ("corral run -O -n 2 echo lost >/dev/full", "stdout: No space left"),
    ("ulimit -f 8; corral run -o out seq 100000", "out: File too large"),
])
def test_a_full_destination_fails_the_step(folder, command, cause):
    assert cause in shell(command, folder, status=125).stderr


@pytest.mark.parametrize("command", ["corral run -o out bash job", "corral run bash job >out",
                                     "corral submit -W -o out job"])
def test_what_still_writes_when_the_script_exits_is_waited_for(folder, command):
    # The filter writes nothing before the script has exited.
    (folder / "job").write_text("#!/bin/bash\nexec > >(tac | tee log)\nseq 50000\nexit 1\n")
    shell(command, folder, status=1)
    expected = "".join(f"{number}\n" for number in range(50000, 0, -1))
    assert (folder / "log").read_text() == (folder / "out").read_text() == expected


@pytest.mark.parametrize("script", ["stubborn exit", "stubborn exit >/dev/null; echo ready"])
def test_what_is_killed_after_that_wait_is_named(folder, script):
    result = recorded("-o", "out", "sh", "-c", script, cwd=folder)
    notice = f"corral: killed 1 process (stubborn) that step {result.record['id']} left running"
    assert result.stderr.startswith(notice)
    assert (folder / "out").read_text() == "ready\n" + result.stderr


def test_the_journal_gets_every_line_despite_its_rate_limit():
    step = corral("run", "-d", "-o", "journal", "seq", "200000").stdout.strip()
    corral("wait", step)
    assert corral("logs", step, user="root").stdout.split() == list(map(str, range(1, 200001)))


def test_the_journal_has_an_entry_for_each_line_of_modest_output():
    step = recorded("-O", "-n", "2", "-o", "journal", "sh", "-c",
                    "seq 2; printf e >&2").record["id"]
    entries = journal.entries(f"CORRAL_STEP_ID={step}", "CORRAL_PROCID=1")
    assert sorted((entry["CORRAL_STREAM"], entry["MESSAGE"]) for entry in entries) \
        == [("stderr", "e"), ("stdout", "1"), ("stdout", "2")]


def test_a_lowered_rate_limit_is_kept_to():
    setting = Path("/run/systemd/journald.conf.d/test.conf")
    setting.parent.mkdir(exist_ok=True)
    setting.write_text("[Journal]\nRateLimitIntervalSec=1s\nRateLimitBurst=40\n")
    root("systemctl", "restart", "systemd-journald")
    try:
        step = recorded("-o", "journal", "sh", "-c", "for i in $(seq 9000); do echo $i; done")
        assert corral("logs", step.record["id"], user="root").stdout.split() \
            == list(map(str, range(1, 9001)))
    finally:
        setting.unlink()
        root("systemctl", "restart", "systemd-journald")


@pytest.mark.parametrize("job", ["alloc -O -o o --open-mode=append sh -c",
                                 "submit -W -O -o o --open-mode=append --wrap"])
def test_steps_inherit_the_open_mode_unless_they_give_their_own(folder, job):
    shell(f"echo old | tee o >p; corral {job} 'corral run -o o echo step; "
          "echo echo sweep | corral map -o o - 2>/dev/null; "
          "corral run -o p --open-mode=truncate echo new'", folder)
    assert [(folder / name).read_text() for name in "op"] == ["old\nstep\nsweep\n", "new\n"]


@pytest.mark.parametrize("command, stdout, stderr", [
    ("corral run -i <(echo x) cat", "x\n", ""),
    ("corral run -O -n 2 -i <(echo x) cat", "x\nx\n", ""),
    ("corral run -o >(tr a-z A-Z) sh -c 'echo a; echo b >&2'", "A\nB\n", ""),
    ("corral run -O -n 2 -o none -e >(tr a-z A-Z) sh -c 'echo a; echo b >&2'", "B\nB\n", ""),
    ("corral run -o /dev/stderr -e /dev/stdout sh -c 'echo a; echo b >&2'", "b\n", "a\n"),
])
def test_names_of_the_callers_descriptors_work(folder, command, stdout, stderr):
    result = shell(command, folder)
    assert (result.stdout, result.stderr) == (stdout, stderr)


@pytest.mark.parametrize("command, cause", [("corral run -d -o >(cat) true", "--detach"),
                                            ("corral run -i /dev/fd/3 true", "no such descriptor")])
def test_such_a_name_that_cannot_work_is_refused(folder, command, cause):
    assert cause in shell(command, folder, status=125).stderr


@pytest.mark.parametrize("options", [(), ("-O", "-n", "2", "-l"), ("-o", "journal"), ("--pty",)])
def test_a_time_limit_is_the_logs_last_line(folder, options):
    step = corral("run", "-d", "-t", "1s", *options, "sh", "-c", "printf half; exec sleep 600",
                  cwd=folder).stdout.strip()
    corral("wait", step, status=124)
    *before, last = corral("logs", step, user="root").stdout.splitlines()
    assert last == f"corral: step {step} timeout: it reached its time limit of 1s"
    assert all(line.endswith("half") for line in before)


def test_a_cancel_is_the_last_line_after_what_a_script_and_its_step_say_to_it(folder):
    (folder / "step").write_text("trap 'echo saved; exit' TERM; echo ready; sleep 600 & wait")
    job = batch("-O", "--wrap", "corral run sh step", cwd=folder)
    follower = start("corral", "logs", "-f", job)
    assert read_line(follower) == "ready"
    corral("cancel", job)
    lines = finish(follower).stdout.splitlines()
    assert (lines[0], lines[-1]) \
        == ("saved", f"corral: job {job} cancelled: it was cancelled by alice")


def test_a_script_whose_interpreter_is_missing_finds_the_reason_in_its_file(folder):
    run("cp", "/bin/sh", folder / "shell")
    job = batch("--hold", "-o", "out", "-", input=f"#!{folder}/shell\ntrue\n", cwd=folder)
    (folder / "shell").unlink()
    corral("release", job)
    assert record(job)["exit_code"] == 127
    assert (folder / "out").read_text() \
        == f"corral: job {job} failed: cannot run {folder}/shell: No such file or directory\n"


def test_the_death_of_the_relay_fails_the_step():
    client = attached("-l", "--mpi=none")
    (relay,) = (cgroup_of(client.step) / "helper/cgroup.procs").read_text().split()
    kill(int(relay))
    assert "its helper was killed" in finish(client, 125).stderr
