"""Holds a broadcast midway, so that a test can act at a known point.

As a launcher, `gate.py SOCKET BYTES COMMAND...` runs the command and passes its stdin on. If the
socket exists, it stops after that many bytes until the Gate that listens there says what to do.
"""

import contextlib
import os
import select
import socket
import subprocess
import sys


class Gate:
    def __init__(self, path, after, root=""):
        """`root` is where the caller finds the file system of the machine that sends."""
        self.launcher = f"python3 /opt/corral/tests/system/broadcast/gate.py {path} {after}"
        self._path = f"{root}{path}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.settimeout(120)
        self._listener.bind(self._path)
        os.chmod(self._path, 0o777)
        self._listener.listen()

    def await_held(self):
        try:
            self._held = self._listener.accept()[0]
        finally:
            self._listener.close()
            os.unlink(self._path)

    def release(self, then="pass"):
        """With "damage", the next byte is changed; with "cut", nothing more is passed on."""
        with self._held, contextlib.suppress(BrokenPipeError):
            self._held.send(then.encode())


def read(most):
    # ssh makes its stdout non-blocking, and that is the same socket as our stdin.
    select.select([0], [], [])
    return os.read(0, most)


def pass_on(path, left, output):
    while left and (data := read(min(left, 1 << 16))):
        left -= len(data)
        output.write(data)
        output.flush()
    with socket.socket(socket.AF_UNIX) as test:
        test.connect(path)
        order = test.recv(16)
    if order == b"damage":
        output.write(bytes([read(1)[0] ^ 1]))
    while order != b"cut" and (data := read(1 << 16)):
        output.write(data)
        output.flush()


def main(path, after, *command):
    if not os.path.exists(path):
        os.execvp(command[0], command)
    child = subprocess.Popen(command, stdin=subprocess.PIPE)
    if os.fork() == 0:
        os.close(1)
        with contextlib.suppress(ConnectionError):
            pass_on(path, int(after), child.stdin)
        os._exit(0)
    child.stdin.close()
    sys.exit(child.wait())


if __name__ == "__main__":
    main(*sys.argv[1:])
