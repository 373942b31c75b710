"""The testbed that this process is running in, for code that is written against a Machine."""

import subprocess
from collections.abc import Sequence

from .machine import Machine, as_service


class Here(Machine):
    def _boot(self) -> None:
        """It is up already."""

    def run(self, command: Sequence[str], user: str = "root", timeout: float = 120,
            echo: bool = False) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(as_service(command, user), stdin=subprocess.DEVNULL,
                              capture_output=not echo, text=True, errors="replace", timeout=timeout)
