"""A task has the group, priorities and limits of whoever asked for it, and no more."""

import pytest

from harness.node import MANAGER, batch, corral, hold_the_node, record
from harness.users import root, run

PROBE = "id -gn; nice; ionice; chrt -p $$ | cut -d: -f2; cat /proc/self/limits"
WAYS = {
    "run": "corral run sh probe >seen",
    "output file": "corral run -o seen sh probe",
    "submit": "corral submit --wait -o seen --wrap 'sh probe'",
    "step of a script": "corral submit --wait -o seen --wrap 'corral run sh probe'",
    "sweep": "echo sh probe | corral map -o seen -",
    "busctl": f"id=$(busctl call {' '.join(MANAGER)} Run 'asa{{sv}}' 2 sh probe 2 cwd s $PWD "
              "output s seen | cut -d'\"' -f2); corral wait $id",
}


@pytest.mark.parametrize("way", WAYS)
def test_a_task_is_like_a_child_of_its_caller(folder, way):
    (folder / "probe").write_text(PROBE)
    (folder / "both").write_text(f"ulimit -n 900; ulimit -Sn 800; ulimit -v 99999999\n"
                                 f"sh probe >own; {WAYS[way]}")
    run("sg", "lab", "-c", "nice -n 19 ionice -c3 chrt -b 0 bash -e both", cwd=folder)
    seen = (folder / "seen").read_text()
    assert seen.split()[:4] == ["lab", "19", "idle", "SCHED_BATCH"]
    assert seen == (folder / "own").read_text()
    assert (folder / "seen").group() == "lab"


def test_no_limit_can_be_claimed_through_the_bus(folder):
    call = (f"busctl call {' '.join(MANAGER)} Run 'asa{{sv}}' -- 3 bash -c 'ulimit -n; ulimit -t' "
            f"2 output s {folder}/seen rlimits ax 32 {'-1 ' * 32}")
    step = run("bash", "-c", f"ulimit -n 500 -t 900; {call}").stdout.split('"')[1]
    assert record(step)["state"] == "completed"
    assert (folder / "seen").read_text() == "500\n900\n"


def test_no_group_or_priority_can_be_claimed_through_the_bus():
    refusal = run("busctl", "call", *MANAGER, "Run", "asa{sv}", "--", 1, "true", 1, "caller",
                  "a{sv}", 2, "gid", "u", 0, "nice", "i", -20, status=1)
    assert 'unknown option "caller"' in refusal.stderr


def test_a_waiting_job_loses_a_group_that_its_user_has_left_and_says_so(folder):
    job = run("sg", "lab", "-c", "corral submit --hold -o seen --wrap 'id -gn'",
              cwd=folder).stdout.strip()
    root("gpasswd", "--delete", "alice", "lab")
    try:
        corral("release", job)
        assert record(job)["state"] == "completed"
    finally:
        root("gpasswd", "--add", "alice", "lab")
    notice, group = (folder / "seen").read_text().splitlines()
    assert "alice is no member of group" in notice and group == "alice"


@pytest.mark.parametrize("flags", [[], ["--array=1-1000"]])
def test_the_waiting_job_of_an_expired_account_runs_only_once_that_is_renewed(folder, flags):
    blocker = hold_the_node(user="bob")
    job = batch(*flags, wrap="touch ran; corral cancel ${SLURM_ARRAY_JOB_ID:-0} || true",
                cwd=folder)
    root("usermod", "--expiredate=2001-01-01", "alice")
    try:
        corral("cancel", blocker, user="bob")
        corral("run", "--exclusive", "true", user="bob")
        corral("run", "--exclusive", "true", user="bob")
        listed = corral("list", "--me").stdout.splitlines()[1:]
        assert 1 <= len(listed) <= 40 and not (folder / "ran").exists()
        assert all("its user's account, which has expired" in line for line in listed)
    finally:
        root("usermod", "--expiredate=", "alice")
    record(job)
    assert (folder / "ran").exists()


@pytest.mark.parametrize("text, value", [
    ('ALL,D="0,1,2"', "0,1,2"), ("D='a,b=c',E=1", "a,b=c"), ("D=it's,E=o'clock", "it's"),
    ('D=""', ""), ('D="open,E=1', '"open')])
def test_an_exported_value_may_hold_commas_in_quotes(text, value):
    assert corral("run", f"--export={text}", "printenv", "D").stdout == value + "\n"


@pytest.mark.parametrize("line", ['--export=ALL,D="0,1"', "--export='ALL,D=\"0,1\"'",
                                  "--export D='0,1',E=2"])
def test_so_may_one_in_a_script(folder, line):
    batch("--wait", "-o", "seen", "-", input=f"#!/bin/sh\n#SBATCH {line}\necho $D", cwd=folder)
    assert (folder / "seen").read_text() == "0,1\n"


def test_commas_without_quotes_are_refused_with_the_cure():
    assert 'NAME="a,b"' in corral("run", "--export=ALL,D=0,1,2", "true", status=125).stderr


@pytest.mark.parametrize("flags", ["", "-l", "--pty", "--begin now+1", "-O -n 3 -o 1"])
def test_descriptors_that_the_arguments_name_reach_the_tasks_and_no_others(folder, flags):
    copy = '[ $CORRAL_PROCID = 0 ] || exit 0; cat $1 ${2#--in=} >$3; ls /proc/self/fd >>$3'
    run("bash", "-c", f"exec 8</dev/null; corral run {flags} sh -c '{copy}' sh <(echo a) "
                      "--in=<(echo b) >(cat >seen); wait $!", cwd=folder)
    assert (folder / "seen").read_text().split() == "a b 0 1 2 3 61 62 63".split()


@pytest.mark.parametrize("command", ["run -d cat", "submit -"])
def test_a_job_that_outlasts_its_command_is_refused_them(command):
    result = run("bash", "-c", f"corral {command} <(echo a)", input="#!/bin/sh\n", status=125)
    assert "/dev/fd/63 belongs to this command" in result.stderr
