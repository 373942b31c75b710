"""Light and dark, the keyboard, and a phone."""

from harness.node import await_state, batch, record

FOCUSED = "(page.activeElement.ariaLabel ?? page.activeElement.innerText)"
GROUND = "getComputedStyle(page.body).backgroundColor"
LIGHT, DARK = "rgb(240, 240, 240)", "rgb(27, 29, 33)"


def tab_to(console, label):
    for _ in range(30):
        console.press("Tab")
        if console.get(FOCUSED) == label:
            return
    raise AssertionError(f"the Tab key does not reach {label}")


def test_it_follows_the_systems_theme_and_cockpits_own_choice(alice):
    alice.go("/")
    alice.wait(f"{GROUND} == '{LIGHT}'")
    alice.emulate(scheme="dark")
    alice.wait(f"{GROUND} == '{DARK}'")
    alice.get("document.querySelector('#toggle-menu').click()")
    alice.wait("document.querySelector('#light')")
    alice.get("document.querySelector('#light').click()")
    alice.wait(f"{GROUND} == '{LIGHT}'")
    alice.get("localStorage.removeItem('shell:style')")
    alice.press("Escape")


def test_a_job_is_found_and_cancelled_by_keyboard_alone(bob):
    job = batch("--hold", wrap="true", user="bob")
    bob.go("/")
    bob.get("control('Now').focus()")
    tab_to(bob, "Queue")
    bob.press("Enter")
    bob.see_rows("Jobs", "Job", [job])
    tab_to(bob, job)
    later = batch("--hold", wrap="true", user="bob")
    bob.see_rows("Jobs", "Job", [job, later])
    assert bob.get(FOCUSED) == job
    bob.press("Enter")
    bob.see(f"Job {job}", "h2")
    tab_to(bob, "Cancel")
    bob.press("Enter")
    bob.see("cannot be undone", "dialog")
    bob.press("Escape")
    bob.wait(f"!all('dialog').length && {FOCUSED} == 'Cancel'")
    bob.press("Enter")
    bob.wait(f"{FOCUSED} == 'Cancel job {job}'")
    bob.press("Enter")
    assert record(job)["state"] == "cancelled"


def test_no_view_is_wider_than_a_phone(administrator):
    record(batch("-A", "a" * 60, wrap="true"))
    job = batch("-J", "n" * 200, "--gpus=1", "-o", "f" * 100, "--wrap", "seq -s '' 999; sleep 600")
    await_state(job, "running")
    administrator.resize(360, 740)
    administrator.wait("page.defaultView.innerWidth <= 360")
    widest = """Math.max(page.documentElement.scrollWidth,
        ...all("td, button, input, dialog, .card").map(it => it.getBoundingClientRect().right))"""
    for view in ("/", "/queue", "/queue?show=ended", "/use?by=account", f"/job/{job}"):
        administrator.go(view)
        assert 300 < administrator.get(widest) <= 360, view
    administrator.click("Submit a job")
    administrator.see("Folder to run in")
    assert administrator.get(widest) <= 360
