"""Runs programs as the testbed's users: alice, bob, operator1, service1 (a system account)."""

import os
import pwd
import subprocess
from subprocess import DEVNULL, PIPE

# Generous, because it only bounds a failure, and the virtual machine is slow.
PATIENCE = 120

assert os.path.isdir("/opt/corral/tests"), "these tests run only inside a testbed (scripts/test)"


def start(*command, user="alice", env=None, **options):
    account = pwd.getpwnam(user)
    home = account.pw_dir if os.path.isdir(account.pw_dir) else "/"
    options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE, "text": True, "cwd": home,
               **options}
    return subprocess.Popen(
        [word if isinstance(word, bytes) else str(word) for word in command],
        user=account.pw_uid, group=account.pw_gid,
        extra_groups=os.getgrouplist(user, account.pw_gid),
        env={"PATH": os.environ["PATH"], "HOME": home, "USER": user, "LANG": "C.UTF-8",
             **(env or {})}, **options)


def finish(process, status=0, input=None, timeout=PATIENCE):
    """Waits for the process and checks its exit status, unless that is None."""
    try:
        stdout, stderr = process.communicate(input, timeout)
    finally:
        process.kill()
    assert status in (None, process.returncode), \
        f"{str(process.args)[:300]} exited {process.returncode}, not {status}:\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(*command, status=0, input=None, timeout=PATIENCE, **options):
    if input is not None:
        options["stdin"] = PIPE
    return finish(start(*command, **options), status, input, timeout)


def root(*command, **options):
    """The output of a command that root runs."""
    return run(*command, user="root", **options).stdout.strip()
