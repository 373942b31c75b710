"""Typed properties and results, as busctl shows them."""

import json

from harness.node import MANAGER, attached, batch, job_of, query, read_line, record, submit
from harness.users import finish, run, start

UNKNOWN = 2**64 - 1


def plain(members):
    return {key: value["data"] for key, value in members.items()}


def call(*words, user="alice"):
    return json.loads(run("busctl", "--json=short", "call", *words, user=user).stdout)["data"]


def properties(id, user):
    job, _, step = id.partition(".")
    path = f"{MANAGER[1]}/job/{job}" + (f"/step/{step}" if step else "")
    return plain(call(MANAGER[0], path, "org.freedesktop.DBus.Properties", "GetAll", "s",
                      f"org.corral.Node1.{'Step' if step else 'Job'}", user=user)[0])


def test_anyone_reads_a_jobs_use_and_only_its_owner_and_root_its_name():
    client = attached("-J", "secret", "-t", "1h",
                      script="burn 1 200 >/dev/null; echo ready; exec sleep 600")
    for id in (client.step, job_of(client.step)):
        for user, name in (("alice", "secret"), ("root", "secret"), ("bob", "")):
            seen = properties(id, user)
            assert (seen["Name"], seen["User"], seen["TimeLimitUSec"]) == (name, "alice", 3600e6)
            assert 200_000 <= seen["CPUUsageUSec"] < UNKNOWN and 0 < seen["ElapsedUSec"] < UNKNOWN
            assert seen["MemoryCurrent"] == seen["MemoryPeak"] == UNKNOWN  # There is no controller.
    client.kill()


def test_a_waiting_job_says_why_and_has_its_users_name():
    job = batch("--hold", wrap="true")
    seen = properties(job, "bob")
    assert (seen["User"], seen["ElapsedUSec"]) == ("alice", UNKNOWN) and "release" in seen["Reason"]
    assert [each["user"] for each in query("list", user="bob")] == ["alice"]


def test_the_announcement_of_a_job_does_not_have_its_name():
    monitor = start("busctl", "monitor", "--match=member='InterfacesAdded'", user="root")
    monitor.stderr.readline()
    batch("--hold", "-J", "secret", wrap="true")
    while read_line(monitor).strip() != 'STRING "Name";':
        pass
    assert [read_line(monitor).strip() for _ in range(2)] == ['VARIANT "s" {', 'STRING "";']
    monitor.kill()
    finish(monitor, None)


def test_a_step_is_announced_and_withdrawn_though_nobody_calls():
    monitor = start("busctl", "monitor", "--json=short",
                    "--match=interface='org.freedesktop.DBus.ObjectManager',"
                    "path='/org/corral/Node1'", user="root")
    monitor.stderr.readline()
    client = attached()

    def next_signal():
        path = f"/org/corral/Node1/job/{job_of(client.step)}/step/0"
        while (signal := json.loads(read_line(monitor)))["payload"]["data"][0] != path:
            pass
        return signal["member"]

    assert next_signal() == "InterfacesAdded"
    client.kill()
    assert next_signal() == "InterfacesRemoved"
    monitor.kill()
    finish(monitor, None)


def test_lists_and_the_history_come_typed():
    step = submit("-J", "模型\n", "-t", "1h", "sleep", "600")
    rows = {user: list(map(plain, call(*MANAGER, "ListJobs", "a{sv}", 0, user=user)[0]))
            for user in ("alice", "bob")}
    assert [(row["id"], row["name"], row["command"], row["time_limit_usec"])
            for row in rows["alice"]] == [(id, "模型\\n", ["sleep", "600"], 3600e6)
                                          for id in (job_of(step), step)]
    assert [(row["name"], row["user"]) for row in rows["bob"]] == [("", "alice")] * 2
    job = batch(wrap="exit 3")
    record(job)
    records, _, more = call(*MANAGER, "ListRecords", "a{sv}", 2, "ids", "as", 1, job,
                            "jobs_only", "b", 1)
    assert [(each["state"], each["exit_code"]) for each in map(plain, records)] == [("failed", 3)]
    assert not more and "signal" not in records[0]


def test_others_past_use_comes_without_names_commands_or_endings():
    record(batch("-J", "secret", wrap="exit 3"))
    rows = call(*MANAGER, "ListRecords", "a{sv}", 1, "usage_only", "b", 1, user="bob")[0]
    assert rows and all(plain(row)["user"] and not {"name", "command", "cwd", "state", "exit_code"}
                        & set(row) for row in rows)
    assert "private" in run("busctl", "call", *MANAGER, "ListRecords", "a{sv}", 2, "usage_only",
                            "b", 1, "names", "as", 1, "secret", user="bob", status=1).stderr
