"""The bus API through busctl alone, and who polkit lets do what."""

import json
import os
from pathlib import Path

import pytest

from harness import polkit
from harness.node import (MANAGER, await_state, batch, configure, corral, job_of, kill, main_pid,
                          query, read_line, record, status, submit, until)
from harness.terminal import Terminal
from harness.users import finish, root, run, start

USERS = ["alice", "bob", "operator1", "root"]
DENIED = "you may not"


def call(method, *arguments, user="alice", target=MANAGER, status=0):
    result = run("busctl", "--json=short", "--", "call", *target, method, *arguments, user=user,
                 status=status)
    result.data = json.loads(result.stdout)["data"] if result.stdout else None
    return result


def object_of(id):
    job, _, step = id.partition(".")
    path = f"{MANAGER[1]}/job/{job}" + (f"/step/{step}" if step else "")
    return MANAGER[0], path, f"org.corral.Node1.{'Step' if step else 'Job'}"


@pytest.fixture(scope="module", autouse=True)
def operators():
    example = Path(f"/usr/share/doc/corral/examples/10-corral-operators.{polkit.SUFFIX}")
    with polkit.policy("10-operators", example.read_text()):
        yield


def test_a_job_is_started_watched_and_cancelled_with_busctl():
    monitor = start("busctl", "monitor", "--match=member='StateChanged'", user="root")
    monitor.stderr.readline()  # It says when it is listening, though not with --json.
    step, path = call("Run", "asa{sv}", "2", "sleep", "600", "2", "name", "s", "nap", "output", "s",
                      "none").data
    assert path == object_of(step)[1]
    seen = ""
    while not seen.endswith(f'STRING "{step}";STRING "running";'):
        seen += read_line(monitor).strip()
    monitor.kill()
    finish(monitor, None)
    assert run("busctl", "get-property", *object_of(step), "State").stdout == 's "running"\n'
    assert path in run("busctl", "tree", "--list", MANAGER[0]).stdout
    call("Cancel", target=object_of(step))
    ended = json.loads(call("Wait", "s", step).data[0])
    assert (ended["name"], ended["state"], ended["cwd"]) == ("nap", "cancelled", "/home/alice")


JOB_METHODS = [("GetStatus",), ("Signal", "i", "18"), ("Suspend",), ("Resume",),
               ("Update", "a{sv}", "1", "name", "s", "new"), ("Cancel",)]


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("face", ["manager", "job", "step"])
def test_only_its_owner_an_operator_and_root_may_touch_a_job(face, user):
    step = submit("sleep", "600")
    for method, *arguments in JOB_METHODS:
        if face == "manager":
            arguments = ["s" + "".join(arguments[:1]), step, *arguments[1:]]
        target = {"manager": MANAGER, "job": object_of(job_of(step)), "step": object_of(step)}[face]
        result = call(method, *arguments, user=user, target=target, status=int(user == "bob"))
        assert (DENIED in result.stderr) == (user == "bob")
    if user == "bob":
        assert (status(step)["state"], status(step)["name"]) == ("running", "sleep")
        assert DENIED in call("Wait", *(("s", step) if face == "manager" else ()), user=user,
                              target=target, status=1).stderr
    else:
        ended = json.loads(call("Wait", "s", step, user=user).data[0])
        assert (ended["cancelled_by"], ended["name"]) == (user, "new")


@pytest.mark.parametrize("user", USERS)
def test_only_they_may_join_it_and_they_stay_themselves(user):
    job = job_of(submit("-O", "sleep", "600", command="alloc"))
    result = corral("run", "--jobid", job, "whoami", user=user, status=125 * (user == "bob"))
    assert result.stdout.strip() == ("" if user == "bob" else user)
    call("Run", "asa{sv}", "1", "true", "2", "job_id", "s", job, "output", "s", "none", user=user,
         status=int(user == "bob"))


@pytest.mark.parametrize("user", USERS)
def test_only_they_may_read_its_command_and_history(user):
    ended = submit("echo", "secret")
    record(job_of(ended))
    submit("sh", "-c", "sleep 600", "secret")
    allowed = user != "bob"
    listed = call("List", "a{sv}", "0", user=user).data[0]
    assert "running" in listed and ("secret" in listed) == allowed
    history = call("QueryHistory", "a{sv}", "1", "ids", "as", "1", ended, user=user).data[0]
    assert ("secret" in history) == allowed
    for command in ("status", "acct", "report", "wait"):
        corral(command, ended, user=user, status=0 if allowed else 125)
    assert ("secret" in corral("acct", "--json", user=user).stdout) == allowed


@pytest.mark.parametrize("user", USERS)
def test_only_its_owner_and_root_may_attach(user):
    step = submit("--pty", "sleep", "600")
    refused = user in ("bob", "operator1")
    for target, arguments in ((MANAGER, ("s", step)), (object_of(step), ())):
        result = run("busctl", "call", *target, "Attach", *arguments, user=user,
                     status=int(refused))
        assert ("only its owner" in result.stderr) == refused


@pytest.mark.parametrize("user", USERS)
def test_only_an_operator_and_root_may_manage_the_node(user):
    refused = user in ("alice", "bob")
    for method, *arguments in [("Drain", "s", "why"), ("WaitIdle",), ("Undrain",), ("Reload",)]:
        result = call(method, *arguments, user=user, status=int(refused))
        assert (DENIED in result.stderr) == refused
    assert json.loads(call("GetNode", user=user).data[0])["state"] == "up"


def test_only_an_operator_may_lift_a_limit_above_the_maximum():
    configure("MaxTimeSec=1h")
    step = submit("sleep", "600")
    corral("update", "-t", "2h", step, status=125)
    corral("update", "-t", "2h", step, user="operator1")
    assert status(step)["time_limit_usec"] == 7200e6


def test_a_system_account_may_not_run_jobs():
    assert DENIED in corral("run", "true", user="service1", status=125).stderr


def test_a_terminal_is_asked_for_an_administrators_password():
    root("chpasswd", input="root:sesame\n")
    root("usermod", "--append", "--groups", "sudo", "root")
    try:
        # polkit prompts only within a login session.
        with Terminal("root") as terminal:
            terminal.type("runuser --login bob\n")
            terminal.expect("bob@")
            terminal.type("corral node drain by password\n")
            terminal.expect("Password: ")
            terminal.type("sesame\n")
            # The agent prompts first, and only then turns the echo off and drops what was typed.
            while terminal.expect("sesame|AUTHENTICATION COMPLETE")[0] == "sesame":
                terminal.type("sesame\n")
            assert until(lambda: query("node")["drain_reason"]) == "by password"
    finally:
        root("passwd", "--lock", "root")


@pytest.mark.parametrize("arguments, message", [
    (["Run", "asa{sv}", "1", "true", "1", "bogus", "b", "true"], 'unknown option "bogus"'),
    (["Run", "asa{sv}", "1", "true", "1", "ntasks", "s", "two"], "ntasks: expected"),
    (["Run", "asa{sv}", "1", "true", "1", "ntasks", "t", str(2**40)], "out of range"),
    (["Run", "asa{sv}", "1", "true", "1", "name", "s", "n" * 300], "longer than 256"),
    (["Run", "asa{sv}", "0", "0"], "name a command"),
    (["Run", "asa{sv}", "1", "true", "130", *["name", "s", "x"] * 130], "too large"),
    (["Run", "s", "true"], "Invalid arguments"),
    (["Cancel", "s", "../1"], "is not an id"),
    (["Signal", "si", "1", "99"], "not a signal"),
    (["QueryHistory", "a{sv}", "1", "cursor", "s", "nonsense"], "not a cursor"),
])
def test_a_bad_call_is_refused_by_name(arguments, message):
    assert message in call(*arguments, status=1).stderr


def test_a_flood_from_one_user_is_refused_and_others_are_served():
    daemon = main_pid("corrald")
    step = submit("sleep", "600")
    flood = start("flood", "Cancel", step, user="bob")
    assert read_line(flood) == "refused"
    corral("run", "-O", "true")
    corral("cancel", step)
    await_state(step, "cancelled")
    assert flood.poll() is None and main_pid("corrald") == daemon
    flood.kill()
    finish(flood, None)


def test_a_brief_listing_lacks_only_the_defaults():
    batch("--hold", wrap="true")
    (full,) = query("list")
    reply = root("busctl", "--json=short", "call", *MANAGER, "List", "a{sv}", 1, "brief", "b", 1)
    (brief,) = json.loads(json.loads(reply)["data"][0])
    full["asked"] = {key: value for key, value in full["asked"].items() if value}
    assert full.pop("ntasks") == 1
    assert brief == {key: value for key, value in full.items() if value or key == "asked"} != full


@pytest.mark.skipif(not polkit.READS_RULES, reason="only a rule can make polkit slow")
def test_a_question_that_dies_with_polkit_is_asked_again():
    rule, asked = polkit.FOLDER / "00-slow.rules", Path("/run/polkit-is-asked")
    os.mkfifo(asked)
    asked.chmod(0o666)
    rule.write_text(f"""polkit.addRule(function (action) {{ if (action.id == "org.corral.run")
        polkit.spawn(["/bin/sh", "-c", "echo >{asked}; exec sleep 9"]); }});""")
    try:
        root("systemctl", "restart", "polkit")
        client = start("corral", "run", "echo", "once")
        root("cat", asked)
    finally:
        rule.unlink()
        asked.unlink()
    kill(main_pid("polkit"))
    assert finish(client).stdout == "once\n"


@pytest.mark.parametrize("fault", ["sendmsg:error=EPIPE", "sendmsg:error=ECONNRESET",
                                   "recvmsg:error=ECONNRESET", "connect:error=EAGAIN"])
def test_a_command_connects_again_if_the_bus_drops_it_before_its_greeting(fault):
    result = run("strace", "-e", f"trace={fault.split(':')[0]}", "-e", f"inject={fault}:when=1",
                 "corral", "list", "--json")
    assert "(INJECTED)" in result.stderr and json.loads(result.stdout) == []
