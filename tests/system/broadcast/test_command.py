"""corral bcast on one node, as its users type it."""

import contextlib
import json
import os
import pty
import shutil

import pytest

from harness.users import finish, root, run, start
from system.broadcast.transfers import Held, MIB, bcast, listing, make_trees, names, sh


@pytest.mark.parametrize("flags", [[], ["-C"], ["-Czstd"], ["--compress=zlib:1", "-s", "8M"],
                                   ["--direct", "--sync"], ["--local", "-F", "8", "-t", "20"]])
def test_a_tree_arrives_exact_and_belongs_to_the_user(home, flags):
    sh(home, r"""cp -a /usr/lib/python3.*/email source; cd source
                 echo x >$'-new\nline \xff $(x) %h'; ln parser.py twin; ln -s /nowhere link
                 truncate -s 1M sparse; chmod 555 mime .""")
    result = bcast(home, "-p", *flags, "source", b"copy $x %h \xfe")
    assert (result.stdout, result.stderr) == ("", "")
    copy = home / os.fsdecode(b"copy $x %h \xfe")
    assert listing(copy) == listing(home / "source")
    assert (copy.owner(), (copy / "twin").owner()) == ("alice", "alice")
    assert (copy / "sparse").stat().st_blocks == 0
    bcast(home, "-pf", *flags, "source", copy)
    assert names(home) == [copy.name, "source"]


def test_an_existing_file_needs_force_and_a_running_program_can_be_replaced(home):
    sh(home, "mkdir bin; cp /bin/cat bin/tool; echo new >tool")
    assert f"{home}/bin/tool exists (add --force" in bcast(home, "tool", "bin/", status=125).stderr
    running = start(home / "bin/tool", stdin=-1)
    bcast(home, "-f", "tool", "bin/")
    assert (home / "bin/tool").read_text() == "new\n"
    assert finish(running, input="still here").stdout == "still here"


def test_a_destination_that_is_the_source_is_left_alone(home):
    sh(home, "echo data >file; ln -s . here")
    assert "is the source itself" in bcast(home, "-f", "file", "here/file", status=125).stderr
    assert (names(home), (home / "file").read_text()) == (["file", "here"], "data\n")


def test_nothing_is_written_where_the_user_cannot_write(home):
    sh(home, "echo data >file")
    for destination in ("/etc/hostname", "/etc/new", "/home/bob/new"):
        assert "Permission denied" in bcast(home, "-f", "file", destination, status=125).stderr
    assert "Permission denied" in bcast(home, "/etc/shadow", "copy", status=125).stderr


def test_the_users_groups_count(home):
    (home / "shared").mkdir(mode=0o770)
    os.chmod(home / "shared", 0o770)
    shutil.chown(home / "shared", "root", "lab")
    bcast(home, "/etc/hostname", "shared/")
    assert (home / "shared/hostname").owner() == "alice"


@pytest.mark.parametrize("source", ["source", "source/large"])
def test_a_full_disk_names_the_node_and_the_cause_and_keeps_the_old_copy(home, source):
    make_trees(home, 2)
    (home / "small").mkdir()
    root("mount", "-t", "tmpfs", "-o", "size=1M,mode=1777", "tmpfs", home / "small")
    try:
        sh(home, f"cp -a {'copy' if source == 'source' else 'copy/kept'} small/copy")
        old = sh(home, "grep -r . small | sort")
        error = bcast(home, "-f", source, "small/copy", status=125).stderr
        assert f"{os.uname().nodename}: cannot write {home}/small/copy" in error
        assert error.endswith(": No space left on device\n")
        assert (names(home / "small"), sh(home, "grep -r . small | sort")) == (["copy"], old)
    finally:
        root("umount", home / "small")


def test_what_is_mounted_in_the_old_tree_is_not_deleted(home):
    new, _ = make_trees(home, 1)
    sh(home, "mkdir data; echo precious >data/file")
    root("mount", "--bind", home / "data", home / "copy/gone")
    try:
        bcast(home, "-fp", "source", "copy")
        assert (listing(home / "copy"), names(home / "data")) == (new, ["file"])
    finally:
        root("sh", "-c", 'umount "$0"/.corral-*/gone || umount "$0/copy/gone"', home)


def test_a_private_mount_is_noticed_and_direct_reaches_it(home):
    script = f"""mount -t tmpfs tmpfs {home}
                 runuser -u alice -- corral bcast /etc/hostname {home}/ 2>&1
                 runuser -u alice -- corral bcast --direct /etc/hostname {home}/; ls {home}"""
    refusal, copied = root("unshare", "--mount", "sh", "-c", script).split("\n")
    assert "is a private mount" in refusal and "--direct" in refusal
    assert (copied, names(home)) == ("hostname", [])


def test_an_update_sends_only_what_differs(home):
    make_trees(home, 8)
    assert json.loads(bcast(home, "-pu", "--json", "source", "copy").stdout)["sent_bytes"] > 8 * MIB
    sh(home, "echo more >>source/sub/small; rm source/link")
    summary = json.loads(bcast(home, "-pu", "--json", "source", "copy").stdout)
    assert (summary["bytes"], summary["failed"]) == (8 * MIB + 9, [])
    assert summary["sent_bytes"] < 4096
    assert listing(home / "copy") == listing(home / "source")


def test_send_libs_brings_what_the_program_needs_but_not_the_systems_libraries(home):
    sh(home, """mkdir lib out; echo 'int answer(void) { return 42; }' >lib.c
                gcc -shared -Wl,-soname,libanswer.so.1 -o lib/libanswer.so.1.0 lib.c
                ln -s libanswer.so.1.0 lib/libanswer.so.1
                echo 'int answer(void); int main(void) { return answer(); }' >main.c
                gcc -o program main.c lib/libanswer.so.1""")
    error = bcast(home, "--send-libs", "program", "out/", status=125).stderr
    assert "needs libanswer.so.1" in error
    assert names(home / "out") == []
    found = {"LD_LIBRARY_PATH": str(home / "lib")}
    bcast(home, "--send-libs", "program", "out/", env=found)
    assert names(home / "out/program_libs") == ["libanswer.so.1"]
    run(home / "out/program", env={"LD_LIBRARY_PATH": str(home / "out/program_libs")}, status=42)
    bcast(home, "-f", "--send-libs", "--exclude=none", "program", "out/", env=found)
    assert names(home / "out/program_libs") == ["libanswer.so.1", "libc.so.6"]
    bcast(home, "--send-libs", "main.c", "out/")
    assert names(home / "out") == ["main.c", "program", "program_libs"]


def test_a_terminal_gets_a_progress_bar(home):
    make_trees(home)
    screen, terminal = pty.openpty()
    name = os.ttyname(terminal)
    os.chmod(name, 0o666)
    held = Held(home, stderr=terminal, env={"TERM": "xterm"}, start_new_session=True,
                preexec_fn=lambda: os.open(name, os.O_RDWR))
    os.close(terminal)
    shown = b""
    while b"1 node" not in shown:
        shown += os.read(screen, 4096)
    held.gate.release()
    # Read on until the terminal is closed, or the sender would wait for room on it.
    with contextlib.suppress(OSError):
        while os.read(screen, 4096):
            pass
    finish(held.client)
    os.close(screen)
    assert b"% [" in shown and b" of 32" in shown and b"B/s" in shown


def test_a_process_that_the_launcher_leaves_behind_is_not_waited_for(home):
    launcher = """sh -c 'sleep infinity & echo $! >left; exec "$@"' %h"""
    bcast(home, "-t", "1h", "--rsh", launcher, "-w", "here", "/etc/hostname", "copy")
    sh(home, "cmp /etc/hostname copy; kill $(<left)")


@pytest.mark.parametrize("arguments, complaint", [
    (["only"], "name one SOURCE and one DEST"),
    (["missing", "copy"], "cannot read missing: No such file"),
    (["/dev/zero", "copy"], "/dev/zero is a device"),
    (["--compress=xz", "a", "b"], "not one of auto, none, lz4, zlib, zstd"),
    (["-s", "1G", "a", "b"], "not from 4K to 64M"),
    (["-F", "0", "a", "b"], "from 1 to 64"),
    (["-w", "n[9-1]", "a", "b"], "is not a range"),
    (["--hostfile", "/etc/passwd", "a", "b"], "/etc/passwd: line 1:"),
    (["--local", "-j", "999999", "/etc/hostname", "b"], "999999"),
    (["--rsh", "no-such-launcher", "-w", "n[1-9]", "/etc/hostname", "b"],
     "n[1-9]: cannot run no-such-launcher: No such file"),
])
def test_a_mistake_is_named(home, arguments, complaint):
    assert complaint in bcast(home, *arguments, status=125).stderr
    assert names(home) == []
