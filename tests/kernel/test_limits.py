"""Limits and priorities above the node's own, which a container has no right to give."""

from pathlib import Path

from harness.node import MANAGER
from harness.users import root

PROBE = "ulimit -l; ulimit -n; nice"


def test_a_job_has_the_higher_limits_and_priority_of_its_users_login(folder):
    setting = Path("/etc/security/limits.d/rdma.conf")
    setting.write_text("alice - memlock unlimited\nalice - nofile 1000000\nalice - priority -5\n")
    try:
        seen = root("su", "--login", "alice", "--command", f"""cd {folder}; {PROBE}
            corral run bash -c '{PROBE}'
            id=$(busctl call {' '.join(MANAGER)} Run 'asa{{sv}}' -- 3 bash -c '{PROBE}' \\
                 1 output s $PWD/seen | cut -d'"' -f2)
            corral wait $id; cat seen""")
    finally:
        setting.unlink()
    assert seen.split() == ["unlimited", "1000000", "-5"] * 3
