"""Rootless podman and Apptainer, started in jobs by a user who has a systemd of their own."""

import os
import shutil
from pathlib import Path

import pytest

from harness.gpus import make_device
from harness.node import (Deaths, attached, corral, job_of, pids_named, record, recorded, status,
                          submit)
from harness.users import finish, root, run

RUNTIMES = Path("/opt/runtimes").resolve()
IMAGE = Path("/var/tmp/image")
LOGIN = {"PATH": f"{os.environ['PATH']}:{RUNTIMES}/bin", "XDG_RUNTIME_DIR": "/run/user/2001",
         "DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/user/2001/bus"}
GPUS = ("/dev/nvidia0", "/dev/nvidia1")
LAUNCHERS = {
    "podman": ["podman", "run", "--rm", "--network=none", *(f"--device={gpu}" for gpu in GPUS),
               "localhost/image"],
    "apptainer": ["apptainer", "exec", "--userns", str(IMAGE)],
}


@pytest.fixture(scope="module", autouse=True)
def image():
    for minor, gpu in enumerate(GPUS):
        make_device(gpu, 195, minor)
    programs = ["/bin/bash", "/bin/sh", "/bin/tail", "/bin/sleep"]
    libraries = {word for word in root("ldd", *programs).split()
                 if word.startswith("/") and not word.endswith(":")}
    for path in (*programs, *libraries):
        (IMAGE / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, IMAGE / path[1:])
    for folder in ("dev", "etc", "home", "proc", "sys", "tmp", "var/tmp"):
        (IMAGE / folder).mkdir(parents=True)
    root("tar", "-C", IMAGE, "-cf", f"{IMAGE}.tar", ".")
    root("modprobe", "overlay")
    root("loginctl", "enable-linger", "alice")
    root("systemctl", "start", "user@2001.service")
    # The testbed has no newuidmap, so the image has only one user.
    for ranges in ("/etc/subuid", "/etc/subgid"):
        Path(ranges).write_text("")
    for name in ("resolv.conf", "localtime", "hosts"):  # Apptainer mounts them.
        if not Path("/etc", name).exists():
            Path("/etc", name).unlink(missing_ok=True)
            Path("/etc", name).touch()
    Path("/etc/containers").mkdir()
    Path("/etc/containers/policy.json").write_text(
        '{"default": [{"type": "insecureAcceptAnything"}]}')
    root("chown", "--recursive", "alice", RUNTIMES / "etc")  # This build keeps a lock there.
    run("podman", "import", f"{IMAGE}.tar", "localhost/image", env=LOGIN, timeout=600)


@pytest.fixture(params=LAUNCHERS)
def container(request):
    return [*LAUNCHERS[request.param], "/bin/bash", "-c"]


def test_it_hits_the_jobs_memory_limit(container):
    result = recorded("-c", "2", "--mem", "300M", *container, "echo began; /bin/tail /dev/zero",
                      env=LOGIN, status=None, timeout=600)
    assert result.stdout == "began\n" and result.record["state"] == "out-of-memory", result.stderr


def test_it_cannot_open_another_jobs_gpu_and_shows_in_the_cpu_time(container):
    assert status(submit("--gpus", "1", "sleep", "600", user="bob"))["gpus"] == ["nvidia0"]
    script = f"""for gpu in {" ".join(GPUS)}; do (: <$gpu) 2>&1; done
                 (ulimit -t 40; while :; do :; done); times"""
    result = recorded("-c", "2", "--gpus", "1", *container, script, env=LOGIN, timeout=600)
    other, own = result.stdout.splitlines()[:2]
    assert "not permitted" in other and "No such device" in own
    assert result.record["cpu_user_usec"] + result.record["cpu_system_usec"] > 40e6
    assert "has left" not in result.stderr


def test_it_is_gone_after_a_cancel(container):
    client = attached("-c", "2", env=LOGIN,
                      script=f"exec {' '.join(container)} "
                             "'trap \"\" TERM; echo ready; /bin/sleep 600'")
    while not (inside := pids_named("sleep")):
        assert client.poll() is None
    assert f"/corral-{job_of(client.step)}.slice/" in Path(f"/proc/{inside[0]}/cgroup").read_text()
    deaths = Deaths(inside + pids_named("conmon"))
    corral("cancel", client.step)
    finish(client, status=None)
    deaths.wait()
    assert record(client.step)["state"] == "cancelled"


def test_a_podman_that_insists_on_systemd_is_reported():
    podman, *rest = LAUNCHERS["podman"]
    result = corral("run", "-c", "2", podman, "--cgroup-manager=systemd", *rest, "/bin/sleep", "35",
                    env=LOGIN, timeout=600)
    assert "has left step" in result.stderr and "--cgroup-manager=cgroupfs" in result.stderr
