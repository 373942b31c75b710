"""Plays each case of the *.session files, which transcript.py describes."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path
from subprocess import PIPE

import pytest

from harness import node
from harness.sides import SIDE, until
from harness.users import run, start
from system.commands.transcript import Outcome, read_cases

HERE = Path(__file__).parent
WORK = Path("/home/alice/work")
IDS = [f"j{number}" for number in range(1, 10)]
CASES = [pytest.param(path.name, commands, id=f"{path.stem}-{re.sub('[^A-Za-z0-9]+', '_', title)}")
         for path in sorted(HERE.glob("*.session"))
         for title, commands in read_cases(path, SIDE).items()]


class Hang(Exception):
    """A command did not end. This holds what it had written."""


class Session:
    """A shell for each user. They share the variables that hold ids."""

    def __init__(self, streams):
        self.streams = streams
        self.shells = {}
        self.ids = {}
        self.count = 0

    def shell(self, user):
        if user not in self.shells:
            self.shells[user] = start("bash", user=user, cwd=WORK, stdin=PIPE,
                                      env={"SHELL": "/bin/bash"}, start_new_session=True)
            print(f"side={SIDE}; . {HERE}/prelude.bash", file=self.shells[user].stdin)
        return self.shells[user]

    def run(self, command):
        # Files, and new ones each time, as what goes on in the background holds them open.
        self.count += 1
        out, err = (self.streams / f"{self.count}.{name}" for name in ("out", "err"))
        shell = self.shell(command.user)
        print(*(f"{name}={value}" for name, value in self.ids.items()),
              f"\neval {shlex.quote(command.text)} </dev/null >{out} 2>{err}\n",
              "echo $?", *(f"{name}=${name}" for name in IDS), file=shell.stdin, flush=True)
        try:
            status, *ids = node.read_line(shell).split()
        except AssertionError:
            raise Hang(Outcome(out.read_text(), err.read_text())) from None
        self.ids = dict(each.split("=") for each in ids if re.fullmatch(r"j\d=\d+", each))
        return Outcome(out.read_text(), err.read_text(), int(status))

    def play(self, command):
        """Gives what is wrong, if anything, and whether the case can go on."""
        outcomes = []

        def attempt():
            outcomes.append(self.run(command))
            return command.accepts(outcomes[-1], self.ids)

        # Slurm's accounts lag by seconds. corral's must be right at once.
        lags = SIDE == "slurm" and command.text.startswith("sacct ")
        try:
            if until(attempt) if command.repeats or lags else attempt():
                return None, True
            # What follows a command that has failed might wait for a job that is not there.
            seen, goes_on = str(outcomes[-1]), outcomes[-1].status in (0, command.expected.status)
        except AssertionError:
            seen, goes_on = str(outcomes[-1]), False
        except Hang as hang:
            seen, goes_on = f"{hang}and then it hangs\n", False
        for name, value in self.ids.items():
            seen = seen.replace(value, f"{{{name}}}")
        return f"$ {command.text}\n--- expected\n{command.expected}--- got\n{seen}", goes_on

    def close(self):
        for shell in self.shells.values():
            os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()


@pytest.fixture
def session(monkeypatch):
    if SIDE == "corral":
        monkeypatch.setattr(node, "PATIENCE", 20)  # One fault can make many cases hang.
    streams = Path(run("mktemp", "--directory").stdout.strip())
    streams.chmod(0o777)
    shutil.rmtree(WORK, ignore_errors=True)  # A job that started late has made it for its output.
    WORK.parent.chmod(0o755)  # bob works there too, and Debian 13 makes homes private.
    run("mkdir", WORK)
    run("mkfifo", WORK / "ready", WORK / "go")
    opened = Session(streams)
    yield opened
    opened.close()
    shutil.rmtree(streams)
    WORK.rename(WORK.with_name(streams.name))  # A job that is still ending may write there.


@pytest.mark.parametrize("name, commands", CASES)
def test(session, name, commands):
    faults = []
    for command in commands:
        fault, goes_on = session.play(command)
        if fault:
            faults.append(f"{name}:{command.line}: {fault}")
        if not goes_on:
            break
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
