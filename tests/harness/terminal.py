"""An interactive shell on a real terminal, to type at."""

import contextlib
import fcntl
import os
import re
import select
import struct
import termios

from .node import Deaths
from .users import PATIENCE, start


class Terminal:
    def __init__(self, user="alice"):
        self.master, self.slave = os.openpty()
        self.resize(30, 100)
        self.unread = ""
        self.shell = start("setsid", "--ctty", "bash", "--norc", "--noediting", "-i", user=user,
                           env={"TERM": "xterm", "PS1": "", "SHELL": "/bin/bash"},
                           stdin=self.slave, stdout=self.slave, stderr=self.slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def hang_up(self):
        if self.shell.returncode is None:
            os.close(self.master)
            os.close(self.slave)
            self.shell.wait(PATIENCE)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def settings(self):
        return termios.tcgetattr(self.slave)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], PATIENCE)[0], \
                f"no {pattern!r} in {self.unread!r}"
            self.unread += os.read(self.master, 65536).decode(errors="replace")
        self.unread = self.unread[match.end():]
        return match

    def await_shell(self):
        """Until the command in front has gone. It would take keys that are meant for the shell."""
        with contextlib.suppress(ProcessLookupError):
            front = os.tcgetpgrp(self.master)
            if front != os.getsid(front):
                Deaths([front]).wait()

    def ask(self, words):
        """What the shell in front makes of the words."""
        self.type(f'echo "<""<{words}>"">"\n')
        return self.expect("<<(.*?)>>")[1]
