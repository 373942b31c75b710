"""The view of the machine, and the states that every view has."""

import pytest

from harness.gpus import NVIDIA_USE
from harness.node import await_state, batch, configure, status
from harness.users import root, run
from web.server import set_power


def cpu_titles(console):
    return console.get("all('.cpu').map(each => each.title)")


def test_an_empty_node_says_so_in_each_view(alice):
    alice.go("/")
    assert "No job is running" in alice.text() and "0 of 8" in alice.text(".headlines")
    assert [": free, " in title for title in cpu_titles(alice)] == [True] * 8
    alice.click("Queue")
    alice.see("The queue is empty")
    alice.go("/use?period=days&from=2001-01-01&to=2001-01-31")
    assert "No job ran in this period" in alice.text()
    alice.go("/job/999999")
    assert "There is no such job" in alice.text()


def test_it_draws_who_holds_the_machine_and_follows_by_itself(alice):
    alice.go("/")
    own = batch("-J", "spin", "-c2", "--gpus=a100:1", wrap="while :; do :; done")
    other = batch("-c3", wrap="sleep 600", user="bob")
    set_power(1234)
    rows = alice.see_rows("Running jobs", "Job", [own, other])
    assert [(row["User"], row["Name"]) for row in rows] == [("alice", "spin"), ("bob", "private")]
    alice.see("5 of 8", ".headlines")
    assert [sum(whose in title for title in cpu_titles(alice))
            for whose in (f"{own} of alice (spin)", f"{other} of bob,", "free")] == [2, 3, 3]
    assert len(set(alice.get("all('.cpu .held').map(each => getComputedStyle(each).fill)"))) == 3
    alice.wait("all('.cpu[title*=spin] .used').every(each => each.height.baseVal.value > 0)")
    alice.see("1,234 W", ".headlines")
    alice.see("75%", "[data-key=nvidia0]")
    assert f"alice, job {own}" in alice.text("[data-key=nvidia0]")
    assert "Free" in alice.text("[data-key=nvidia1]")


def test_the_shares_of_a_card_are_drawn_with_what_each_uses(alice):
    jobs = [batch(f"--gpu-mem={held}G", user=who,
                  wrap=f"echo {used} 10 >{NVIDIA_USE}/$$; sleep 600; :")
            for who, held, used in (("alice", 1, 512), ("bob", 2, 1536))]
    for job in jobs:
        await_state(job, "running")
    alice.go("/")
    card = f"[data-key={status(jobs[0])['gpus'][0]}]"
    widths = f"all('{card} .bar:last-child rect').map(each => each.width.baseVal.value)"
    alice.until(lambda: len(alice.get(widths)) == 4 and all(alice.get(widths)))
    first, *others = alice.get(widths)
    assert [each / first for each in others] == pytest.approx([0.5, 2, 1.5], rel=0.01)
    assert all(f"job {job}" in alice.text(card) for job in jobs)


def test_a_fault_is_shown(alice):
    configure("ExcludeGPUs=nvidia9")
    try:
        alice.go("/")
        assert "ExcludeGPUs= names nvidia9, which is no GPU here" in alice.text("[role=alert]")
    finally:
        configure()


def test_a_stopped_daemon_is_shown_and_left_stopped_until_the_user_starts_it(alice):
    await_state(job := batch(wrap="sleep 600"), "running")
    alice.go("/")
    root("systemctl", "stop", "corrald")
    alice.see("corrald is not running")
    alice.go("/queue")
    assert "corrald is not running" in alice.text() and not alice.has("Submit a job")
    assert run("systemctl", "is-active", "corrald", status=3).stdout == "inactive\n"
    alice.click("Start it")
    alice.see_rows("Jobs", "Job", [job])
