"""How far is my sweep, why did my job fail, and what should I ask for?"""

import re

import pytest

from harness.node import batch, corral, job_of, query, record, status, until
from harness.users import finish, root, run, start


def test_a_sweeps_running_commands_are_counted_shown_and_cancelled(folder):
    (folder / "commands").write_text("true\nfalse\nburn 1 200; sleep 600\nsleep 601\necho last\n")
    sweep = corral("map", "-d", "-O", "-j2", "--retries=1", "commands", cwd=folder).stdout.strip()
    job = job_of(sweep)
    until(lambda: status(job)["tally"] == {"total": 5, "completed": 1, "failed": 1, "running": 2,
                                           "suspended": 0})
    shown = corral("status", job).stdout
    assert re.search(r"Progress: 1 of 5 done, 1 failed, 2 running; \d+s to go", shown)
    assert re.search(rf"^{sweep}_3 +\d+s +sleep 601$", shown, re.M) and "corral-sweep" not in shown
    command = status(f"{job}_2")
    assert (command["state"], command["command"][-1]) == ("running", "burn 1 200; sleep 600")
    until(lambda: status(f"{job}_2")["cpu_user_usec"])  # It is listed before it has used any.
    assert "you may not" in corral("cancel", f"{job}_2", user="bob", status=125).stderr
    assert "can be cancelled, but not" in corral("suspend", f"{job}_2", status=125).stderr
    waiter = start("corral", "wait", f"{job}_2")
    corral("cancel", f"{job}_2")
    assert "cancelled by alice" in finish(waiter, 143).stderr
    assert (status(f"{job}_2")["attempts"], status(f"{job}_3")["state"]) == (1, "running")
    until(lambda: status(job)["tally"]["completed"] == 2)


@pytest.mark.parametrize("source", ["commands", "-"])
def test_an_ended_sweep_names_its_failures_and_resumes_without_its_file(folder, source):
    lines = "echo a\ncat missing\necho c\ncat missing missing\n"
    (folder / "commands").write_text(lines)
    said = corral("map", "-j1", "-o", "%a.out", source, input=lines, cwd=folder, status=1).stderr
    resume = re.search(r"corral (map --resume (\S+))", said)
    sweep = resume[2]
    report = corral("report", job_of(sweep)).stdout
    assert "failed: 2 of 4 commands did not complete: 1,3\n" in report
    assert "Commands: 4, of which 2 did not complete" in report and "Steps" not in report
    assert f"{sweep}_1 (cat missing) failed" in report and "corral map --resume" in report
    assert f"Command: corral map -j1 -o %a.out {source}" in report
    assert "cat: missing: No such file" in report
    assert not re.search("rank 0|libexec|RANK", report + corral("status", sweep).stdout)
    (folder / "0.out").unlink()
    said = corral(*resume[1].split(), "-t", "5", status=1).stderr
    (folder / "missing").write_text("found\n")
    assert "2 completed; 2 skipped" in corral(*re.search("map --resume .*", said)[0].split()).stderr
    assert (folder / "1.out").read_text() == "found\n" and not (folder / "0.out").exists()


def test_a_sweep_that_stopped_reading_a_pipe_is_not_resumed_from_its_records():
    said = run("sh", "-c", "yes 'sleep 600' | corral map -j1 --total-time 1s -", status=124).stderr
    assert "give them again" in corral(*re.search("map --resume .*", said)[0].split(),
                                       status=125).stderr


def test_report_gives_the_cause_the_file_and_its_last_lines_and_no_advice(folder):
    job = batch("-o", "out", "-e", "err", "--wrap", "seq 100; python3 -c 'import nothing'",
                cwd=folder)
    record(job)
    report = corral("report", job).stdout
    assert "failed: rank 0 exited with code 1" in report and "Next time" not in report
    assert f"The end of {folder}/err:\n" in report
    assert report.endswith("  ModuleNotFoundError: No module named 'nothing'\n")


def test_root_reads_the_last_lines_as_the_user(folder):
    job = batch("-o", "out", "--wrap", "ln -sf /etc/shadow out; exit 1", cwd=folder)
    record(job)
    assert "The end of" not in root("corral", "report", job)


def test_advice_draws_on_earlier_runs_of_the_same_name():
    def advice(name, script):
        job = batch("-J", name, wrap=script)
        record(job)
        return query("report", job, user="alice")["suggested_flags"], corral("report", job).stdout

    assert advice("lesson", "sleep 1")[0] == "-c 1 -t 1min"  # No memory is measured here.
    assert advice("other", "exit 1")[0] == ""
    flags, report = advice("lesson", "exit 1")
    assert flags == "-c 1 -t 1min" and "(from 1 run of that name)" in report
