"""--mem auto."""

import os

from harness.node import batch, configure, corral, record, status, submit, until
from harness.users import run

MIB = 1 << 20
TOTAL = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // MIB


def leave_for_jobs(mebibytes):
    configure(f"ReservedMemory={TOTAL - mebibytes}M", "DefaultMemPerCPU=64M")


def limits(job):
    return [step["limit_bytes"] // MIB for step in job["memory_steps"]]


def test_a_job_whose_need_triples_finishes_in_one_run_and_its_next_starts_near_that(folder):
    leave_for_jobs(600)
    (folder / "job").write_text("#!/bin/sh\n#SBATCH --mem=auto -o /dev/null\n"
                                "hog 60; sleep 3 | hog 200 hold; sleep 3 | hog 200 hold\n")
    first = record(run("sbatch", "--parsable", "job", cwd=folder).stdout.strip())
    assert (first["state"], first["restarts"], first["oom_kills"]) == ("completed", 0, 0)
    assert limits(first)[0] == 64 and 200 < limits(first)[-1] < 400
    assert "64 MiB, " in corral("report", first["id"]).stdout
    second = record(batch("job", cwd=folder))
    assert second["state"] == "completed" and len(limits(second)) == 1
    assert 240 <= limits(second)[0] <= 288


def test_on_a_full_node_it_is_requeued_larger_and_then_finishes():
    leave_for_jobs(400)
    other = submit("--mem", "330M", "sleep", "600", user="bob")
    job = batch("--mem", "auto", "-J", "full", wrap="hog 200")
    until(lambda: status(job)["restarts"] == 1)
    assert "of memory" in until(lambda: status(job)["reason"])
    assert status(job)["requested_memory_bytes"] >= 128 * MIB
    assert "had no more to spare" in corral(
        "run", "--mem", "auto", "-J", "typed", "hog", "200", status=137).stderr
    corral("cancel", other, user="bob")
    ended = record(job)
    assert (ended["state"], ended["restarts"]) == ("completed", 1)


def test_two_that_each_need_most_of_the_node_both_finish(folder):
    leave_for_jobs(320)
    run("mkfifo", folder / "meet")
    jobs = [batch("--mem", "auto", "-J", name, cwd=folder,
                  wrap=f'[ "$SLURM_RESTART_COUNT" ] || : {way}meet; sleep 4 | hog 240 hold')
            for name, way in (("one", "<"), ("two", ">"))]
    ended = [record(job) for job in jobs]
    assert [each["state"] for each in ended] == ["completed"] * 2
    assert sorted(each["restarts"] for each in ended) == [0, 1]
