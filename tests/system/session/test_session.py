"""Session mode, under a real "systemd --user"."""

import json
from pathlib import Path

import pytest

from harness.users import finish, root, run, start

SESSION = {"XDG_RUNTIME_DIR": "/run/user/2002"}
HOME = Path("/home/bob")


def bob(*command, env=(), **options):
    return run(*command, user="bob", env={**SESSION, **dict(env)}, **options)


def corral(*arguments, **options):
    return bob("corral", "--session", *arguments, **options).stdout.strip()


def spawn(script):
    """A step that has printed its first line, and that line."""
    client = start("corral", "--session", "run", "sh", "-c", script, user="bob", env=SESSION)
    return client, client.stdout.readline().strip()


@pytest.fixture(scope="module", autouse=True)
def user_manager():
    root("loginctl", "enable-linger", "bob")
    root("systemctl", "start", "user@2002.service")
    yield
    root("loginctl", "disable-linger", "bob")
    root("systemctl", "stop", "user@2002.service")
    root("rm", "-rf", HOME / ".local/state/corral", HOME / ".config/corral")


def test_the_first_command_starts_the_daemon_and_needs_no_root():
    before = root("corral", "acct", "--json", "-u", "bob")
    cgroups = corral("run", "cat", "/proc/self/cgroup")
    assert "/user@2002.service/corral.slice/corral-1.slice/corral-1-0.scope/tasks/0" in cgroups
    job, step = json.loads(corral("acct", "--json", "1"))
    assert (job["state"], step["user"], step["energy_joules"]) == ("completed", "bob", None)
    assert step["cpu_user_usec"] + step["cpu_system_usec"] > 0
    assert (HOME / ".local/state/corral/history.db").owner() == "bob"
    assert root("corral", "acct", "--json", "-u", "bob") == before


def test_labels_files_and_detached_steps_work():
    assert sorted(corral("run", "-n", "2", "-l", "printenv", "CORRAL_PROCID").splitlines()) == \
        ["0: 0", "1: 1"]
    step = corral("run", "-d", "-o", "/tmp/session-%J.out", "sh", "-c", "echo out; exit 3")
    corral("wait", step, status=3)
    assert corral("logs", step) == "out"


@pytest.mark.parametrize("export", ["ALL", "NONE"])
def test_a_step_started_within_a_job_stays_in_the_session(export):
    job, step = corral("alloc", f"--export={export}", "sh", "-c",
                       "echo $CORRAL_JOB_ID; corral run printenv CORRAL_STEP_ID").split()
    assert step == f"{job}.1"
    assert json.loads(corral("status", "--json", step))[0]["state"] == "completed"


def test_a_session_job_started_within_a_system_job_joins_nothing():
    corral("run", "true")
    assert bob("corral", "run", "corral", "--session", "run", "printenv",
               "CORRAL_STEP_ID").stdout.endswith(".0\n")


def test_the_variable_stands_for_the_flag():
    assert "/user@2002.service/" in bob("corral", "run", "cat", "/proc/self/cgroup",
                                        env={"CORRAL_SESSION": "1"}).stdout


def test_nothing_outlives_a_step_and_scratch_is_removed():
    pid, scratch = corral("run", "sh", "-c", "setsid sleep 1000 >/dev/null 2>&1 & echo $!; "
                          "touch $CORRAL_SCRATCH/file; echo $CORRAL_SCRATCH").split()
    assert not Path(f"/proc/{pid}").exists()
    assert scratch.startswith("/var/tmp/corral-2002/")
    corral("wait", Path(scratch).name)
    assert not Path(scratch).exists()


def test_a_step_survives_the_daemon_and_can_then_be_controlled():
    client, step = spawn("echo $CORRAL_STEP_ID; exec sleep 1000")
    bob("systemctl", "--user", "kill", "--signal=KILL", "corrald")
    bob("systemctl", "--user", "restart", "corrald")
    corral("suspend", step)
    corral("resume", step)
    corral("cancel", step)
    finish(client, status=143)
    assert json.loads(corral("status", "--json", step))[0]["state"] == "cancelled"


def test_tasks_die_with_the_jobs_keeper():
    client, line = spawn("echo $CORRAL_JOB_ID $$; exec sleep 1000")
    job, pid = line.split()
    bob("systemctl", "--user", "kill", "--signal=KILL", f"corral-keeper-{job}")
    finish(client, status=125)
    corral("wait", job, status=125)
    assert not Path(f"/proc/{pid}").exists()


def test_the_users_own_configuration_applies():
    bob("mkdir", "-p", ".config/corral")
    bob("tee", ".config/corral/corral.conf", input="[Node]\nMaxTimeSec=1h\n")
    bob("systemctl", "--user", "reload-or-restart", "corrald")
    assert "MaxTimeSec" in bob("corral", "--session", "run", "-t", "2h", "true", status=125).stderr
    bob("corral", "run", "-t", "2h", "true")


def test_broadcast_works():
    corral("bcast", "-f", "/usr/bin/sleep", "/tmp/session-copy")
    assert Path("/tmp/session-copy").read_bytes() == Path("/usr/bin/sleep").read_bytes()
    assert corral("run", "--bcast", "/bin/echo", "copied") == "copied"
    assert bob("busctl", "--user", "get-property", "org.corral.Node1",
               "/org/corral/Node1/transfer/2", "org.corral.Node1.Transfer", "Id").stdout == "t 2\n"


def test_doctor_finds_no_failure():
    findings = json.loads(corral("doctor", "--json"))
    assert [finding["grade"] for finding in findings if finding["subject"] == "daemon"] == ["ok"]


def test_without_a_user_manager_the_error_says_what_to_do():
    refusal = run("corral", "--session", "run", "true", user="operator1", status=125).stderr
    assert "session bus" in refusal and "enable-linger" in refusal


def test_two_machines_with_one_home_each_have_their_own_state(tmp_path):
    def restart():
        bob("systemctl", "--user", "restart", "corrald")

    corral("run", "-J", "here", "true")
    (tmp_path / "id").write_text(f"{'5' * 32}\n")
    root("mount", "--bind", tmp_path / "id", "/etc/machine-id")
    try:
        restart()
        corral("run", "-J", "there", "true")
        assert corral("acct", "-nPX", "-o", "JobName") == "there"
        assert (HOME / f".local/state/corral/machines/{'5' * 32}/history.db").exists()
    finally:
        root("umount", "/etc/machine-id")
        restart()
    names = corral("acct", "-nPX", "-o", "JobName").split()
    assert "here" in names and "there" not in names
