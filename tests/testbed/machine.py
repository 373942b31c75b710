"""What the container and the virtual machine have in common."""

import abc
import contextlib
import subprocess
from collections.abc import Sequence
from types import TracebackType
from typing import Optional, TypeVar

T = TypeVar("T", bound="Machine")


class Machine(abc.ABC):
    """Boots on entering a with block. Leaving the block ends it and removes all that it made."""

    def __init__(self) -> None:
        self._cleanup = contextlib.ExitStack()

    def __enter__(self: T) -> T:
        with self._cleanup:
            self._boot()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, kind: Optional[type[BaseException]], error: Optional[BaseException],
                 trace: Optional[TracebackType]) -> None:
        self._cleanup.close()

    @abc.abstractmethod
    def _boot(self) -> None:
        """Returns once systemd has finished starting up."""

    @abc.abstractmethod
    def run(self, command: Sequence[str], user: str = "root", timeout: float = 120,
            echo: bool = False) -> "subprocess.CompletedProcess[str]":
        """Runs a command as a transient service; with echo, its output goes to ours."""

    def sh(self, script: str, user: str = "root", timeout: float = 120) -> str:
        """The output of a bash script, which must succeed."""
        result = self.run(["bash", "-euo", "pipefail", "-c", script], user, timeout)
        if result.returncode != 0:
            raise RuntimeError(
                f"{script}\nexit {result.returncode}: {result.stdout}{result.stderr}")
        return result.stdout


def as_service(command: Sequence[str], user: str, options: Sequence[str] = ("--pipe",),
               directory: str = "~") -> list[str]:
    """The command line that runs a command in a unit of its own, with its words unexpanded."""
    return ["systemd-run", "--quiet", "--wait", "--collect", f"--uid={user}", *options,
            f"--property=WorkingDirectory={directory}", "--property=TasksMax=infinity",
            "--property=OOMPolicy=continue", "--property=IgnoreSIGPIPE=no", "--setenv=LANG=C.UTF-8",
            "--", *(word.replace("$", "$$") for word in command)]
