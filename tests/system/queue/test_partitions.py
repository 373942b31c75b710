"""Partitions, caps, licences and priorities."""

import pytest

from harness.node import (CPUS, await_state, batch, configure, corral, hold_the_node, job_of, query,
                          record, status)
from harness.sides import COMMANDS
from harness.users import run

PARTITIONS = """MaxTimeSec=2d
[Partition normal]
Default=yes
[Partition debug]
MaxTimeSec=30min
Priority=10
MaxJobsPerUser=1
MaxWaitingJobsPerUser=3
[Partition long]
MaxTimeSec=14d
DefaultTimeSec=3d
AllowGroups=lab
[User bob]
MaxTimeSec=10min"""


def slurm(name, *arguments, **options):
    return run(COMMANDS / name, *arguments, **options)


def order_of(jobs):
    return sorted(jobs, key=lambda job: record(job)["start_usec"])


def test_each_partition_has_its_limits_and_sinfo_shows_them():
    configure(PARTITIONS)
    assert slurm("sinfo", "-h", "-o", "%P %l %L %p %g").stdout.splitlines() == [
        "normal* 2-00:00:00 2-00:00:00 1 all", "debug 30:00 30:00 10 all",
        "long 14-00:00:00 3-00:00:00 1 lab"]
    assert slurm("sinfo", "-h", "-p", "debug", "-o", "%l", user="bob").stdout == "10:00\n"
    refusal = slurm("sbatch", "-p", "debug", "-t", "6-0", "--wrap", "true", status=1).stderr
    assert "30min at the most in the partition debug" in refusal
    assert "time limit is invalid" in refusal
    assert "not permitted to use this partition" in slurm(
        "sbatch", "-p", "long", "--wrap", "true", user="bob", status=1).stderr
    for flags, partition, hours in (([], "normal", 48), (["-p", "long"], "long", 72),
                                    (["--qos", "debug"], "normal", 0.5),
                                    (["-p", "elsewhere"], "elsewhere", 48),
                                    (["-p", "elsewhere,debug"], "debug", 0.5)):
        ended = record(batch(*flags, wrap="true"))
        assert (ended["partition"], ended["time_limit_usec"]) == (partition, hours * 3600e6)


def test_an_update_gets_round_no_limit_of_a_partition():
    configure(PARTITIONS)
    job = batch("--hold", "-t", "1h", wrap="true")
    assert "in the partition debug" in corral("update", "-p", "debug", job, status=125).stderr
    corral("update", "-p", "debug", "-t", "5", job)
    corral("update", "-t", "1h", job, status=125)
    corral("update", "-p", "long", "-t", "10-0", job)
    bobs = batch("--hold", wrap="true", user="bob")
    assert "only for members of lab" in corral("update", "--qos", "long", bobs, user="bob",
                                               status=125).stderr


def test_a_higher_partition_goes_first_under_caps_of_its_own():
    configure(PARTITIONS)
    blocker = hold_the_node()
    usual = batch("--exclusive", wrap="true", user="bob")
    first, second, _ = (batch("-p", "debug", wrap="sleep 600") for _ in range(3))
    assert "3 jobs in the partition debug" in corral("submit", "-p", "debug", "--wrap", "true",
                                                     status=125).stderr
    assert status(usual)["reason"].endswith(f"job {first}, whose partition has a higher priority")
    corral("cancel", blocker)
    await_state(first, "running")
    assert "MaxJobsPerUser=1 in debug" in status(second)["reason"]


@pytest.mark.parametrize("lines, words", [
    ("[Partition a]\nDefault=yes\n[Partition b]\nDefault=yes", "a and b both have Default=yes"),
    ("[Partition a,b]", "letters, digits"), ("[Partition a]\nWeight=2", "has no setting Weight="),
    ("Licenses=ansys:many", "is not a licence"), ("[User bob]\nWeight=0", "from 0.001 to 1000")])
def test_a_mistake_in_the_settings_is_named(lines, words):
    with pytest.raises(AssertionError, match=words):
        configure(lines)


def test_licences_are_counted_and_another_sites_are_only_noted(folder):
    configure("Licenses=ansys:3, matlab@server:1")
    holder = batch("-O", "-L", "ansys:2,matlab@server", wrap="sleep 600")
    await_state(holder, "running")
    waiter = slurm("sbatch", "--parsable", "-o", "/dev/null", "-L", "ansys:2", "--wrap",
                   "true").stdout.strip()
    assert status(waiter)["reason"] == "waiting for 2 of license/ansys (1 free)"
    assert "Total=3 Used=2 Free=1" in slurm("scontrol", "show", "licenses", "ansys").stdout
    assert slurm("squeue", "-h", "-j", waiter, "-o", "%W").stdout == "ansys:2\n"
    assert "lacks 4 of license/ansys" in corral("run", "-L", "ansys:4", "true", status=125).stderr
    corral("submit", "--wait", "-t", "1", "-L", "other", "-o", folder / "out", "--wrap", "true")
    assert "--licenses has no effect here for other" in (folder / "out").read_text()
    slurm("scontrol", "update", f"JobId={waiter}", "Licenses=ansys")
    assert record(waiter)["licenses"] == "ansys"


def test_an_administrator_puts_a_job_before_all_and_an_owner_before_their_own():
    blocker = hold_the_node()
    array = batch("--exclusive", "--array=1-50", wrap="sleep 600")
    mine = [batch("--exclusive", wrap="true") for _ in range(2)]
    urgent = batch("--exclusive", wrap="true", user="bob")
    slurm("scontrol", "top", f"{mine[1]},{mine[0]}")
    corral("update", "--first", urgent, status=125)
    corral("update", "--first", urgent, user="root")
    assert status(array)["reason"].endswith(f"job {urgent}, which an administrator has put first")
    assert "only one may change" in corral("update", "-c", CPUS, urgent, user="bob",
                                           status=125).stderr
    corral("cancel", blocker)
    assert order_of([*mine, urgent]) == [urgent, mine[1], mine[0]]


def test_a_reason_names_an_element_as_the_list_does():
    hold_the_node()
    array = batch("--exclusive", "--array=1-5", wrap="true")
    corral("update", "--first", f"{array}_4", user="root")
    assert f"after job {array}_4," in status(batch(wrap="true"))["reason"]


def test_anyone_sees_the_standings_and_a_weight_counts():
    configure("[Group lab]", "Weight=1000")
    corral("run", "-n", CPUS, "sleep", "1")
    blocker = job_of(hold_the_node(user="bob"))
    await_state(blocker, "running")
    batch(wrap="true")
    users = {each["user"]: each for each in query("list", "--by-user", user="operator1")}
    assert (users["alice"]["weight"], users["bob"]["weight"]) == (1000, 1)
    assert users["alice"]["turn"] < users["bob"]["turn"]
    assert users["alice"]["recent_use_usec"] >= 1e6
    shares = [line.split("|") for line in slurm("sshare", "-aUnP").stdout.splitlines()]
    by_name = {line[1]: line for line in shares}
    assert by_name["alice"][2] == "1000" and by_name["alice"][6] > by_name["bob"][6]
    assert slurm("sshare", "-UnP", "-o", "User").stdout == "alice\n"
