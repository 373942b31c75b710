"""corral rerun, and the bus's Rerun."""

from harness.node import MANAGER, batch, configure, corral, job_of, record, status, submit, until
from harness.users import root, run

FAILS_IF_EVEN = "[ $((CORRAL_ARRAY_INDEX % 2)) = 1 ] || [ $MENDED ]"


def rerun(*arguments, **options):
    return corral("rerun", *arguments, **options).stdout.strip()


def refusal(*arguments, **options):
    return corral("rerun", *arguments, status=125, **options).stderr


def test_it_has_the_script_folder_environment_and_flags_even_after_a_restart(folder):
    script = folder / "job.sh"
    script.write_text('#!/bin/sh\n#SBATCH -o out-%j -J train -c 2 --comment kept\n'
                      'echo "$1 $PWD $(umask) $WORD ${LATER-unset}"\n')
    old = batch("-t", "7", "job.sh", "an argument", cwd=folder, env={"WORD": "caf\udce9"},
                umask=0o027)
    record(old)
    script.unlink()
    root("systemctl", "restart", "corrald")
    new = rerun(old, "--wait", env={"WORD": "other", "LATER": "1"})
    assert new != old
    assert (folder / f"out-{new}").read_bytes() == (folder / f"out-{old}").read_bytes() \
        == f"an argument {folder} 0027 caf".encode() + b"\xe9 unset\n"
    for field in ("name", "asked", "comment", "time_limit_usec", "command", "allocated_cpus"):
        assert record(new)[field] == record(old)[field]


def test_it_keeps_updates_and_drops_what_the_first_job_waited_for():
    failed = batch(wrap="false")
    old = batch("--hold", "--begin", "tomorrow", "--dependency", f"afterok:{failed}", wrap="true")
    corral("update", "-J", "renamed", "-t", "9", old)
    corral("cancel", old)
    record(old)
    new = record(rerun(old))
    assert (new["state"], new["name"], new["time_limit_usec"]) == ("completed", "renamed", 540e6)


def test_flags_replace_the_jobs_own(folder):
    (folder / "job.sh").write_text("#!/bin/sh\n#SBATCH --mem-per-cpu 10M --mail-type BEGIN -t 5\n"
                                   "#SBATCH --ntasks-per-node 1 -o /dev/null\necho $PWD $A $B\n")
    old = corral("submit", "job.sh", cwd=folder, env={"A": "a", "B": "b"}).stdout.strip()
    record(old)
    assert rerun(old, "--test-only") == "It would start at once."
    held = status(rerun(old, "--hold", "--mail-type", "FAIL"))
    assert held["held"] and held["asked"]["mail_type"] == "FAIL"
    new = record(rerun(old, "-n", "2", "-t", "0", "--mail-type=NONE", "-D", "/tmp",
                       "-o", folder / "out", "--export", "ALL,B=new"))
    assert (new["allocated_cpus"], new["time_limit_usec"]) == (2, None)
    assert (folder / "out").read_text().splitlines()[-1] == "/tmp a new"


def test_failed_takes_only_the_elements_that_did_not_complete():
    array = batch("--array", "1-5%2", wrap=FAILS_IF_EVEN)
    record(array)
    again = rerun(array, "--failed", "--export", "ALL,MENDED=1", "--wait")
    tally = record(again)["array"]
    assert (tally["indices"], tally["failed"], tally["most_at_once"]) == ("2,4", "", 2)
    assert "leaves nothing to run" in refusal(again, "--failed")
    assert "leaves nothing to run" in refusal(f"{array}_1", "--failed")
    assert "has no element 9" in refusal(f"{array}_9")
    for name, indices in ((array, "1-5"), (f"{array}_3", "3"), (record(f"{array}_4")["id"], "4")):
        assert status(rerun(name, "--hold"))["array"]["indices"] == indices


def test_failed_takes_elements_that_never_started_and_one_of_an_array_that_goes_on():
    array = batch("--array", "1-1000", "--hold", wrap="true")
    corral("release", f"{array}_1")
    record(f"{array}_1")
    assert "has not ended" in refusal(array, "--failed")
    assert record(rerun(f"{array}_1"))["state"] == "completed"
    corral("cancel", array)
    record(array)
    assert status(rerun(array, "--failed", "--hold"))["array"]["indices"] == "2-1000"


def test_the_bus_reruns_with_options():
    array = batch("--array", "1-2", wrap=FAILS_IF_EVEN)
    record(array)
    call = ("busctl", "call", *MANAGER, "Rerun", "sa{sv}", array)
    options = (3, "failed", "b", 1, "name", "s", "again", "token", "s", f"once-{array}")
    new = record(run(*call, *options).stdout.split('"')[1])
    assert (new["name"], new["array"]["indices"]) == ("again", "2")
    assert 'unknown option "bogus"' in run(*call, 1, "bogus", "b", 1, status=1).stderr


def test_nobody_but_the_owner_gets_the_job_or_its_environment():
    job = batch(wrap="true", env={"SECRET": "1"})
    record(job)
    for user in ("bob", "operator1", "root"):
        assert "only its owner" in refusal(job, user=user)
        for method in ("Rerun", "GetSubmission"):
            assert "only its owner" in run("busctl", "call", *MANAGER, method, "sa{sv}", job, 0,
                                           user=user, status=1).stderr


def test_a_new_account_with_an_old_uid_gets_nothing_of_the_old_one():
    root("useradd", "--uid", "2500", "carol")
    try:
        job = batch(wrap="true", user="carol")
        record(job)
        root("userdel", "--force", "carol")
        root("useradd", "--uid", "2500", "dave")
        root("systemctl", "restart", "corrald")
        assert "submitted by carol, and uid 2500 is now dave" in refusal(job, user="dave")
    finally:
        for name in ("carol", "dave"):
            root("userdel", "--force", name, status=None)


def test_what_cannot_be_run_again_says_why():
    step = submit("true")
    record(job_of(step))
    assert "was no batch job" in refusal(job_of(step))
    assert "there is no job 999999" in refusal("999999")
    assert "has not ended" in refusal(batch("--hold", wrap="true"))
    job = batch(wrap="true")
    record(job)
    assert "is a part of a job" in refusal(f"{job}.1")
    assert "is no array" in refusal(f"{job}_1")
    assert "leaves nothing to run" in refusal(job, "--failed")
    configure("KeepEnvironmentSec=0")
    root("systemctl", "restart", "corrald")
    # The daemon drops it in the background.
    until(lambda: corral("rerun", "--hold", job, status=None).returncode)
    assert "no longer kept (KeepEnvironmentSec=)" in refusal(job)
