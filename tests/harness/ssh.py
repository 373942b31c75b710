"""The node as docs/working-in-a-job.md has it: the server gpu1, which alice reaches by ssh."""

import os
import re
import stat
from pathlib import Path

import pytest

from .node import corral
from .users import root, run

GUIDE = Path("/usr/share/doc/corral/docs/working-in-a-job.md").read_text()
CLIENT_CONFIG = """
Host gpu1
    HostName 127.0.0.1
Host *
    BatchMode yes
    StrictHostKeyChecking accept-new
    LogLevel ERROR
"""


def guide(title, language="sh"):
    """The code blocks of that section."""
    section = re.search(rf"^## {title}\n(.*?)(^## |\Z)", GUIDE, re.M | re.S)[1]
    return [text for kind, text in re.findall(r"^```(\w*)\n(.*?)^```", section, re.M | re.S)
            if kind == language]


def give_key(user):
    run("sh", "-ec", "ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519; "
        "cp .ssh/id_ed25519.pub .ssh/authorized_keys", user=user)


@pytest.fixture(scope="module")
def gpu1():
    """It has a stand-in GPU and a real sshd, and its users have the guide's entry."""
    # A container cannot keep a job from a GPU, so the job's must be the only one.
    others = {path: path.rename(f"/dev/aside-{path.name}")
              for path in list(Path("/dev").glob("nvidia[0-9]"))}
    gpu = Path("/dev/nvidia0")
    os.mknod(gpu, stat.S_IFCHR, os.makedev(195, 0))
    gpu.chmod(0o066)  # Closed to corrald, as its device policy would have it.
    corral("node", "reload", user="root")
    root("systemctl", "start", "ssh")
    (entry,) = guide("ssh into a job", "")
    for user in ("alice", "bob"):
        run("sh", "-ec", "mkdir -m 700 .ssh; cat >.ssh/config", input=entry + CLIENT_CONFIG,
            user=user, umask=0o022)
        give_key(user)
    yield
    root("systemctl", "stop", "ssh")
    root("rm", "-rf", "/home/alice/.ssh", "/home/bob/.ssh", gpu)
    for path, aside in others.items():
        aside.rename(path)
    corral("node", "reload", user="root")
