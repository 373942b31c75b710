"""A command names a set of jobs, and makes one call for all of it."""

import json

from harness.node import batch, corral, query, until
from harness.sides import COMMANDS
from harness.users import PATIENCE, run, start

SCANCEL, SCONTROL, SQUEUE = (COMMANDS / name for name in ("scancel", "scontrol", "squeue"))


def calls_of(*command, **options):
    """Runs it, and gives its result and the names of its calls to corrald."""
    with start("busctl", "monitor", "--json=short", "--match",
               "type=method_call,interface=org.corral.Node1.Manager", user="root") as monitor:
        try:
            monitor.stderr.readline()  # It says when it is listening.
            result = run(*command, **options)
            corral("node", "undrain", user="root")  # Its call marks the end.
            calls = iter(lambda: json.loads(monitor.stdout.readline())["member"], "Undrain")
            return result, list(calls)
        finally:
            monitor.terminate()


def test_a_range_of_a_job_that_never_was_is_one_error():
    result, calls = calls_of(SCONTROL, "hold", "999999_[0-4000000]", status=1)
    assert result.stderr.splitlines()[1:] == [
        "Invalid job id specified for job 999999_[0-4000000]"]
    assert calls.count("Control") == 1


def test_the_waiting_elements_of_an_array_are_cancelled_in_one_call():
    array = batch("--array", "1-10000%1", wrap="sleep 600")
    until(lambda: run(SQUEUE, "-h", "-t", "RUNNING").stdout)
    assert calls_of(SCANCEL, "--me", "-t", "PENDING")[1] == ["Control"]
    assert run(SQUEUE, "-h", "-o", "%i %T").stdout == f"{array}_1 RUNNING\n"


def test_thousands_of_jobs_are_renamed_in_one_call():
    ids = run("xargs", "-P", "8", "-n", "1", "corral", "submit", "--hold", "--wrap", "true", "-J",
              input="old\n" * 3000, timeout=10 * PATIENCE).stdout.split()
    assert calls_of("corral", "update", "-J", "new", *ids)[1] == ["Control"]
    assert [job["name"] for job in query("list")] == ["new"] * 3000
    corral("cancel", "--me")
    assert query("list", "-t", "pending") == []
    until(lambda: query("list") == [])


def test_another_users_job_is_refused_and_ones_own_are_still_done():
    theirs = batch("--hold", wrap="true", user="bob")
    own = batch("--hold", "--array", "1-9", wrap="true")
    assert "you may not" in corral("cancel", f"{theirs},{own}_[1-3,5-9]", status=125).stderr
    assert run(SQUEUE, "-h", "-r", "-S", "i", "-o", "%i").stdout.split() == [theirs, f"{own}_4"]
