"""python3 -m bench.cluster BUILD: acct --cluster of 1,000,000 jobs in a real slurmdbd."""

import json
import os
import subprocess
import sys
import tempfile
import time

from bench.race import Table, in_a_container
from testbed.here import Here
from testbed.slurm import start_slurm

FIRST = 1_704_067_200  # 2024-01-01, in UTC.
A_DAY = 25_000
# Jobs of an hour, of 100 users, 20 accounts and 4 partitions. One in ten has no summary.
FILL = """
insert into testbed_job_table (id_job, id_assoc, id_wckey, id_user, id_group, het_job_id,
    het_job_offset, cpus_req, priority, state, account, `partition`, job_name, nodelist,
    nodes_alloc, time_submit, time_eligible, time_start, time_end, tres_alloc, id_resv,
    state_reason_prev, admin_comment)
select 1000 + seq, 0, 0, 3000 + seq % 100, 2001, 0, 4294967294, 2, 1, 3, concat('a', seq % 20),
    concat('p', seq % 4), 'job', 'testbed', 1, @start := {first} + seq * 86400 div {a_day}, @start,
    @start, @start + 3600, '1=2,4=1', 0, 0, if(seq % 10, '{summary}', null) from seq_1_to_1000000
"""
COLUMNS = "User,Account,Partition,State,Start,End,ElapsedRaw,AllocCPUS,AllocTRES,AdminComment"


def measure(command):
    """Its seconds, the peak MiB of its largest process, and its output."""
    with tempfile.TemporaryFile() as output:
        began = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        seconds = time.monotonic() - began
        assert status == 0
        output.seek(0)
        return seconds, usage.ru_maxrss / 1024, output.read(10 << 20)


def span(jobs):
    return ["-S2024-01-01", time.strftime("-E%FT%T", time.gmtime(FIRST + jobs * 86400 // A_DAY))]


def totals(jobs):
    seconds, peak, output = measure(["corral", "acct", "--cluster", "-a", *span(jobs), "--json",
                                     "--group-by=user,account,partition"])
    assert abs(sum(row["jobs"] for row in json.loads(output)) - jobs) <= 1
    return seconds, peak


def main():
    here = Here()
    here.sh("systemctl start corral-slurm-summary.socket")
    start_slurm(here, plugin=True, accounting=True)
    summary = here.sh("until sacct -XnP -j1 -o AdminComment | grep corral1; do sleep 1; done")
    subprocess.run(["mariadb", "slurm_acct_db"], check=True, text=True,
                   input=FILL.format(first=FIRST, a_day=A_DAY, summary=summary.strip()))
    _, small_peak = totals(100_000)
    seconds, peak = totals(1_000_000)
    slurms_seconds, slurms_peak, _ = measure(["sacct", "-aXnP", *span(1_000_000), "-o", COLUMNS])
    table = Table()
    table.add("`acct --cluster` of 1,000,000 jobs", [seconds], "sacct", [slurms_seconds], None)
    table.add("Its peak memory", [peak], "sacct", [slurms_peak], None, "MiB")
    table.add("", [peak], "itself at 100,000", [small_peak], 1.25, "MiB")
    print(f"\nTargets missed: {table.missed}")


if __name__ == "__main__":
    sys.exit(main() if sys.argv[1] == "--inside" else in_a_container("bench.cluster"))
