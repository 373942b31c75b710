"""The view of one job."""

from pathlib import Path

from harness.node import await_state, batch, corral, query, record, status, submit
from harness.users import run
from web.past import add_to_history, out_of_memory

HOME = Path("/home/alice")


def plots(console):
    """By title: its text, and whether it has a line."""
    return console.get("""Object.fromEntries(all(".plot").map(each => [each.dataset.key,
        each.querySelector(".line").getTotalLength() > 0 && each.innerText]))""")


def test_a_job_is_followed_from_its_wait_to_its_end(alice):
    run("mkfifo", "first", "second")
    job = batch("--hold", "-J", "training", "-c2", "--gpus=a100:1", "-t", "1h", "-o", "train.log",
                "--wrap", "corral run -J warm-up true; seq 100; echo started; "
                          r"read _ <first; printf '10%%\r\033[1m99%%\033[0m\n'; read _ <second")
    alice.go(f"/job/{job}")
    assert "Waiting for its release" in alice.text(".notice")
    corral("release", job)
    alice.see("100\nstarted", "#log")
    (HOME / "first").write_text("\n")
    alice.see("started\n99%", "#log")
    alice.wait("all('#log').every(log => log.scrollHeight - log.scrollTop - log.clientHeight < 8)")
    alice.until(lambda: all(map(plots(alice).get, ("CPUs", "GPU", "GPU memory", "Power"))))
    alice.see("75% now", "[data-key=GPU]")
    alice.see("3 GiB now", "[data-key='GPU memory']")
    assert "asked for 2 CPUs" in plots(alice)["CPUs"]
    alice.see_rows("Steps", "State", ["Running", "Completed"])

    alice.wait("/^([5-9]|\\d\\d) s|min/.test(text('[data-key=Time] dd'))")  # For its samples.
    (HOME / "second").write_text("\n")
    alice.see("Completed", ".title")
    advice = query("report", job)["suggested_flags"]
    assert advice and advice in alice.text("[data-key='Next time, ask for']")
    assert all(map(plots(alice).get, ("CPUs", "GPU", "GPU memory", "Power")))
    alice.click(f"{job}.1")
    alice.see(f"Step {job}.1 warm-up", "h2")


def test_a_running_job_is_plotted_from_its_start_and_not_from_the_pages(alice):
    job = batch("--wrap", "timeout 3 sh -c 'while :; do :; done'; sleep 600")
    alice.until(lambda: len((status(f"{job}.0").get("samples") or {}).get("millicpus", [])) > 5)
    alice.go(f"/job/{job}")
    alice.until(lambda: plots(alice).get("CPUs"))
    # In hundredths of the plot: the line begins early, and falls from busy to idle.
    left, height = alice.get("(box => [box.x, box.height])(all('.line')[0].getBBox())")
    assert left < 20 and height > 10


def test_a_failed_job_says_why_and_only_the_end_of_its_log_is_fetched(alice):
    record(job := batch("-o", "failed.log", "--wrap", "seq 200000; echo no such column; exit 3"))
    alice.go(f"/job/{job}")
    assert "exited with code 3" in alice.text("[role=alert]")
    alice.see("no such column", "#log")
    assert sum(map(len, alice.received)) < 300_000 < (HOME / "failed.log").stat().st_size


def test_memory_is_plotted_against_its_limit(alice):
    alice.go(f"/job/{add_to_history([out_of_memory('alice')])}")
    assert "ran out of memory" in alice.text("[role=alert]")
    assert list(plots(alice)) == ["CPUs", "Memory"]
    assert "asked for 16 GiB" in plots(alice)["Memory"]
    # In hundredths of the plot, from its top: the line rises from a fortieth to the limit.
    assert alice.get("(box => [box.y, box.height])(all('.line')[1].getBBox())") == [0, 97.5]


def test_output_in_the_journal_is_shown(alice):
    step = submit("-o", "journal", "sh", "-c", "echo to the journal; sleep 600")
    await_state(step, "running")
    alice.go(f"/job/{step.partition('.')[0]}")
    alice.see("to the journal", "#log")


def test_an_array_lists_its_elements_in_pages_and_those_that_failed(alice):
    record(array := batch("--array=1-27", wrap="[ $CORRAL_ARRAY_INDEX != 26 ]"))
    elements = [f"{array}_{index}" for index in range(1, 28)]
    alice.go(f"/job/{array}")
    assert [row["Id"] for row in alice.rows("Elements")] == elements[:25]
    alice.click("Next page")
    alice.see_rows("Elements", "Id", elements[25:])
    alice.click("Failed")
    alice.see_rows("Elements", "Id", [f"{array}_26"])
    alice.click(f"{array}_26")
    alice.see(f"Job {array}_26", "h2")
    assert "exited with code 1" in alice.text("[role=alert]")
