"""What tasks are given, and what comes back from them."""

import json
import os
import random
import signal

import pytest

from harness import journal
from harness.node import (attached, corral, job_of, leftovers, poll, query, read_line, record,
                          recorded, submit, until)
from harness.users import finish, root, run, start


def test_arguments_and_environment_arrive_byte_for_byte():
    words = [b"", b"\xff\xfe", b"a b\n$HOME %j", b"--help", b"[a,b]", b"x" * 100_000] * 10
    variables = {"ODD": os.fsdecode(b"\xff\n=x"), "BASH_FUNC_f%%": "() { echo hi\n}"}
    output = corral("run", "printf", "%s\\0", *words, text=False).stdout
    assert output.split(b"\0")[:-1] == words
    seen = corral("run", "env", "-0", env=variables, text=False).stdout.split(b"\0")
    assert b"ODD=\xff\n=x" in seen and b"BASH_FUNC_f%%=() { echo hi\n}" in seen


@pytest.mark.parametrize("options", [(), ("-O", "-n", "3", "-i", "1")])
def test_input_and_output_arrive_byte_for_byte(options):
    data = random.Random(1).randbytes(20 << 20)
    assert corral("run", *options, "cat", input=data, text=False).stdout == data


def test_every_rank_gets_all_of_the_input():
    data = random.Random(2).randbytes(3 << 20)
    expected = run("md5sum", input=data, text=False).stdout
    assert corral("run", "-O", "-n", "3", "md5sum", input=data, text=False).stdout == expected * 3


def test_labelled_lines_are_whole_and_none_is_lost_at_exit():
    output = corral("run", "-O", "-l", "-n", "11", "sh", "-c", "seq 20000; printf end").stdout
    lines = output.splitlines()
    for rank in range(11):
        own = [line[4:] for line in lines if line.startswith(f"{rank:2}: ")]
        assert own == [*map(str, range(1, 20001)), "end"]
    assert len(lines) == 11 * 20001


def test_tasks_start_clean(folder):
    probe = ("id -Gn; umask; pwd; ulimit -n; cat /proc/self/oom_score_adj; ls /proc/self/fd; "
             "grep -E 'SigBlk|SigIgn|CapEff' /proc/self/status | cut -f2")
    output = run("bash", "-c", f'umask 027; ulimit -Sn 777; trap "" HUP; exec 9</dev/null; '
                 f'corral run -D {folder} bash -c "{probe}"').stdout.splitlines()
    assert output == ["alice lab", "0027", str(folder), "777", "0", *"0123", *["0" * 16] * 3]


def test_a_job_has_the_groups_of_its_own_moment_and_not_of_a_refused_request():
    corral("run", "true")
    until(lambda: query("node")["next_job"])
    corral("run", "-n", 4096, "true", status=125)
    root("usermod", "--append", "--groups", "games", "alice")
    try:
        assert "games" in corral("run", "id", "-Gn").stdout.split()
    finally:
        root("gpasswd", "--delete", "alice", "games")


def test_tasks_know_who_they_are():
    result = recorded("-O", "-n", "2", "-c", "3", "sh", "-c",
                      "echo $CORRAL_PROCID $CORRAL_NTASKS $CORRAL_CPUS_PER_TASK $OMP_NUM_THREADS "
                      "$CORRAL_JOB_ID $CORRAL_STEP_ID $(grep ^0:: /proc/self/cgroup)")
    step = result.record["id"]
    job = job_of(step)
    cgroup = f"0::/corral.slice/corral-{job}.slice/corral-{job}-0.scope/tasks"
    assert sorted(result.stdout.splitlines()) == [
        f"{rank} 2 3 3 {job} {step} {cgroup}/{rank}" for rank in (0, 1)]


@pytest.mark.parametrize("export, expected", [
    ("ALL", "1 2 -"), ("NONE", "- - -"), ("A", "1 - -"), ("ALL,B=5,C=6", "1 5 6")])
def test_export_chooses_the_environment(export, expected):
    assert corral("run", f"--export={export}", "sh", "-c", "echo ${A--} ${B--} ${C--}",
                  env={"A": "1", "B": "2"}).stdout.strip() == expected


@pytest.mark.parametrize("body, status, exit_code, number", [
    ("exit $CORRAL_PROCID", 2, 2, None),
    ("[ $CORRAL_PROCID = 1 ] && kill -USR1 $$; exit 200", 138, None, 10)])
def test_the_exit_status_is_the_worst_of_the_tasks(body, status, exit_code, number):
    ended = recorded("-O", "-n", "3", "sh", "-c", body, status=status).record
    assert (ended["state"], ended["exit_code"], ended["signal"]) == ("failed", exit_code, number)
    assert [task["rank"] for task in ended["tasks"]] == [0, 1, 2]


def test_kill_on_bad_exit_ends_the_others_and_names_the_rank():
    result = recorded("-O", "-K", "-n", "4", "sh", "-c",
                      "[ $CORRAL_PROCID = 2 ] && exit 3; exec sleep 600", status=3)
    assert "rank 2 exited with code 3" in result.stderr
    assert result.record["first_failed_rank"] == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP])
def test_signals_to_the_client_reach_the_tasks(number):
    client = attached(script=f"trap 'exit 7' {number.value}; echo ready; sleep 600 & wait")
    client.send_signal(number)
    finish(client, 7)


def test_corral_signal_reaches_every_task():
    client = attached("-O", "-n", "2", ready=2,
                      script="trap 'echo got; exit' USR2; echo ready; sleep 600 & wait $!")
    corral("signal", "USR2", client.step)
    assert finish(client, None).stdout == "got\ngot\n"


def test_files_take_patterns(folder):
    (folder / "in-0").write_text("a\n")
    (folder / "in-1").write_text("b\n")
    step = recorded("-O", "-n", "2", "-J", "n/m", "-i", "in-%t", "-o", "%x-%J-%2t", "-e", "errors",
                    "sh", "-c", "cat; echo oops >&2", cwd=folder).record["id"]
    assert (folder / f"n_m-{step}-00").read_text() == "a\n"
    assert (folder / f"n_m-{step}-01").read_text() == "b\n"
    assert (folder / "errors").read_text() == "oops\noops\n"
    assert (folder / "errors").owner() == "alice"


@pytest.mark.parametrize("output", [(), ("-o", "journal")])
def test_a_detached_step_is_followed_and_waited_for(folder, output):
    run("mkfifo", folder / "go", folder / "end")
    step = corral("run", "-d", *output, "sh", "-c", "echo one; cat go end; exit 4",
                  cwd=folder).stdout.strip()
    follower = start("corral", "logs", "-f", step, user="root" if output else "alice")
    assert read_line(follower) == "one"
    assert [each["state"] for each in query("list", user="alice")] == ["running", "running"]
    run("tee", folder / "go", input="two\n")
    assert read_line(follower) == "two"
    run("tee", folder / "end", input="")
    corral("wait", step, status=4)
    finish(follower)
    assert (folder / f"corral-{step}.out").exists() == (not output)
    assert corral("logs", step, user="root").stdout == "one\ntwo\n"


def test_steps_of_an_allocation_join_its_job():
    output = corral("alloc", "-O", "-n", "2", "sh", "-c",
                    "echo $CORRAL_JOB_ID; corral run printenv CORRAL_STEP_ID; "
                    "corral run -n 1 printenv CORRAL_STEP_ID").stdout.split()
    job = output[0]
    assert output[1:] == [f"{job}.1", f"{job}.1", f"{job}.2"]
    assert [each["id"] for each in query("acct", job)] == [job, *(f"{job}.{n}" for n in range(3))]


def test_cpu_time_includes_children_that_nobody_waited_for():
    result = recorded("-O", "-n", "2", "burn", "2", "500")
    truth = sum(map(int, result.stdout.split()))
    assert truth > 2_000_000
    for id in (result.record["id"], job_of(result.record["id"])):
        counted = record(id)["cpu_user_usec"] + record(id)["cpu_system_usec"]
        assert counted == pytest.approx(truth, rel=0.02)


def test_the_summary_says_what_was_used():
    stderr = corral("run", "--summary", "true").stderr
    assert all(word in stderr for word in ("completed", "Time:", "CPU:"))


def test_simultaneous_launches_all_succeed():
    clients = [start("corral", "run", "-O", "printenv", "CORRAL_JOB_ID") for _ in range(40)]
    assert len({finish(client).stdout for client in clients}) == 40


@pytest.mark.parametrize("arguments, status, message", [
    (["no-such-program"], 127, "no-such-program"),
    (["-o", "out", "no-such-program"], 127, "no-such-program"),
    (["-d", "no-such-program"], 127, "no-such-program"),
    (["/etc/passwd"], 126, "Permission denied"),
    (["-D", "/no/such", "true"], 125, "cannot change to the folder /no/such"),
    (["-o", "/no/such/out", "true"], 125, "cannot open the output file /no/such/out"),
    (["-o", "out", "-e", "/etc/shadow", "true"], 125, "/etc/shadow: Permission denied"),
    (["-i", "missing", "-o", "out", "true"], 125, "cannot open the input file"),
    (["--record", "/no/such/r", "true"], 125, "cannot write the record"),
    (["--bogus", "true"], 125, "--bogus"),
    (["-n", "0", "true"], 125, "from 1 to 4096"),
    (["-t", "soon", "true"], 125, "soon"),
    (["-N", "2", "true"], 125, "srun"),
    (["-c", "4000", "true"], 125, "the node has only"),
    (["--gpus", "900", "true"], 125, "--gpus 900 is more"),
    (["--jobid", "999999", "true"], 125, "job 999999 is not running"),
    ([], 125, "name a command"),
])
def test_a_mistake_is_named_and_leaves_nothing(folder, arguments, status, message):
    result = corral("run", *arguments, status=status, cwd=folder)
    assert message in result.stderr and result.stdout == ""
    assert not list(folder.iterdir())
    poll(lambda: not leftovers())


def test_an_output_file_that_is_the_input_is_not_destroyed(folder):
    run("sh", "-c", "echo precious >data", cwd=folder)
    assert "also the input" in corral("run", "-i", "data", "-o", "./data", "cat", cwd=folder,
                                      status=125).stderr
    assert (folder / "data").read_text() == "precious\n"


def test_an_absent_daemon_is_named():
    root("systemctl", "mask", "--runtime", "--now", "corrald")
    try:
        stderr = corral("run", "true", status=125).stderr
    finally:
        root("systemctl", "unmask", "--runtime", "corrald")
    assert "cannot reach org.corral.Node1" in stderr and "corral doctor" in stderr


def test_the_scratch_folder_is_private_and_goes_with_the_job():
    result = corral("run", "sh", "-c", 'cd $CORRAL_SCRATCH; stat -c "%U %a $PWD" .; '
                    "mkdir -p a/b; ln -s $HOME a/home; touch a/b/c; chmod 0 a/b")
    owner, mode, path = result.stdout.split()
    record(os.path.basename(path))
    assert (owner, mode, os.path.exists(path)) == ("alice", "700", False)
    assert os.path.exists("/home/alice/.bashrc")


def test_the_journal_has_each_field_of_the_record():
    step = submit("-J", "story", "false")
    ended = record(step)
    entry = journal.await_entry(f"CORRAL_STEP_ID={step}", "CORRAL_STATE=failed")
    assert (entry["CORRAL_NAME"], entry["CORRAL_UID"]) == ("story", "2001")
    assert int(entry["CORRAL_CPU_USER_USEC"]) == ended["cpu_user_usec"]
    assert json.loads(entry["CORRAL_COMMAND"]) == ["false"]
