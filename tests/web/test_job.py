"""The view of one job."""

from pathlib import Path

from harness.node import await_state, batch, corral, query, record, submit
from harness.users import run

HOME = Path("/home/alice")


def plots(console):
    """By title: its text, and whether it has a line."""
    return console.get("""Object.fromEntries(all(".plot").map(each => [each.dataset.key,
        each.querySelector(".line").getTotalLength() > 0 && each.innerText]))""")


def test_a_job_is_followed_from_its_wait_to_its_end(alice):
    run("mkfifo", "gate")
    job = batch("--hold", "-J", "training", "-c2", "--gpus=a100:1", "-t", "1h", "-o", "train.log",
                "--wrap", "corral run -J warm-up true; seq 100000; echo started; "
                          r"read line <gate; printf '10%%\r\033[1m99%%\033[0m\n'; read line <gate")
    alice.go(f"/job/{job}")
    assert "Waiting for its release" in alice.text(".notice")
    corral("release", job)
    alice.see("100000\nstarted", "#log")
    assert sum(map(len, alice.received)) < 300_000 < (HOME / "train.log").stat().st_size
    (HOME / "gate").write_text("\n")
    alice.see("started\n99%", "#log")
    alice.wait("all('#log').every(log => log.scrollHeight - log.scrollTop - log.clientHeight < 8)")
    alice.until(lambda: all(map(plots(alice).get, ("CPUs", "GPU", "GPU memory", "Power"))))
    assert "75% now" in plots(alice)["GPU"] and "3 GiB now" in plots(alice)["GPU memory"]
    assert "asked for 2 CPUs" in plots(alice)["CPUs"]
    alice.see_rows("Steps", "State", ["Running", "Completed"])

    alice.wait("/^([3-9]|\\d\\d) s|min/.test(text('[data-key=Time] dd'))")  # For its samples.
    (HOME / "gate").write_text("\n")
    alice.see("Completed", ".title")
    advice = query("report", job)["suggested_flags"]
    assert advice and advice in alice.text("[data-key='Next time, ask for']")
    assert all(map(plots(alice).get, ("CPUs", "GPU", "GPU memory", "Power")))
    alice.click(f"{job}.1")
    alice.see(f"Step {job}.1 warm-up", "h2")


def test_a_failed_job_says_why(alice):
    record(job := batch("-o", "failed.log", "--wrap", "echo no such column >&2; exit 3"))
    alice.go(f"/job/{job}")
    assert "exited with code 3" in alice.text("[role=alert]")
    alice.see("no such column", "#log")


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
