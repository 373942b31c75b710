"""python3 -m bench.history BUILD: a history of 1,000,000 records beside one of 1,000."""

import os
import sqlite3
import subprocess
import sys
import time

from bench.race import Table, in_a_container, race
from testbed.here import Here

# Copies the first job's record, under new ids.
GROW = """
WITH RECURSIVE ids(n) AS (SELECT max(arrival) + 1 FROM records UNION ALL
                          SELECT n + 1 FROM ids WHERE n < {count})
INSERT INTO records SELECT n, 1000000 + n, step, command, uid, user, name, state, begin_usec,
    end_usec, slurm_job FROM ids, records WHERE job = 1 AND step = -1;
INSERT INTO documents SELECT arrival, replace(
    (SELECT json FROM documents JOIN records USING (arrival) WHERE job = 1 AND step = -1),
    '"id":"1"', '"id":"' || job || '"')
FROM records WHERE arrival > (SELECT max(arrival) FROM documents);
"""
LAUNCH = ["corral", "run", "true"]


def grow(here, count):
    here.sh("systemctl stop corrald")
    database = sqlite3.connect("/var/lib/corral/history.db")
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                           + GROW.format(count=count))
    database.close()
    here.sh("sync; systemctl start corrald", timeout=600)


def lookups(count):
    return [race(["sh", "-c", f"exec corral acct {1000000 + count * part // 41} >/dev/null"],
                 rounds=1, quiet=0.02)[0][0] for part in range(1, 41)]


def export(here, meanwhile=lambda: None):
    """The peak MiB of the client and the daemon together, and the lines exported."""
    client = subprocess.Popen(["corral", "acct", "--json", "-S", "2020-01-01"],
                              stdout=subprocess.PIPE)
    counter = subprocess.Popen(["wc", "-l"], stdin=client.stdout, stdout=subprocess.PIPE)
    meanwhile()
    peak = 0
    while os.waitid(os.P_PID, client.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        peak = max(peak, high_water(client.pid))
        time.sleep(0.005)
    assert client.wait() == 0
    daemon = high_water(here.sh("systemctl show -P MainPID corrald").strip())
    return (peak + daemon) / 1024, int(counter.communicate()[0])


def high_water(pid):
    with open(f"/proc/{pid}/status") as status:
        return next((int(line.split()[1]) for line in status if line.startswith("VmHWM")), 0)


def main():
    here, table = Here(), Table()
    here.sh("corral run true; corral acct", user="alice")
    grow(here, 1000)
    small = lookups(1000)
    grow(here, 10_000)
    small_peak, _ = export(here)
    grow(here, 1_000_000)
    table.add("Lookup by id at 1,000,000 records", lookups(1_000_000), "at 1,000", small, 2)
    (idle,), busy = race(LAUNCH, rounds=20), []
    began = time.monotonic()
    peak, lines = export(here, lambda: busy.extend(race(LAUNCH, rounds=20)[0]))
    assert lines > 1_000_000
    table.add("Peak memory of exporting 1,000,000", [peak], "10,000", [small_peak], 1.25, "MiB")
    table.add("A launch during that export", busy, "an idle node", idle, None)
    print(f"\nThe export took {time.monotonic() - began:.0f} s. Targets missed: {table.missed}")


if __name__ == "__main__":
    sys.exit(main() if sys.argv[1] == "--inside" else in_a_container("bench.history"))
