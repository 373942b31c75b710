"""Limits and priorities above the node's own, which a container has no right to give."""

from pathlib import Path

from harness.node import MANAGER, attached, corral, job_of, record, scope_of, status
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


def test_what_set_property_imposes_shows_in_the_status_and_the_record():
    client = attached("-c2", "--mem=512M", script="echo ready; exec sleep 600")
    job = job_of(client.step)
    assert status(job)["imposed_limits"] == status(client.step)["imposed_limits"] == []
    root("systemctl", "set-property", "--runtime", f"corral-{job}.slice", "CPUQuota=50%",
         "MemoryMax=256M")
    root("systemctl", "set-property", "--runtime", scope_of(client.step), "TasksMax=50")
    assert "Imposed: CPUQuota=50% MemoryMax=256M" in corral("status", job).stdout
    assert 0 < int(root("busctl", "get-property", MANAGER[0], f"{MANAGER[1]}/job/{job}",
                        "org.corral.Node1.Job", "MemoryCurrent").split()[1]) < 256 << 20
    corral("run", "sleep", "1")  # The record of a run of under a second has none.
    corral("cancel", job)
    assert record(job)["imposed_limits"] == ["CPUQuota=50%", "MemoryMax=256M"]
    assert record(client.step)["imposed_limits"] == ["TasksMax=50"]
