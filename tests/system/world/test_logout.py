"""Through a real sshd: what logind removes at a logout stays while the user has a job."""

from pathlib import Path

import pytest

from harness.node import corral, hold_the_node, poll, record, status
from harness.users import root, run

RUNTIME = Path("/run/user/2001")
MAKE = "touch /dev/shm/kept $XDG_RUNTIME_DIR/kept; ipcmk -M 4096 >/dev/null"


@pytest.fixture(scope="module", autouse=True)
def sshd():
    run("sh", "-c", "mkdir -m 700 .ssh; cd .ssh; ssh-keygen -q -t ed25519 -N '' -f id_ed25519; "
                    "cp id_ed25519.pub authorized_keys")
    root("sh", "-c", """echo "* $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/etc/ssh/ssh_known_hosts
                        printf 'UserStopDelaySec=0\\n' >>/etc/systemd/logind.conf
                        systemctl restart systemd-logind; systemctl start ssh""")
    yield
    root("systemctl", "stop", "ssh")


def log_in_and_out(command):
    output = run("ssh", "localhost", command).stdout.strip()
    poll(lambda: "sshd" not in sessions())
    return output


def sessions():
    """Their services. Since systemd 256 the user's manager has one too, which is left out."""
    listed = root("loginctl", "list-sessions", "--no-legend").splitlines()
    return [root("loginctl", "show-session", "--value", "-pService", line.split()[0], status=None)
            for line in listed if "alice" in line and "manager" not in line]


def kept():
    return [Path("/dev/shm/kept").exists(), (RUNTIME / "kept").exists(),
            "alice" in root("ipcs", "-m")]


def test_a_jobs_files_outlast_a_logout_and_a_new_daemon_and_go_after_its_users_last_job(folder):
    run("mkfifo", folder / "made")
    log_in_and_out(f"corral run -d -o none sh -c '{MAKE}; echo >{folder}/made; exec sleep 600'; "
                   f"cat {folder}/made; corral submit --hold -o none --wrap true")
    root("systemctl", "restart", "corrald")
    log_in_and_out("true")
    assert (sessions(), kept()) == (["corral"], [True] * 3)
    corral("cancel", "--me")
    poll(lambda: kept() == [False] * 3)


def test_a_job_that_starts_after_the_logout_finds_its_runtime_folder(folder):
    root("systemctl", "stop", "corral-session-*")
    root("systemctl", "restart", "corrald")
    blocker = hold_the_node(user="bob")
    job = log_in_and_out(f"corral submit -o {folder}/seen --wrap "
                         "'touch $XDG_RUNTIME_DIR/kept; systemd-run --user -qP echo fine'")
    poll(lambda: not RUNTIME.exists())
    assert status(job)["state"] == "pending" and sessions() == []
    corral("cancel", blocker, user="bob")
    assert record(job)["state"] == "completed"
    assert (folder / "seen").read_text() == "fine\n"


def test_the_session_comes_back_if_its_user_kills_it():
    hold_the_node()

    def holder():
        return int(root("systemctl", "show", "-P", "MainPID", "corral-session-2001.service"))

    first = poll(lambda: sessions() and holder())
    run("kill", first)
    poll(lambda: holder() not in (0, first) and "corral" in sessions())
