"""list, top, acct and the rest, on a terminal and in a pipe."""

import re

import pytest

from harness.node import (attached, await_state, batch, configure, corral, hold_the_node, job_of,
                          query, record, status, submit, until)
from harness.terminal import Terminal
from harness.users import root, run, start
from system.manual.pages import commands
from system.tools.screens import row, screen, width

LONG = "a-very-long-name-" * 8


@pytest.mark.parametrize("columns", [80, 160])
def test_every_screen_fits_on_a_crowded_node(columns, folder):
    (folder / "commands").write_text(f"false {LONG}\nsleep 600 # {LONG}\n")
    failed = batch("-J", LONG, "-o", folder / LONG, "--wrap", f"echo {LONG}; exit 1")
    record(failed)
    sweep = corral("map", "-d", "-O", "-j1", "-t", "1-0", "commands", cwd=folder).stdout.strip()
    holder = hold_the_node("-J", "模型训练" * 8, "-t", "30-0")
    array = batch("--array=1,4,9,16,25,36,49,64,81,100,121%2", "-t", "5", "-J", LONG, wrap="true")
    batch(f"--dependency=afterok:{array}:{job_of(holder)}", wrap="true", user="operator1")
    until(lambda: (status(sweep)["tally"] or {}).get("failed"))
    for words in (["list"], ["list", "-s"], ["list", "--tree"], ["list", "--by-user"], ["acct"],
                  ["acct", "--group-by", "name"], ["acct", "--unused", "cpus"], ["top", "-n1"],
                  ["node"], ["node", "topology"], ["doctor"], ["energy", "--all"],
                  ["logs", "--events", failed],
                  *([verb, id] for verb in ("status", "report") for id in (failed, sweep, array))):
        assert screen(*words, columns=columns, user="root"), words


def test_help_fits_80_columns_and_uses_more():
    for words in [[], *([name] for name in commands())]:
        assert max(map(len, corral(*words, "--help").stdout.splitlines())) <= 80, words
    assert len(screen("run", "--help", columns=160)) < len(screen("run", "--help"))


def test_wide_characters_shift_no_column_and_a_wide_terminal_shows_more_of_a_name():
    for name in ("模型训练", "e\u0301tude", LONG):
        corral("run", "-J", name, "true")
    for columns in (80, 200):
        lines = screen("acct", "-X", "-s", "completed", "--name", f"模型训练,e\u0301tude,{LONG}",
                       columns=columns)
        assert len({width(line[:line.index("completed")]) for line in lines[1:]}) == 1
        assert all("00:00:00" in line for line in lines[1:]) and len(lines) >= 4
    assert LONG[:100] in lines[-1] and LONG in corral("acct", "--name", LONG).stdout


def test_list_shows_counts_and_times_on_a_terminal_and_its_old_columns_in_a_pipe():
    running = job_of(hold_the_node("-t", "1h", "-J", "first"))
    waiting = batch("-n2", "-t", "5", "-J", "second", wrap="true")
    await_state(running, "running")
    lines = screen("list", columns=120)
    assert lines[0].split() == "ID USER NAME STATE CPUS TIME LIMIT NOTE".split()
    assert re.fullmatch(rf"{running} alice first running \d+ \ds 1h 59min \d+s left",
                        " ".join(row(lines, running)))
    assert re.match(rf"{waiting} alice second pending 2 - 5min starts by .*\d\d:\d\d; ",
                    " ".join(row(lines, waiting)))
    assert corral("list").stdout.split()[:9] == \
        "ID USER NAME STATE TIME LIMIT TASKS CPUS REASON".split()


def test_a_narrow_list_keeps_the_reason_and_the_end_of_a_name():
    hold_the_node("-t", "1h")
    batch("-n2", "-J", "resnet-imagenet-finetune-lr0.003", wrap="true", user="operator1")
    batch("--begin", "tomorrow", wrap="true", user="operator1")
    shown = " ".join(" ".join(screen("list", user="operator1")).split())
    assert "lr0.003 pending" in shown and "; needs 2 CPUs (0 free)" in shown
    assert re.search(r"not before \w+ \d+ 00:00$", shown)


def test_the_report_of_an_idle_job_has_no_high_bar():
    step = submit("sleep", "3.5")
    record(step)
    assert re.search(r"CPU: ▁+  up to 0.0 CPUs", corral("report", step).stdout)


def test_the_report_of_a_running_job_has_its_use_so_far_also_from_a_new_daemon():
    step = submit("sh", "-c", "timeout 2 sh -c 'while :; do :; done'; sleep 600")
    corral("run", "-O", "sleep", "4.5")
    root("systemctl", "restart", "corrald")
    points = until(lambda: status(step).get("samples"))["millicpus"]
    assert points[0] > 50 > points[3]
    assert re.search(r"CPU: [▂-█].*▁  up to ", corral("report", job_of(step)).stdout)
    assert not any(each.get("samples") for each in query("list"))


def test_list_filters_by_user_state_and_id():
    mine, bobs = job_of(submit("sleep", "600")), batch("--hold", wrap="true", user="bob")
    array = batch("--hold", "--array=1-3", wrap="true")
    await_state(mine, "running")
    for words, ids in ((["-u", "bob"], [bobs]), (["-u", "alice,bob", "-t", "PD"], [bobs, array]),
                       (["--state=running"], [mine]), ([f"{mine},{bobs}"], [mine, bobs]),
                       ([f"{array}_2"], [array]), ([f"{array}_9"], [])):
        assert re.findall(r"^\d+", corral("list", *words).stdout, re.M) == ids
    assert "corral acct -s failed" in corral("list", "-t", "failed", status=125).stderr


def test_an_array_folds_into_a_row_with_its_progress():
    array = batch("--array=1-9%2", "-O",
                  wrap="[ $SLURM_ARRAY_TASK_ID -lt 4 ] || sleep 600; [ $SLURM_ARRAY_TASK_ID != 2 ]")
    until(lambda: status(array)["tally"] == {"total": 9, "completed": 2, "failed": 1, "running": 2,
                                             "suspended": 0})
    _, line = screen("list", columns=120)
    assert re.fullmatch(rf"{array}_\[1-9%2\] alice wrap running .* 2 of 9 done, 1 failed, "
                        r"2 running; \d+s to go", " ".join(line.split()))
    assert [line.split()[0] for line in screen("list", "--elements", columns=120)[1:]] == \
        [f"{array}_[6-9%2]", f"{array}_4", f"{array}_5"]


def test_dependencies_are_drawn_as_a_tree():
    def after(*jobs):
        return batch(f"--dependency=afterok:{':'.join(jobs)}", wrap="true")

    top = batch("--hold", wrap="true")
    left, alone, right = after(top), batch("--hold", wrap="true"), after(top)
    last = after(top, left)
    lines = screen("list", "--tree", columns=120)[1:]
    assert [line[:line.index("alice")].rstrip() for line in lines] == \
        [top, f"├─{left}", f"│ └─{last}", f"└─{right}", alone]


def test_everyone_sees_who_uses_how_much_now_and_in_the_past():
    corral("run", "-J", "secret", "burn", "1", "300")
    await_state(submit("-c2", "-J", "secret", "sleep", "600"), "running")
    batch("--hold", "--array=1-50", wrap="true")
    (row,) = [row for row in query("list", "--by-user", user="bob") if row["running_jobs"]]
    assert row.pop("recent_use_usec") > 0 and row.pop("turn") >= 1
    assert row == {"user": "alice", "running_jobs": 1, "cpus": 2, "memory_bytes": None, "gpus": 0,
                   "waiting_jobs": 50, "weight": 1}
    totals = ["acct", "-a", "--group-by", "user"]
    assert query(*totals, user="bob") == query(*totals) != []
    assert "secret" not in "".join(screen("list", user="bob") + screen("top", "-n1", user="bob"))
    assert "may not" in corral("acct", "-a", "--group-by", "name", user="bob", status=125).stderr


def test_acct_ranks_jobs_and_users_by_what_they_left_unused():
    since = run("date", "--iso-8601=ns").stdout.strip().replace(",", ".")
    corral("run", "-J", "busy", "burn", "1", "1000", user="bob")
    corral("run", "-J", "idle", "-c2", "sleep", "2")
    jobs = query("acct", "-a", "--since", since, "--name", "busy,idle", "--unused", "cpus")
    assert [job["job"].split()[1:] for job in jobs] == [["alice", "idle"], ["bob", "busy"]]
    assert jobs[0]["unused_hours"] == pytest.approx(jobs[0]["held_hours"], rel=0.05)
    users = query("acct", "-a", "--since", since, "--unused", "cpus", "--group-by", "user",
                  user="bob")
    assert [each["user"] for each in users] == ["alice", "bob"]


def test_top_shows_the_load_outside_jobs_and_q_quits():
    client = attached(script="echo ready; exec sleep 600")
    with start("burn", "1", "60000", user="bob") as outsider, Terminal() as terminal:
        try:
            before = terminal.settings()
            terminal.type("corral top -d 0.3; echo status $?\n")
            terminal.expect(r"Outside jobs: (0\.[2-9]|[1-9]\d*\.\d) CPUs busy")
            terminal.expect(rf"{job_of(client.step)} +alice +bash +running")
            terminal.type("q")
            terminal.expect("status 0")
            assert terminal.settings() == before
        finally:
            outsider.kill()
    client.kill()


def test_what_people_type_works(folder):
    assert corral("run", "-K0", "-O", "-n2", "sh", "-c",
                  '[ $CORRAL_PROCID = 0 ] && exit 1; sleep 0.3; echo on', status=1).stdout == "on\n"
    assert corral("run", "-I5", "-J", "a,b", "echo", "-I5", "-K0").stdout == "-I5 -K0\n"
    assert corral("run", "-J", "-K0", "-ln", "1", "-I=5", "echo", "x").stdout == "0: x\n"
    for since in ("2020-01-01T00:00:00Z", "2020-01-01 01:00+01:00", "12/26/20", "1 hour ago"):
        assert corral("acct", "-XnP", "--since", since, "--name", "a,b", "-o", "JobName", "-o",
                      "State").stdout == "a,b|completed\n"
    corral("acct", "--since", "yesterday", "--until", "noon")
    corral("run", "-J", "eleven-long", "true")
    assert corral("acct", "-Xn", "--name", "eleven-long", "-o", "JobName%10").stdout == \
        "eleven-lo…\n"
    (folder / "job.sh").write_text("#!/bin/sh\n")
    hint = corral("alloc", "job.sh", cwd=folder, status=127).stderr
    assert "./job.sh" in hint and "corral submit job.sh" in hint
    configure("ReservedCPUs=0")
    assert "the system keeps CPU 0\n" in corral("node").stdout
