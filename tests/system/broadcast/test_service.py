"""The Broadcast interface and Transfer objects, with the real systemd, polkit and journal."""

import json
import os
import signal
from pathlib import Path

import pytest

from harness import journal
from harness.users import finish, root, run, start
from system.broadcast.transfers import (COMPLETED, Held, MIB, Transfer, bcast, listing, make_trees,
                                        names, sh)

BROADCAST = ["org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Broadcast"]


def copy(source, destination, *options, **keywords):
    return run("busctl", "--json=short", "call", *BROADCAST, "Copy", "ssa{sv}", source, destination,
               len(options) // 3, *options, **keywords)


def transfer_of(result):
    return Transfer(json.loads(result.stdout)["data"][0].rpartition("/")[2])


def test_busctl_can_copy_and_the_journal_tells_of_it(home):
    new, _ = make_trees(home, 1)
    options = ["force", "b", 1, "preserve", "b", 1]
    transfer = transfer_of(copy(home / "source", home / "copy", *options))
    assert transfer.wait() == ["completed", ""]
    assert listing(home / "copy") == new
    assert [transfer[name] for name in ("Uid", "BytesDone", "BytesTotal", "Entries")] == \
        [2001, MIB + 4, MIB + 4, 6]
    entry = journal.await_entry(COMPLETED, f"CORRAL_TRANSFER_ID={transfer.number}")
    assert (entry["CORRAL_UID"], entry["CORRAL_BYTES"], entry["CORRAL_DESTINATION"]) == \
        ("2001", str(MIB + 4), str(home / "copy"))
    assert "is now an exact copy" in root("journalctl", "--catalog", COMPLETED)


def test_copy_reads_as_the_caller(home):
    assert transfer_of(copy("/etc/shadow", home / "copy")).wait() == \
        ["failed", "cannot read /etc/shadow: Permission denied"]
    assert names(home) == []


@pytest.mark.parametrize("arguments, complaint", [
    (["/a", "b"], 'destination "b" is not an absolute path'),
    (["", "/b"], 'source "" is not an absolute path'),
    (["/a", "/" + "b" * 5000], "shorter than 4096 bytes"),
    (["/a", "/b", "forse", "b", 1], 'unknown option "forse"'),
    (["/a", "/b", "force", "s", "yes"], "force: expected"),
])
def test_a_bad_call_is_refused(arguments, complaint):
    assert complaint in copy(*arguments, status=1).stderr


def test_polkit_can_forbid_it(home):
    rule = Path("/etc/polkit-1/rules.d/10-no-broadcast.rules")
    rule.write_text("""polkit.addRule(function(action, subject) {
        if (action.id == "org.corral.broadcast" && subject.user == "alice")
            return polkit.Result.NO;
    });""")
    try:
        root("systemctl", "restart", "polkit")
        assert "org.corral.broadcast" in bcast(home, "/etc/hostname", "copy", status=125).stderr
        assert "org.corral.broadcast" in copy("/etc/hostname", home / "copy", status=1).stderr
    finally:
        rule.unlink()
        root("systemctl", "restart", "polkit")
    assert names(home) == []


def test_a_transfer_shows_progress_and_only_its_owner_cancels_it(home):
    _, old = make_trees(home)
    held = Held(home)
    assert Path(f"/proc/{held.receiver()}").owner() == "alice"
    with start("busctl", "monitor", "--json=short", f"--match=type=signal,path={held.path}",
               user="root") as monitor:
        changed = json.loads(monitor.stdout.readline())["payload"]["data"][1]
        monitor.kill()
    assert changed["State"]["data"] == "running"
    assert 0 < held["BytesDone"] < 32 * MIB <= held["BytesTotal"] and held["BytesPerSecond"] > 0
    assert "org.corral.manage-jobs" in held.call("Cancel", user="bob", status=1).stderr
    assert "org.corral.read-all" in held.call("Wait", user="bob", status=1).stderr
    assert "org.corral.manage-jobs" in run(
        "busctl", "call", "org.corral.Node1", held.path, "org.corral.Node1.Receiver", "Report",
        "a{sv}", 1, "state", "s", "completed", user="bob", status=1).stderr

    held.call("Cancel")
    assert (held["State"], names(home), listing(home / "copy")) == \
        ("cancelled", ["copy", "source"], old)
    held.gate.release()
    assert "the transfer was cancelled" in finish(held.client, status=125).stderr


@pytest.mark.parametrize("command", ["restart corrald", "kill --signal=KILL corrald",
                                     "stop corrald", "daemon-reload", "daemon-reexec"])
def test_a_transfer_outlives_the_daemon(home, command):
    new, _ = make_trees(home)
    held = Held(home)
    root("systemctl", *command.split())
    if command == "restart corrald":
        assert held["State"] == "running"
    held.gate.release()
    finish(held.client)
    assert listing(home / "copy") == new
    journal.await_entry(COMPLETED, f"CORRAL_TRANSFER_ID={held.number}")
    assert (held.wait(), held["BytesDone"]) == (["completed", ""], 32 * MIB + 4)


def test_a_transfer_whose_unit_went_unheard_is_lost(home):
    make_trees(home, 1)
    bcast(home, "-f", "source", "copy")
    transfer = Transfer.last_to(home / "copy")
    transfer.wait()
    held = Held(home, after=4096)
    record = Path(f"/run/corral/transfers/{held.number}")
    while_running = record.read_bytes()
    os.kill(held.receiver(), signal.SIGKILL)
    held.gate.release()
    finish(held.client, status=125)
    held.wait()
    root("systemctl", "stop", "corrald")
    record.write_bytes(while_running)
    assert (held.wait()[0], transfer["State"]) == ("lost", "completed")


def test_sixty_four_at_once_with_mixed_codecs_arrive_exact(home):
    sh(home, "for i in $(seq 0 63); do { echo $i; cat /usr/bin/bash; } >source$i; done")
    codecs = ["none", "lz4", "zlib", "zstd"]
    clients = [start("corral", "bcast", f"--compress={codecs[i % 4]}", "-s", "64K", f"source{i}",
                     f"copy{i}", cwd=home) for i in range(64)]
    for i, client in enumerate(clients):
        finish(client)
        assert (home / f"copy{i}").read_bytes() == (home / f"source{i}").read_bytes()
    assert len(names(home)) == 128
