"""The queue's table and timeline."""

import pytest

from harness.node import await_state, batch, corral, record
from harness.users import run


def blocks(console, band):
    """By the first word of its label: its left and right ends, and its height."""
    return console.get(f"""Object.fromEntries(all('[aria-label="{band} over time"] > * > svg').map(
        each => [each.textContent.split(" ")[0], [each.x.baseVal.value,
            each.x.baseVal.value + each.width.baseVal.value, each.height.baseVal.value]]))""")


def test_the_timeline_has_what_runs_what_is_booked_and_what_starts_when(alice):
    await_state(running := batch("-c4", "-t", "2h", wrap="sleep 600", user="bob"), "running")
    planned = batch("-c8", "-t", "4h", wrap="true")
    batch("--hold", wrap="true")
    corral("reserve", "class", "--users=bob", "--cpus=2", "--begin=now+8hours", "--time=1h",
           user="root")
    alice.go("/queue")
    cpus, booked = blocks(alice, "8 CPUs"), blocks(alice, "Booked")["class:"]
    assert set(cpus) == {running, planned}
    now, hour = cpus[running][0], (cpus[running][1] - cpus[running][0]) / 2
    assert [(x - now) / hour for x in (*cpus[planned][:2], *booked[:2])] \
        == pytest.approx([2, 6, 8, 9], abs=0.1)
    assert cpus[planned][2] == 2 * cpus[running][2]
    rows = alice.rows("Jobs")
    assert [row["State"] for row in rows] == ["Running", "Waiting", "Held"]
    assert rows[1]["Details"].startswith("Starts about") and rows[1]["Resources"] == "8 CPUs"


def test_the_table_comes_in_pages_and_a_search_reaches_beyond_them(alice):
    await_state(running := batch("-c1", wrap="sleep 600", user="bob"), "running")
    last = int(run("submitter", "70").stdout)
    ids = [str(id) for id in range(last - 69, last + 1)]
    alice.go("/queue")
    assert [row["Job"] for row in alice.rows("Jobs")] == [running, *ids[:50]]
    assert not any("experiment-number-60" in frame for frame in alice.received)
    alice.click("Next page")
    alice.see_rows("Jobs", "Job", ids[50:])
    assert not alice.has("Next page")
    alice.click("First page")
    alice.see_rows("Jobs", "Job", [running, *ids[:50]])
    alice.click("Only mine")
    alice.see_rows("Jobs", "Job", ids[:50])
    alice.click("Only mine")
    alice.see_rows("Jobs", "Job", [running, *ids[:50]])
    for search, found in (("NUMBER-60", [ids[60]]), ("bob", [running]), (ids[55], [ids[55]])):
        alice.fill({"Search": search})
        alice.see_rows("Jobs", "Job", found)
    alice.type("x")  # The field has kept the focus.
    alice.see("No job matches")


def test_ended_jobs_are_listed_latest_first(alice):
    jobs = [record(batch("-J", "earlier-work", wrap=line))["id"] for line in ("true", "false")]
    alice.go("/queue?search=earlier-work")
    alice.click("Ended")
    rows = alice.see_rows("Jobs", "Job", jobs[::-1])
    assert [row["State"] for row in rows] == ["Failed", "Completed"]
    alice.click(jobs[0])
    alice.see(f"Job {jobs[0]} earlier-work", "h2")
