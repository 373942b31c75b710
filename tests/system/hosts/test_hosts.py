"""Accounts and machines that are unlike the testbed's own."""

import os
import re
from pathlib import Path
from subprocess import PIPE

import pytest

from harness import journal
from harness.node import MANAGER, attached, corral, job_of, pids_named, query, read_line
from harness.users import finish, root, run, start

DENIED = "you may not run"


def test_a_directorys_user_may_have_an_id_from_the_range_of_dynamic_users():
    root("useradd", "--uid", "62000", "carol")
    assert corral("run", "id", "-u", user="carol").stdout == "62000\n"
    root("systemd-run", "--unit=dynamic", "--property=DynamicUser=yes", "--property=Type=exec",
         "sleep", "600")
    try:
        # The testbed lacks nss-systemd, which would give it this entry.
        root("useradd", "--uid", root("systemctl", "show", "-P", "UID", "dynamic"), "dynamic")
        assert DENIED in corral("run", "true", user="dynamic", status=125).stderr
    finally:
        root("systemctl", "stop", "dynamic")
    assert DENIED in corral("run", "true", user="nobody", status=125).stderr


def test_a_user_keeps_thousands_of_groups():
    root("useradd", "dave")
    with open("/etc/group", "a") as groups:
        groups.writelines(f"project{gid}:x:{gid}:dave\n" for gid in range(100_000, 103_000))
    own = run("id", "-G", user="dave").stdout.split()
    assert len(own) == 3001 and corral("run", "id", "-G", user="dave").stdout.split() == own


def test_a_node_stays_slurms_while_slurmd_is_stopped():
    root("systemctl", "enable", "slurmd")
    try:
        assert "except through Slurm" in corral("run", "true", status=125).stderr
    finally:
        root("systemctl", "disable", "slurmd")
    corral("run", "true")


def test_a_container_that_leaves_for_the_users_systemd_is_reported_and_ends_with_the_step():
    root("systemctl", "start", "user@2001.service")
    client = attached(script="systemd-run --user -q --scope -u libpod-away sleep 600 & read -r",
                      ready=0, stdin=PIPE, env={"XDG_RUNTIME_DIR": "/run/user/2001"})
    entry = journal.await_entry("MESSAGE_ID=5b7e2c90d4a1463f8c06f3a9e18d72b4",
                                f"CORRAL_JOB_ID={job_of(client.step)}")
    assert entry["MESSAGE"].endswith("for libpod-away.scope") and pids_named("sleep")
    assert f"1 process (sleep) has left step {client.step} for libpod-away.scope" \
        in finish(client, input="\n").stderr
    assert not pids_named("sleep")


OWN_CGROUP = 'cd "$(findmnt -n -o TARGET -t cgroup2)$(sed -n s/^0:://p /proc/self/cgroup)"'


def test_a_task_and_a_sweeps_command_own_their_cgroups_directory_as_podman_wants():
    command = f"{OWN_CGROUP} && stat -c %U . cgroup.procs"
    assert corral("run", "sh", "-c", command).stdout == "alice\nroot\n"
    assert corral("map", "-", input=command).stdout == "alice\nroot\n"


@pytest.mark.parametrize("mode", ["000", "444", "777"])
def test_owning_it_gives_a_user_no_hold_on_the_daemon(mode):
    client = attached(script=f"{OWN_CGROUP} && ! mkdir child && chmod {mode} . && cd / && "
                             "exec stubborn")
    assert client.step in {each["id"] for each in query("list")}
    assert query("status", client.step)[0]["state"] == "running"
    corral("signal", "KILL", client.step)
    finish(client, 137)
    assert not pids_named("stubborn")


def doctor_with(files):
    """What doctor says where /sys/fs has only those files."""
    lay_out = "".join(f"install -D /dev/stdin /sys/fs/{name} <<<'{text}'; "
                      for name, text in files.items())
    return " ".join(root("unshare", "--mount", "bash", "-c",
                         "mount --mkdir --bind /sys/fs/cgroup /run/cgroups; "
                         "mount -t tmpfs tmpfs /sys/fs; "
                         "mount --mkdir --bind /run/cgroups /sys/fs/cgroup; "
                         f"mount -t tmpfs tmpfs /sys/fs/cgroup/init.scope; {lay_out} corral doctor",
                         status=None).split())


def test_doctor_looks_for_features_and_not_for_a_version():
    plain = corral("doctor", status=None).stdout
    assert "can kill a cgroup" in plain and os.uname().release not in plain
    assert "SELinux" not in plain and "OOMPolicy" not in plain
    old = doctor_with({"cgroup/init.scope/memory.current": 0, "selinux/enforce": 1})
    assert "cannot kill a cgroup" in old and "has no memory.peak" in old and "pids.peak" not in old
    module = Path("/usr/share/doc/corral/examples/corral.cil")
    assert f"load {module} with" in old and module.exists()


def test_a_user_who_has_no_journal_of_their_own_reads_and_follows_their_output():
    setting = Path("/run/systemd/journald.conf.d/split.conf")
    setting.parent.mkdir(exist_ok=True)
    setting.write_text("[Journal]\nSplitMode=none\n")
    root("systemctl", "restart", "systemd-journald")
    root("useradd", "--create-home", "--uid", "1500000123", "erin")
    try:
        step = corral("run", "-d", "-o", "journal", "sh", "-c",
                      "mkfifo gate; echo first; cat gate; seq 400000", user="erin").stdout.strip()
        follower = start("corral", "logs", "-f", step, user="erin")
        assert read_line(follower) == "first"
        Path("/home/erin/gate").write_text("second\n")
        rest = ["second", *map(str, range(1, 400001))]
        assert finish(follower).stdout.split() == rest
        assert corral("logs", step, user="erin").stdout.split() == ["first", *rest]
        assert run("journalctl", "-q", f"CORRAL_STEP_ID={step}", user="erin",
                   status=None).stdout == ""
        read = ["busctl", "call", *MANAGER, "ReadOutput", "ss", step]
        assert run(*read, "", user="bob").stdout == 'ss "" ""\n'
        assert "no cursor" in run(*read, "nonsense", user="erin", status=1).stderr
    finally:
        setting.unlink()
        root("systemctl", "restart", "systemd-journald")


def test_a_slurm_in_opt_is_found_without_a_path():
    command = ["/usr/bin/corral", "acct", "--cluster", "-S", "today"]
    bare = {"env": {"PATH": "/nowhere", "SLURM_CONF": "/dev/null"}, "status": 125}
    assert "cannot run sacct" in run(*command, **bare).stderr
    root("install", "-D", "/usr/bin/sacct", "/opt/slurm/bin/sacct")
    try:
        assert "sacct failed" in run(*command, **bare).stderr
    finally:
        root("rm", "-r", "/opt/slurm")


def test_each_setting_of_the_example_is_taken():
    example = Path("/usr/share/doc/corral/examples/corral.conf").read_text()
    settings = re.sub(r"^#(?=\S)", "", example, flags=re.M)
    assert len(re.findall(r"^\w+=", settings, re.M)) > 15
    for text in (example, settings):
        path = Path("/etc/corral/corral.conf")
        path.write_text(text)
        try:
            assert "no mistakes" in corral("doctor", status=None).stdout
            root("systemctl", "reload", "corral-energyd")
        finally:
            path.unlink()
            root("systemctl", "reload", "corral-energyd")
