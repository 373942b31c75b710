"""Batch scripts as people write them, through corral submit."""

import json
import os

import pytest

from harness.node import (CPUS, MANAGER, batch, configure, corral, hold_the_node, query,
                          record, status)
from harness.users import run

SQUARES = """#!/bin/bash -l
#SBATCH --job-name=squares       # shown in the queue
#SBATCH -t 00:05:00 -c 1
#SBATCH --mem 100M
#SBATCH --output=logs/%x-%A_%a.out
#SBATCH --array=1-6%2
#SBATCH --partition=gpu --account "my lab"
##SBATCH --nodes=4

cd "$SLURM_SUBMIT_DIR"
corral run sh -c 'echo $((SLURM_ARRAY_TASK_ID * SLURM_ARRAY_TASK_ID))' >"$1.$SLURM_ARRAY_TASK_ID"
"""


def save(folder, text, name="job.sh"):
    """Not executable, as an editor leaves it."""
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def output_of(folder, *arguments, **options):
    job = batch("--wait", *arguments, cwd=folder, **options)
    return (folder / f"slurm-{job}.out").read_text()


def test_an_array_with_steps_runs_and_a_second_job_follows_it(folder):
    holder = hold_the_node()
    array = batch(save(folder, SQUARES), "square", cwd=folder)
    (folder / "job.sh").write_text("exit 1")  # The job runs a copy.
    total = batch("--dependency", f"afterok:{array}", "--wrap", "cat square.*", cwd=folder)
    assert f"{array}_[1-6%2]" in corral("list").stdout
    corral("cancel", holder)
    corral("wait", total)
    assert corral("logs", total).stdout.split() == ["1", "4", "9", "16", "25", "36"]
    assert sorted(os.listdir(folder / "logs")) == [f"squares-{array}_{i}.out" for i in range(1, 7)]

    element = record(f"{array}_3")
    assert (element["name"], element["time_limit_usec"], element["account"]) \
        == ("squares", 300e6, "my lab")
    enforced = "memory" in query("node")["controllers"]
    assert element["memory_limit_bytes" if enforced else "memory_reserved_bytes"] == 100 << 20
    assert ("not enforced" in corral("logs", f"{array}_3").stdout) != enforced
    assert corral("acct", "-nP", "-o", "JobID", f"{array}_3").stdout.split() \
        == [f"{array}_3", f"{array}_3.0", f"{array}_3.1"]
    elements = [each for each in query("acct", "-X", array) if each["array_index"]]
    assert max(sum(other["start_usec"] <= each["start_usec"] < other["end_usec"]
                   for other in elements) for each in elements) <= 2


def test_the_script_sees_the_jobs_size_its_arguments_and_the_callers_environment(folder):
    script = save(folder, f"#!/bin/bash\n#SBATCH -n {CPUS} -J named\ngreet; echo \"$2,$1\"\n"
                  "echo $CORRAL_NTASKS $SLURM_NTASKS $SLURM_JOB_NAME ${SLURM_CPUS_PER_TASK-unset}\n"
                  "corral run sh -c 'echo rank $SLURM_PROCID' | sort\n")
    lines = output_of(folder, script, "-n", "a b", env={"BASH_FUNC_greet%%": "() { echo hi; }"})
    assert lines.splitlines() == ["hi", "a b,-n", f"{CPUS} {CPUS} named unset",
                                  *(f"rank {rank}" for rank in range(CPUS))]


def test_a_flag_wins_over_a_variable_and_that_over_the_script(folder):
    script = save(folder, "#!/bin/sh\n#SBATCH -J script -t 1 -o none\n")
    variables = {"SBATCH_JOB_NAME": "variable", "SBATCH_TIMELIMIT": "2"}
    ended = record(batch("-t", "3", script, env=variables))
    assert (ended["name"], ended["time_limit_usec"]) == ("variable", 180e6)


@pytest.mark.parametrize("first_line, body", [("#!/usr/bin/env python3", "print(6 * 7)"),
                                              ("#! /bin/sh -e", "echo 42")])
def test_any_interpreter_runs_a_script_from_stdin(folder, first_line, body):
    assert output_of(folder, "-", input=f"{first_line}\n#SBATCH -t 1\n{body}") == "42\n"


@pytest.mark.parametrize("text, cause", [
    (b"#!/bin/bash\r\necho\r\n", "Windows line ends"),
    (b"\xef\xbb\xbf#!/bin/bash\necho\n", "byte order mark"),
    ("#!/bin/bash\necho\n".encode("utf-16"), "UTF-16"),
    (b"echo\n", "first line"),
    (b"", "empty"),
    (b"#!/bin/sh\n" + b"#" * (5 << 20), "larger than"),
    (b"#!/bin/sh\n\n#SBATCH --time=soon\n", "job.sh: line 3: --time"),
    (b"#!/bin/sh\n#SBATCH -N 2\n", "one node"),
    (b"#!/bin/sh\n#SBATCH -c 5000\n", "the node has only"),
    (b"#!/bin/sh\n#SBATCH --gres=gpu:1\n", "more than the node's 0"),
    (b"#!/bin/sh\n#SBATCH -d afterok:999999\n", "there is no job 999999"),
    (b"#!/bin/sh\n#SBATCH -a 0-2000000\n", "MaxArraySize="),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_script_that_cannot_run_is_refused_with_the_cause(folder, text, cause):
    result = corral("submit", save(folder, text), status=125)
    assert cause in result.stderr and result.stdout == "" and query("list") == []


def test_partitions_and_features_are_checked_only_where_they_are_listed():
    configure("Partitions=main, long", "Features=avx2 ssd")
    batch("-p", "gpu,long", "-C", "[a100|avx2]&ssd", wrap="true")
    for flags, cause in ((["-p", "gpu"], "no partition"), (["-C", "avx2&a100"], "constraint")):
        assert cause in corral("submit", *flags, "--wrap", "true", status=125).stderr


def test_wait_gives_the_scripts_status_and_an_arrays_highest():
    corral("submit", "-W", "-o", "none", "--wrap", "exit 3", status=3)
    result = corral("submit", "-W", "-o", "none", "-a", "0,5,2", "--wrap",
                    "exit $SLURM_ARRAY_TASK_ID", status=5)
    assert "2 of its 3 elements" in result.stderr
    corral("submit", "-W", "-o", "none", "-t", "1s", "--wrap", "sleep 600", status=124)


def test_a_script_that_submits_makes_a_new_job_which_outlives_it(folder):
    inner = output_of(folder, "-a", "7", "-o", "slurm-%A.out", "--wrap",
                      "corral submit --exclusive --wrap 'echo ${SLURM_ARRAY_TASK_ID-none}'").strip()
    corral("wait", inner)
    assert corral("logs", inner).stdout == "none\n"


@pytest.mark.parametrize("mpirun", ["mpirun.openmpi", "mpirun.mpich"])
def test_mpirun_starts_the_jobs_ranks(folder, mpirun):
    assert output_of(folder, "-n", CPUS, "--wrap", f"{mpirun} echo rank") == "rank\n" * CPUS


def test_bcast_in_a_script_fills_its_jobs_scratch_folder(folder):
    assert output_of(folder, "--wrap", "corral bcast /etc/hostname own; cat $CORRAL_SCRATCH/own") \
        == "testbed\n"


def test_a_script_is_queued_with_busctl_and_held_through_its_object():
    hold_the_node()
    reply = run("busctl", "--json=short", "call", *MANAGER, "Submit", "a{sv}", "2", "script", "s",
                "#!/bin/sh\ntrue\n", "output", "s", "none").stdout
    (job,) = json.loads(reply)["data"]
    run("busctl", "call", MANAGER[0], f"{MANAGER[1]}/job/{job}", "org.corral.Node1.Job", "Hold")
    assert status(job)["waits_for"] == "held"


def test_only_its_owner_sees_a_waiting_jobs_words_or_can_touch_it():
    job = batch("--hold", "-J", "secret", "--comment", "secret", "-A", "secret", wrap="secret")
    listed = corral("list", "--json", user="bob").stdout
    assert job in listed and "secret" not in listed
    for command in ("status", "release", "hold", "cancel", "requeue", "wait"):
        assert "you may not" in corral(command, job, user="bob", status=125).stderr
    run("cat", "/var/lib/corral/queue.db", status=1)
