"""corral ssh-proxy, with a real ssh client, and as docs/working-in-a-job.md has it."""

import os
from pathlib import Path
from subprocess import PIPE

import pytest

from harness.node import (Deaths, configure, corral, hold_the_node, members, query,
                          read_line, record, status)
from harness.ssh import gpu1, guide  # noqa: F401
from harness.terminal import Terminal
from harness.users import finish, root, run, start

pytestmark = pytest.mark.usefixtures("gpu1")

# As VS Code leaves its server: in the background, on a port that it has picked.
SERVER = """
import http.server, os
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
print(server.server_port, flush=True)
if os.fork() == 0:
    os.setsid()
    for stream in range(3):
        os.dup2(os.open("/dev/null", os.O_RDWR), stream)
    os.chdir(os.environ["CORRAL_SCRATCH"])
    server.serve_forever()
"""


def ssh(*flags):
    """The command line for a connection that is made on the node itself."""
    return "ssh", "-o", " ".join(["ProxyCommand=corral ssh-proxy", *flags]), "job"


def job_reached(*flags, **options):
    return run(*ssh(*flags), "printenv CORRAL_JOB_ID", **options).stdout.strip()


def connected(*flags):
    """A client that stays until its stdin closes. Its job's id is its `job`."""
    client = start(*ssh(*flags), "printenv CORRAL_JOB_ID; cat", stdin=PIPE)
    client.job = read_line(client)
    return client


def test_the_guides_entry_runs_a_command_and_copies_a_file_until_the_job_is_cancelled(folder):
    use, cancel = guide("ssh into a job")
    (folder / "data.csv").write_bytes(data := os.urandom(3 << 20))
    result = run("sh", "-ec", use, cwd=folder)
    job, gpus = result.stdout.split()
    assert (gpus, result.stderr) == ("0", "")
    assert Path("/home/alice/data.csv").read_bytes() == data
    run("sftp", "-b", "-", "gpu1-job", input="rm data.csv")
    assert not Path("/home/alice/data.csv").exists()
    assert f"/corral-{job}.slice/" in run("ssh", "gpu1-job", "cat /proc/self/cgroup").stdout
    assert (len(status(job)["gpus"]), status(job)["allocated_cpus"]) == (1, 2)
    run("sh", "-ec", cancel)
    assert record(job)["state"] == "cancelled"


def test_a_server_outlasts_its_connection_and_the_daemon_and_a_cancel_leaves_no_process():
    job = job_reached()
    port = run(*ssh(), "python3 - && echo hello >$CORRAL_SCRATCH/page", input=SERVER).stdout.strip()
    client = connected()
    root("systemctl", "restart", "corrald")
    with start(*ssh(), "-W", f"127.0.0.1:{port}", stdin=PIPE) as tunnel:
        assert finish(tunnel, input="GET /page HTTP/1.0\n\n").stdout.endswith("\nhello\n")
    assert client.job == job and client.poll() is None
    pids = members(f"{job}.0")
    assert {"python3", "sshd", "cat"} <= {Path(f"/proc/{pid}/comm").read_text().strip()
                                          for pid in pids}
    deaths = Deaths(pids)
    corral("cancel", job)
    deaths.wait()
    client.wait()
    finish(client, status=255)


def test_connections_at_once_wait_for_one_job_and_say_why():
    holder = hold_the_node(user="bob")
    clients = [start(*ssh(), "printenv CORRAL_JOB_ID") for _ in range(4)]
    for client in clients:
        assert " is pending: " in client.stderr.readline()
    (job,) = [each["id"] for each in query("list")
              if each["user"] == "alice" and "." not in each["id"]]
    corral("cancel", holder, user="bob")
    assert [finish(client).stdout.strip() for client in clients] == [job] * 4


def test_the_job_ends_once_the_last_connection_has_left_for_long_enough():
    staying = connected("--linger 1s")
    assert job_reached("--linger 1s") == staying.job
    corral("run", "-O", "-t", "1500ms", "sleep", "60", status=124)
    assert status(staying.job)["state"] == "running"
    run(*ssh("--linger 1s"), "setsid sleep 600 <&- >&- 2>&- &")
    finish(staying, input="")
    assert record(staying.job)["state"] == "completed"
    assert "after 1s without an ssh connection" in corral("logs", staying.job).stdout
    assert job_reached() != staying.job


def test_a_connection_that_meets_the_job_as_it_ends_gets_a_new_one():
    client = connected("--linger 1s")
    # What is left running has 2 s to finish, during which the job lasts without its server.
    run(*ssh("--linger 1s"), "setsid sleep 600 <&- >&- 2>&- &")
    server = Deaths([pid for pid in members(f"{client.job}.0")
                     if Path(f"/proc/{pid}/comm").read_text() == "corral-ssh\n"])
    finish(client, input="")
    server.wait()
    assert job_reached() not in ("", client.job)


def test_a_session_has_the_jobs_variables_as_they_are_and_can_start_steps():
    odd = "a \"b\" 'c' \\\\ \\d\t#e %f $g"
    script = 'printenv ODD CUDA_VISIBLE_DEVICES; corral run -n 2 printenv CORRAL_JOB_ID; ' \
             'echo "${LINES_OF_TEXT-unset} $SSH_TTY"'
    shown = run(*ssh("-n 2 --gpus 1"), script,
                env={"ODD": odd, "LINES_OF_TEXT": "1\nAllowUsers bob", "SSH_TTY": "stale"}).stdout
    job = job_reached("-n 2 --gpus 1")
    assert shown.splitlines() == [odd, "0", job, job, "unset "]
    assert "/dev/pts/" in run(*ssh("-n 2 --gpus 1"), "-tt", "tty").stdout


def test_a_name_chooses_the_job_and_other_flags_are_pointed_out():
    corral("alloc", "--no-shell", "-O", "-J", "ssh")
    first, second = job_reached(), job_reached("-J edit")
    assert first != second and status(second)["name"] == "edit"
    other = run(*ssh("-t 5"), "printenv CORRAL_JOB_ID")
    assert other.stdout.strip() == first and "was made with other flags" in other.stderr


def test_no_other_user_has_a_way_in():
    job = job_reached()
    assert job_reached(user="bob") != job
    assert "Permission denied" in run(*ssh(), "-l", "bob", "true", status=255).stderr
    bobs_key = Path("/tmp/bobs-key")
    root("install", "-o", "alice", "-m", "600", "/home/bob/.ssh/id_ed25519", bobs_key)
    for name in ("alice", "bob"):
        assert "Permission denied" in run(*ssh(), "-i", bobs_key, "-l", name, "true",
                                          status=255).stderr
    bobs_key.unlink()
    assert "Permission denied" in run("/usr/libexec/corral/corral-ssh", "connect", user="bob",
                                      env={"CORRAL_SCRATCH": f"/var/tmp/corral/{job}"},
                                      status=125).stderr
    assert "corral-ssh" not in root("ss", "-Hltp") and root("ss", "-Hltp").count("sshd") \
        == root("ss", "-Hltp", "sport = 22").count("sshd")


def test_a_job_that_cannot_be_had_is_explained():
    assert "--gpus 3" in run(*ssh("--gpus 3"), "true", status=255).stderr
    client = start(*ssh("--hold"), "true")
    assert " is pending: " in client.stderr.readline()
    corral("cancel", "--name", "ssh")
    assert " cancelled" in finish(client, status=255).stderr
    with Terminal() as terminal:
        terminal.type("corral ssh-proxy\n")
        terminal.expect("is for ssh's ProxyCommand")


def test_with_confined_logins_a_session_is_outside_the_logins_slice():
    reserved, *others = sorted(os.sched_getaffinity(0))
    configure(f"ReservedCPUs={reserved}", "ConfineLogins=yes")
    assert "0::/user.slice/" in run("ssh", "gpu1", "cat /proc/self/cgroup").stdout
    assert root("systemctl", "show", "--value", "-p", "DevicePolicy", "user.slice") == "closed"
    job, gpus, affinity, *cgroups = run(
        "ssh", "-o", "ProxyCommand=ssh gpu1 corral ssh-proxy --gpus 1", "job",
        "printenv CORRAL_JOB_ID CUDA_VISIBLE_DEVICES; taskset -cp $$; cat /proc/self/cgroup"
    ).stdout.splitlines()
    assert gpus == "0" and int(affinity.split()[-1]) in others
    assert cgroups[-1].startswith(f"0::/corral.slice/corral-{job}.slice/")
