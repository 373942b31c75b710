"""Each button, and what corral then says of the job or the node."""

from pathlib import Path

import pytest

from harness.node import await_state, batch, corral, query, record, status
from harness.users import run
from web.console import ADMINISTRATOR


def new_job(console, old=None):
    """The one that the page has gone to."""
    def shown():
        words = console.text(".title h2").split()
        return words and words[1] != old and words[1]
    return console.until(shown)


def test_a_scripts_text_is_submitted_with_its_directives_and_the_logins_variables(alice):
    run("sh", "-c", "mkdir -p bin work; echo 'export FROM_PROFILE=yes' >>.profile")
    alice.go("/")
    alice.click("Submit a job")
    alice.fill({"Folder to run in": "~/work", "CPUs": "2", "Name": "--pasted",
                "Or the script's text":
                "#!/bin/sh\n#SBATCH -t 7 -c 1\necho $PWD $FROM_PROFILE ${PATH%%:*}\n"})
    alice.click("Submit")
    job = record(new_job(alice))
    assert [job[key] for key in ("user", "name", "allocated_cpus", "time_limit_usec")] \
        == ["alice", "--pasted", 2, 420 * 10**6]
    alice.see("/home/alice/work yes /home/alice/bin", "#log")


def test_a_refusal_is_shown_in_the_form_which_can_be_mended(administrator):
    Path(f"/home/{ADMINISTRATOR}/my job.sh").write_text("#!/bin/sh\ntrue\n")
    administrator.go("/")
    administrator.click("Submit a job")
    administrator.click("Submit")
    administrator.see("Give either a script's file or its text", "dialog")
    administrator.fill({"Script in that folder": "my job.sh", "Folder to run in": "/nowhere"})
    administrator.click("Submit")
    administrator.see("in the folder /nowhere", "dialog")
    administrator.fill({"Folder to run in": "~", "CPUs": "999"})
    administrator.click("Submit")
    administrator.see("999 CPUs", "dialog [role=alert]")
    administrator.fill({"CPUs": "1"})
    administrator.click("Submit")
    job = record(new_job(administrator))
    assert (job["user"], job["state"]) == (ADMINISTRATOR, "completed")


def test_an_owner_holds_releases_moves_and_cancels(alice):
    corral("node", "drain", "for the test", user="root")
    earlier, job = (batch("--exclusive", wrap="sleep 600") for _ in range(2))
    alice.go(f"/job/{job}")
    alice.click("Hold")
    alice.see("Held", ".title")
    assert status(job)["held"]
    alice.click("Release")
    alice.see("Waiting", ".title")
    alice.click("Put before my others")
    alice.see(f"Put job {job} first", ".outcome")
    corral("node", "undrain", user="root")
    await_state(job, "running")
    assert status(earlier)["state"] == "pending"
    alice.click("Cancel")
    alice.click(f"Cancel job {job}")
    assert record(job)["state"] == "cancelled"


def test_a_job_and_an_arrays_failed_elements_are_run_again(alice):
    record(array := batch("-J", "again", "--array=1-3", wrap="[ $CORRAL_ARRAY_INDEX != 2 ]"))
    for button, indices in (("Rerun", "1-3"), ("Rerun failed elements", "2")):
        alice.go(f"/job/{array}")
        alice.click(button)
        job = record(new_job(alice, array))
        assert (job["name"], job["array"]["indices"]) == ("again", indices)


def test_an_owner_is_told_that_an_administrators_hold_is_not_theirs_to_undo(alice, administrator):
    job = batch("--begin=now+1hour", wrap="true")
    administrator.go(f"/job/{job}")
    administrator.click("Hold")
    administrator.see("Held", ".title")
    alice.go(f"/job/{job}")
    alice.click("Release")
    alice.see("administrator", ".outcome [role=alert]")
    assert status(job)["held_by_admin"]


@pytest.mark.parametrize("who", ["administrator", "operator"])
def test_those_whom_polkit_allows_drain_reserve_and_put_first(request, who):
    console = request.getfixturevalue(who)
    console.go("/")
    console.click("Drain")
    console.fill({"Reason, which everyone sees": "--new disks"})
    console.click("Drain")
    console.see("The node is drained")
    assert query("node")["drain_reason"] == "--new disks"

    console.click("Reserve")
    console.fill({"Name": "class", "For the users": "bob", "For how long": "2h", "CPUs": "3"})
    console.set("From (empty for now)", "2090-01-01T09:00")
    console.click("Reserve")
    assert console.see_rows("Reservations", "Name", ["class"])[0]["From"] == "1 Jan 2090 09:00"
    (booked,) = query("reserve")
    assert (booked["uids"], booked["end_usec"] - booked["start_usec"]) == ([2002], 7200 * 10**6)
    console.click("Delete")
    console.click("Delete")
    console.see("Deleted class")
    assert query("reserve") == []

    earlier, job = (batch("--exclusive", wrap="sleep 600", user=user) for user in ("alice", "bob"))
    console.go(f"/job/{job}")
    console.click("Put first")
    console.see(f"Put job {job} first")
    assert status(job)["first"]
    console.click("Undrain")
    await_state(job, "running")
    assert status(earlier)["state"] == "pending"
    console.see("Undrained")
    console.click("Cancel")
    console.click(f"Cancel job {job}")
    assert record(job)["state"] == "cancelled"
