"""python3 -m bench.web BUILD: what each view of the web page fetches, and what it costs the daemon
while it stays open, with 100,000 waiting jobs and 1,000,000 records of 360 days.

A view is opened in the real Cockpit, and left alone for half a minute and until its next refresh.
The daemon's CPU time is that of all its threads, and includes the opening.
"""

import signal
import sys
import time
from pathlib import Path

from testbed.web import WebContainer

WAITING, RECORDS, RUNNING, PLANNED, CPUS = 100_000, 1_000_000, 32, 200, 64
LEAST_SECONDS = 30
# A word of the call with which each view begins its refresh.
FIRST_CALLS = {"": '"List"', "queue": "starts_by_usec", "job": '"GetStatus"', "use": '"acct"'}


def daemon_seconds():
    stat = Path("/sys/fs/cgroup/system.slice/corrald.service/cpu.stat").read_text()
    return int(stat.split()[1]) / 1e6


def await_refresh(console, path):
    call = FIRST_CALLS[path.partition("?")[0].split("/")[1]]
    console.get("true")  # Takes in what has been sent so far.
    console.sent.clear()
    while console.get("true") and not any(call in frame for frame in console.sent):
        time.sleep(0.1)


def measure(console, title, path, stays_open=True):
    """Prints a row, and gives whether it missed the target."""
    console.go("/job/elsewhere")
    console.received.clear()
    began, before = time.monotonic(), daemon_seconds()
    console.go(path)
    assert "cannot be shown" not in console.text(), console.text()
    rows = console.get("all('tbody tr').length")
    opening = (f"{rows} | {sum(map(len, console.received)) / 1024:.0f} KiB | "
               f"{time.monotonic() - began:.1f} s | {(daemon_seconds() - before) * 1000:.0f} ms")
    share = 0
    if stays_open:
        time.sleep(LEAST_SECONDS)
        await_refresh(console, path)
        share = (daemon_seconds() - before) / (time.monotonic() - began)
    print(f"| {title} | {opening} | {f'{share:.2%}' if stays_open else ''} |", flush=True)
    return share >= 0.01


def main():
    # These can be imported only inside a testbed.
    from harness.node import await_state, batch, query
    from harness.users import root
    from web.chromium import Chromium
    from web.console import ADMINISTRATOR, Console, open_cockpit
    from web.past import add_to_history, random_jobs
    from web.server import gpu_server

    open_cockpit()
    with gpu_server(CPUS), Chromium() as browser:
        ended = add_to_history(random_jobs(["alice", "bob", "operator1"], RECORDS, 360, CPUS))
        for _ in range(RUNNING):
            running = batch("-c2", "-t", "2h", "-o", "journal", "--wrap", "sleep 1d")
        await_state(running, "running")
        for _ in range(PLANNED):
            batch("-c4", "-t", "30", wrap="true", user="bob")
        root("submitter", WAITING - PLANNED, timeout=3600)
        assert query("node")["pending_jobs"] == WAITING
        assert int(root("sqlite3", "/var/lib/corral/history.db", "SELECT count(*) FROM records")) \
            >= RECORDS

        print("| View | Rows | Fetched | Opens in | The daemon's time for that | Left open |")
        print("|---|---|---|---|---|---|", flush=True)
        missed = 0
        for user, views in {
            "alice": [("Now", "/"), ("Queue", "/queue"), ("Ended jobs", "/queue?show=ended"),
                      ("A running job", f"/job/{running}"),
                      ("Use, 30 days", "/use", False), ("Use, 7 days", "/use?period=7")],
            ADMINISTRATOR: [("A search of the whole queue", "/queue?search=number-99799"),
                            ("A job that has ended", f"/job/{ended}"),
                            ("A search of the whole history", "/queue?show=ended&search=none")],
        }.items():
            console = Console(browser, user)
            missed += sum(measure(console, *view) for view in views)
            assert console.errors == []
            console.go("/")
            console.get("frame.contentWindow.cockpit.jump('/users')")
            console.wait("frame.contentWindow.cockpit.hidden")
            console.sent.clear()
            time.sleep(LEAST_SECONDS / 3)
            assert console.get("true") and not any("org.corral" in each for each in console.sent), \
                "a hidden page has called the daemon"
            console.close()
        print(f"\nTargets missed, of 1% of a CPU: {missed}")


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        sys.exit(main())
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with WebContainer(Path(sys.argv[1])) as machine:
        sys.exit(machine.run(["env", "PYTHONPATH=/opt/corral/tests", "python3", "-m", "bench.web",
                              "--inside"], timeout=7200, echo=True).returncode)
