"""Programs that ask their user's systemd for a scope, as tmux and snaps do."""

import os
from pathlib import Path

from harness.node import attached, cgroup_of, corral, job_of, poll, read_line, record
from harness.users import finish, root, run

SCOPE = "XDG_RUNTIME_DIR=/run/user/$(id -u) systemd-run --quiet --user --scope"


def await_cgroup(pid, part):
    """The kernel tells nobody when a process is moved."""
    poll(lambda: part in Path(f"/proc/{pid}/cgroup").read_text())


def in_a_scope(script):
    root("systemctl", "start", f"user@{run('id', '-u').stdout.strip()}")
    return attached(stdin=-1, script=f"echo ready; read; {SCOPE} sh -c '{script}'")


def test_a_process_comes_back_with_its_children_and_counts_for_the_job():
    client = in_a_scope("sleep 600 >&- 2>&- & echo $$ $!; read line; "
                        "burn 1 1000 | cat >/dev/null; kill $!")
    os.write(client.stdin.fileno(), b"\n")
    home = str(cgroup_of(client.step)).removeprefix("/sys/fs/cgroup") + "/tasks/0"
    for pid in read_line(client).split():
        await_cgroup(pid, home)
    assert finish(client, input="\n").stderr == ""
    ended = record(job_of(client.step))
    assert ended["cpu_user_usec"] + ended["cpu_system_usec"] > 900_000
    assert "has been brought back" in root("journalctl", "-o", "cat", "--no-pager",
                                           f"CORRAL_JOB_ID={job_of(client.step)}")


def test_what_only_asks_from_outside_a_job_stays_where_it_is():
    client = in_a_scope("true")
    assert "/user@" in run("sh", "-c", f"{SCOPE} sh -c 'sleep 1; cat /proc/self/cgroup'").stdout
    corral("cancel", client.step)
    finish(client, status=None)
