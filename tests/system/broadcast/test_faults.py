"""Whatever happens to a transfer, the destination is the old copy or the new one, and alone."""

import mmap
import os
import signal

import pytest

from harness import journal
from harness.users import finish, root, start
from system.broadcast.transfers import FAILED, Held, bcast, listing, make_trees, names, sh


def tamper(held, *injections):
    """Has strace kill the receiver, or fail its call, at chosen system calls."""
    tracer = start("strace", "-o", "/dev/null", "-p", held.receiver(),
                   *(f"--inject={injection}" for injection in injections), user="root")
    assert "attached" in tracer.stderr.readline()
    held.gate.release()
    result = finish(held.client, status=None)
    finish(tracer)
    return result


@pytest.mark.parametrize("call", ["mkdirat:when=1", "mkdirat:when=2", "pwrite64:when=3",
                                  "symlinkat", "linkat", "fchmod:when=3", "renameat2",
                                  "unlinkat:when=1", "unlinkat:when=4"])
def test_a_receiver_killed_at_any_step_leaves_one_whole_copy(home, call):
    new, old = make_trees(home, 1)
    held = Held(home, after=4096)
    result = tamper(held, f"{call}:signal=KILL")
    assert (result.returncode, result.stderr) == \
        (125, "corral-bcast: here: the receiver was killed by SIGKILL\n")
    assert names(home) == ["copy", "source"]
    assert listing(home / "copy") == (new if call.startswith("unlinkat") else old)
    assert held.wait() == ["failed", "the receiver was killed by SIGKILL"]


@pytest.mark.parametrize("killed", [False, True])
def test_a_tree_is_replaced_where_names_cannot_be_exchanged_as_on_nfs(home, killed):
    new, old = make_trees(home, 1)
    between_the_renames = ["renameat:when=2:signal=KILL"] * killed
    result = tamper(Held(home, after=4096), "renameat2:error=EINVAL", *between_the_renames)
    assert (result.returncode, listing(home / "copy")) == ((125, old) if killed else (0, new))
    assert names(home) == ["copy", "source"]


@pytest.mark.parametrize("fault, cause", [("damage", "fails its checksum"), ("cut", "was cut")])
def test_a_damaged_or_cut_stream_changes_nothing(home, fault, cause):
    _, old = make_trees(home)
    held = Held(home)
    assert len(names(home)) == 3
    held.gate.release(fault)
    assert cause in finish(held.client, status=125).stderr
    state, reason = held.wait()
    assert state == "failed" and cause in reason
    assert (names(home), listing(home / "copy")) == (["copy", "source"], old)
    assert cause in journal.await_entry(FAILED, f"CORRAL_TRANSFER_ID={held.number}")["MESSAGE"]


def test_killing_the_sender_and_its_relay_changes_nothing(home):
    _, old = make_trees(home)
    held = Held(home, start_new_session=True)
    os.killpg(held.client.pid, signal.SIGKILL)
    finish(held.client, status=-signal.SIGKILL)
    assert held.wait() == ["failed", "the stream was cut before its end"]
    assert (names(home), listing(home / "copy")) == (["copy", "source"], old)


def test_a_killed_direct_receiver_is_cleaned_up_after(home):
    _, old = make_trees(home)
    held = Held(home, "--direct")
    pid = held.client.pid
    for command in ("gate.py", "--as-relay$", "--as-receiver"):
        pid = int(root("pgrep", "--oldest", "--parent", pid, "--full", "--", command))
    os.kill(pid, signal.SIGKILL)
    held.gate.release()
    assert "killed by signal 9" in finish(held.client, status=125).stderr
    assert (names(home), listing(home / "copy")) == (["copy", "source"], old)


def test_a_receiver_that_hangs_is_given_up_and_publishes_nothing(home):
    _, old = make_trees(home)
    held = Held(home, "-t", "5", after=4096)
    receiver = held.receiver()
    os.kill(receiver, signal.SIGSTOP)
    held.gate.release()
    assert "here: stalled: silent for 5" in finish(held.client, status=125).stderr
    os.kill(receiver, signal.SIGCONT)
    assert held.wait()[0] == "failed"
    assert (names(home), listing(home / "copy")) == (["copy", "source"], old)


def test_a_receiver_gives_up_on_a_silent_sender(home):
    _, old = make_trees(home)
    held = Held(home, "-t", "5")
    assert held.wait()[0] == "failed"
    held.gate.release("cut")
    assert "the sender was silent for 5" in finish(held.client, status=125).stderr
    assert (names(home), listing(home / "copy")) == (["copy", "source"], old)


def test_what_an_earlier_boot_left_is_removed_but_not_another_hosts_work(home):
    make_trees(home)
    held = Held(home)
    _, host, _, token = names(home)[0].split("-")
    earlier, foreign = f".corral-{host}-00000000-{token}", f".corral-{'0' * 16}-00000000-{token}"
    sh(home, f"mkdir -p {earlier}/partial {foreign}")
    bcast(home, "source/twin", "other")
    held.gate.release()
    finish(held.client)
    assert names(home) == [foreign, "copy", "other", "source"]


@pytest.mark.parametrize("source", ["/proc/version", "/sys/devices/system/cpu/online"])
def test_a_file_whose_size_is_made_up_is_refused(home, source):
    assert "bytes that its size says" in bcast(home, source, "copy", status=125).stderr
    assert names(home) == []


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_source_that_is_mapped_for_writing_is_copied_exactly_or_not_at_all(home, rewritten):
    _, old = make_trees(home, 64)
    with open(home / "source/large", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        # From now on, a write to these pages changes no time.
        mapped[:3] = mapped[-3:] = b"old"
        held = Held(home, after=4 << 20)
        if rewritten:
            mapped[:3] = mapped[-3:] = b"new"
        held.gate.release()
        errors = finish(held.client, status=125 * rewritten).stderr
    held.wait()
    assert ("large changed while it was being sent" in errors) == rewritten
    assert listing(home / "copy") == (old if rewritten else listing(home / "source"))


def test_nodes_that_hang_share_one_timeout(home):
    sh(home, "echo hi >source")
    hang = "trap 'echo dropped >>log; kill $!; exit' TERM; echo tried >>log; sleep 600 & wait"
    errors = bcast(home, "-t", "3s", "-w", "n[1-16]", f'--rsh=sh -c "{hang}" %h', "source", "copy",
                   status=125).stderr
    assert "n[1-16]: stalled" in errors
    assert (home / "log").read_text().split() == ["tried"] * 16 + ["dropped"] * 16
