"""History, reports, metrics and the journal; and a state disk that goes wrong."""

import csv
import io
import os
import re
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from harness import journal
from harness.node import (STATE, attached, await_clean, await_state, configure, corral, job_of,
                          query, read_line, record, recorded, submit)
from harness.users import finish, root, run, start

HOSTILE = '=cmd|"x",\'y\'\nCORRAL_STATE=forged\x1b[2J\\'
FALLBACK = Path("/run/corral/spool")
FAULT = "MESSAGE_ID=ca35e7d1608b4f74923fa0b8c6e1d5b7"


def finished(*arguments, **options):
    job = job_of(submit(*arguments, **options))
    record(job)
    return job


def rows(*arguments, user="root"):
    return corral("acct", "-n", "-P", *arguments, user=user).stdout.splitlines()


def test_acct_selects_like_sacct():
    good = finished("-J", "select", "true")
    bad = finished("-J", "select", "sh", "-c", "exit 3", user="bob")
    mine = ("--name", "select", "-o", "JobID")
    assert rows(*mine) == [good, f"{good}.0", bad, f"{bad}.0"]
    assert rows(*mine, "-X") == [good, bad]
    assert rows(*mine, "-X", "-u", "bob") == rows(*mine, "-X", "-s", "F") == [bad]
    assert rows(*mine, "-E", "now-1hours", "-S", "2020-01-01") == []
    assert rows("-j", f"{bad}.0", "-o", "user,State,ExitCode,AllocCPUS") == ["bob|failed|3:0|1"]


def test_totals_add_up_the_jobs():
    jobs = [record(finished("-J", "totals", "burn", "1", "200")) for _ in range(2)]
    (total,) = query("acct", "--name", "totals", "--group-by", "user")
    assert (total["user"], total["jobs"]) == ("alice", 2)
    assert total["used_cpu_hours"] * 3600e6 == pytest.approx(
        sum(job["cpu_user_usec"] + job["cpu_system_usec"] for job in jobs), rel=0.001)
    assert total["allocated_cpu_hours"] * 3600e6 == pytest.approx(
        sum(job["elapsed_usec"] for job in jobs), rel=0.001)


def test_a_cursor_exports_each_record_once(folder):
    export = ("-X", "-o", "JobID", "--name", "export", "--cursor-file", folder / "cursor")
    slow = job_of(submit("-O", "-J", "export", "sleep", "600"))
    quick = finished("-J", "export", "true")
    assert rows(*export) == [quick]
    corral("cancel", slow)
    record(slow)
    with open("/dev/full", "w") as full:
        corral("acct", *export, user="root", stdout=full, status=125)
    assert rows(*export) == [slow] and rows(*export) == []


def test_the_report_starts_with_the_cause_and_ends_with_advice():
    job = job_of(recorded("-O", "-n", "2", "-t", "3s", "sh", "-c",
                          "[ $CORRAL_PROCID = 1 ] && burn 1 60000; sleep 600",
                          status=124).record["id"])
    lines = corral("report", job).stdout.splitlines()
    assert "timeout: it reached its time limit of 3s" in lines[0]
    assert any("Balance: rank 1 used" in line for line in lines)
    assert any(re.search("CPU: [▁-█]{2}", line) for line in lines)
    assert lines[-1].strip() == "Next time: -n 2 -c 1 -t 1min"  # No memory is measured here.


def test_a_hostile_name_stays_text():
    step = submit("-J", HOSTILE, "sleep", "600")
    metrics = corral("metrics", "--names", user="root").stdout
    run("promtool", "check", "metrics", input=metrics)
    assert "forged" in metrics
    shown = [corral(*command).stdout for command in (("list",), ("status", step), ("top",))]
    corral("cancel", step)
    assert record(step)["name"] == HOSTILE
    shown += [corral(*command, step).stdout for command in (("acct",), ("report",))]
    for text in [*shown, metrics]:
        assert "\x1b" not in text and "\nCORRAL" not in text and "=cmd" in text

    table = corral("acct", "--csv", "-o", "JobName,State", step).stdout
    (_, (name, state)) = csv.reader(io.StringIO(table))
    assert name.startswith("'=cmd") and state == "cancelled"
    assert rows("-o", "JobName,State", step)[0].count("|") == 1
    entry = journal.await_entry(f"CORRAL_STEP_ID={step}", "CORRAL_STATE=cancelled")
    assert entry["CORRAL_STATE"] == "cancelled" and "\x1b" not in entry["CORRAL_NAME"]


def test_the_timer_writes_metrics_for_node_exporter():
    submit("sleep", "600")
    os.makedirs("/var/lib/prometheus/node-exporter", exist_ok=True)
    root("systemctl", "start", "corral-metrics.service")
    text = run("cat", "/var/lib/prometheus/node-exporter/corral.prom", user="service1").stdout
    assert "corral_up 1" in text and 'corral_jobs{state="running"} 1' in text


def test_the_journal_tells_a_jobs_story_and_explains_each_event():
    step = submit("sleep", "600")
    corral("cancel", step)
    journal.await_entry(f"CORRAL_JOB_ID={job_of(step)}",
                        "MESSAGE_ID=b48a0f27d6c34e91875e2d9a3c1b6f80")
    story = [entry["MESSAGE"] for entry in journal.entries(f"CORRAL_JOB_ID={job_of(step)}")]
    assert len(story) == 5
    for word in ("submitted", "started", "cancelled by uid 2001", "cancelled by alice"):
        assert any(word in message for message in story)
    assert root("journalctl", "-x", f"CORRAL_JOB_ID={job_of(step)}").count("Subject:") == 5


def test_an_age_without_a_unit_is_warned_of_and_erases_nothing():
    old = finished("true")
    time.sleep(1.1)  # The very thing under test: the record ages.
    configure("HistoryMaxAgeSec=1")
    warning = "HistoryMaxAgeSec=1 is not applied"
    assert warning in corral("node", "reload", user="root").stderr
    assert warning in corral("node").stdout and warning in journal.entries(FAULT)[-1]["MESSAGE"]
    assert rows("-X", "-o", "JobID", old) == [old]
    configure()
    assert query("node")["faults"] == []


def test_doctor_works_with_the_bus_down():
    assert "daemon" in corral("doctor").stdout
    result = corral("doctor", env={"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/tmp/no-bus"}, status=1)
    assert "failure  bus" in result.stdout and "To cure it" in result.stdout
    assert "ok       systemd" in result.stdout


@pytest.fixture
def small_disk():
    """The state on a file system of its own, which the test can fill or make read-only."""
    next_job = STATE / "next-job"
    root("systemctl", "stop", "corrald")
    counter = next_job.read_text()
    root("mount", "-t", "tmpfs", "-o", "size=2M,mode=755", "tmpfs", STATE)
    next_job.write_text(counter)
    yield
    root("systemctl", "stop", "corrald")
    counter = next_job.read_text()
    root("umount", "--lazy", STATE)
    next_job.write_text(counter)


@pytest.mark.parametrize("from_version_1", [False, True])
def test_old_records_expire_which_is_logged_and_frees_the_disk(small_disk, from_version_1):
    def size():
        return sum(path.stat().st_size for path in STATE.glob("history.db*"))

    root("mount", "-o", "remount,size=20M", STATE)
    count = 1000 + from_version_1
    corral("map", "-", input="true\n" * count)
    await_clean()
    if from_version_1:
        root("systemctl", "stop", "corrald")
        database = sqlite3.connect(STATE / "history.db")
        database.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
        database.close()
    before = size()
    time.sleep(1.1)  # The very thing under test: the records age.
    configure("HistoryMaxAgeSec=1s")
    entry = journal.await_entry(f"CORRAL_DELETED_RECORDS={count + 2}")
    assert f"deleted {count + 2} records" in entry["MESSAGE"]
    assert rows() == [] and size() < before / 5


def test_acct_shows_what_a_full_disk_keeps_out_of_the_history(small_disk):
    client = attached(script="echo ready; read", stdin=-1)
    job = job_of(client.step)
    run("cp", "/dev/zero", STATE / "filler", user="root", status=1)
    finish(client, input="\n")
    record(job)
    assert corral("acct", "-nP", "-o", "JobID").stdout == f"{job}\n{job}.0\n"
    assert corral("acct", "-nP", "-o", "JobID", user="bob").stdout == ""
    (STATE / "filler").unlink()
    result = corral("acct", "-nPX", "-o", "JobID")
    assert (result.stdout, result.stderr) == (f"{job}\n", "")


def test_a_sweep_ends_at_once_when_the_state_disk_fills(small_disk):
    configure(kill_wait=600)
    client = start("corral", "map", "-j", "1", "-", stdin=-1)
    client.stdin.write("echo ready\n")
    client.stdin.flush()
    assert read_line(client) == "ready"
    run("cp", "/dev/zero", STATE / "filler", user="root", status=1)
    # A long line, so that it is a command's start that the disk refuses.
    errors = finish(client, 125, input=f": {'x' * 10_000}\n" * 3).stderr
    assert "cannot keep the records of its commands" in errors and "--resume" in errors
    (STATE / "filler").unlink()


def test_a_full_disk_refuses_launches_and_keeps_the_record_of_what_runs(small_disk):
    client = attached(script="echo ready; read; exit 4", stdin=-1)
    run("cp", "/dev/zero", STATE / "filler", user="root", status=1)
    assert "No space left" in corral("run", "-O", "echo", "ran", status=125).stderr
    assert "state disk" in corral("doctor", status=1).stdout
    finish(client, 4, input="\n")
    assert record(client.step)["exit_code"] == 4
    (STATE / "filler").unlink()
    root("systemctl", "restart", "corrald")
    assert rows("-o", "ExitCode", job_of(client.step)) == ["4:0", "4:0"]


def test_a_read_only_disk_refuses_launches_and_destroys_nothing(small_disk):
    job = finished("true")
    await_clean()
    root("systemctl", "stop", "corrald")
    root("mount", "-o", "remount,ro", STATE)
    assert "Read-only file system" in corral("run", "true", status=125).stderr
    root("systemctl", "stop", "corrald")
    root("mount", "-o", "remount,rw", STATE)
    assert rows("-X", "-o", "State", job) == ["completed"]


def test_the_space_for_a_record_covers_the_names_of_its_files(small_disk, folder):
    client = attached("-O", "-n", "32", "-i", "0", "-e", "./" * 1500 + "%t", cwd=folder,
                      script="[ $CORRAL_PROCID != 0 ] || { echo ready; read; }", stdin=-1)
    await_state(client.step, "running")
    root("systemctl", "stop", "corrald")
    run("cp", "/dev/zero", STATE / "filler", user="root", status=1)
    finish(client, input="\n")
    on_disk = {path.stem for path in (STATE / "spool").glob("*.record")}
    assert on_disk == {client.step, job_of(client.step)}
    (STATE / "filler").unlink()
    assert len(record(client.step)["output_files"]) == 32


def test_a_record_that_the_disk_refused_waits_for_the_daemon(small_disk):
    client = attached(script="echo ready; read; exit 4", stdin=-1)
    await_state(client.step, "running")
    root("systemctl", "stop", "corrald")
    root("mount", "-o", "remount,ro", STATE)
    finish(client, 4, input="\n")
    assert record(client.step)["exit_code"] == 4
    root("systemctl", "stop", "corrald")
    root("mount", "-o", "remount,rw", STATE)
    assert rows("-o", "ExitCode", job_of(client.step)) == ["4:0", "4:0"]
    await_clean()
    assert not list(FALLBACK.iterdir())


def test_a_record_is_filed_once_though_its_marker_cannot_be_removed(small_disk):
    client = attached(script="echo ready; read; exit 4", stdin=-1)
    await_state(client.step, "running")
    root("mount", "--bind", "-o", "ro", STATE / "spool", STATE / "spool")
    root("systemctl", "restart", "corrald")
    finish(client, 4, input="\n")
    for _ in range(2):
        record(job_of(client.step))
        assert rows("-o", "ExitCode", job_of(client.step)) == ["4:0", "4:0"]
        root("systemctl", "restart", "corrald")
    root("systemctl", "stop", "corrald")
    root("umount", STATE / "spool")
    await_clean()
    assert not journal.entries(f"CORRAL_JOB_ID={job_of(client.step)}", "CORRAL_STATE=lost")
    assert not list(FALLBACK.iterdir())


@pytest.mark.parametrize("damage", ["garbage", "newer"])
def test_a_history_that_cannot_be_read_is_left_alone_and_no_record_is_lost(small_disk, damage):
    history = STATE / "history.db"
    if damage == "garbage":
        history.write_bytes(os.urandom(8192))
    else:
        with sqlite3.connect(history) as database:
            database.execute("PRAGMA user_version = 99")
        database.close()
    before, since = history.read_bytes(), f"--since=@{time.time()}"
    jobs = [finished("true") for _ in range(3)]
    assert "move a damaged file aside" in corral("acct", status=125).stderr
    assert history.read_bytes() == before
    assert len(journal.entries(FAULT, since)) == 1
    assert query("node")["faults"][0]["count"] > 1
    shutil.move(history, Path("/tmp") / history.name)
    root("systemctl", "reload", "corrald")
    assert rows("-X", "-o", "JobID") == jobs
