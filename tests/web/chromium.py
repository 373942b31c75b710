"""Debian's Chromium, driven over the pipes of its DevTools protocol."""

import fcntl
import itertools
import json
import os
import select
import shutil
import subprocess
import tempfile
import time

from harness.users import PATIENCE

# It runs as root, in a container that has no network.
FLAGS = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run",
         "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update",
         "--disable-extensions", "--disable-sync", "--disable-background-timer-throttling",
         "--disable-renderer-backgrounding", "--hide-scrollbars", "--lang=en-GB",
         "--no-startup-window"]


class ProtocolError(Exception):
    pass


class Chromium:
    def __enter__(self):
        self._profile = tempfile.mkdtemp()
        (its_input, self._commands), (self._answers, its_output) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (its_input, its_output)]
        with open(f"{self._profile}/log", "w") as log:
            self._process = subprocess.Popen(
                ["bash", "-c", f'exec chromium "$@" 3<&{ends[0]} 4>&{ends[1]}', "bash", *FLAGS,
                 f"--user-data-dir={self._profile}"],
                pass_fds=ends, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, "HOME": self._profile})
        for end in (its_input, its_output, *ends):
            os.close(end)
        self._numbers = itertools.count(1)
        self._unread = b""
        # By session; None is the browser's own. Each takes an event's name and its parameters.
        self.listeners = {}
        return self

    def __exit__(self, *_):
        os.close(self._commands)  # At which it quits.
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()
            os.close(self._answers)
            shutil.rmtree(self._profile, ignore_errors=True)

    def _receive(self, deadline):
        while b"\0" not in self._unread:
            left = max(deadline - time.monotonic(), 0)
            assert select.select([self._answers], [], [], left)[0], "Chromium is silent"
            data = os.read(self._answers, 1 << 20)
            assert data, f"Chromium has gone:\n{open(f'{self._profile}/log').read()[-3000:]}"
            self._unread += data
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message and (listener := self.listeners.get(message.get("sessionId"))):
            listener(message["method"], message.get("params"))
        return message

    def call(self, method, session=None, **parameters):
        number = next(self._numbers)
        command = {"id": number, "method": method, "params": parameters,
                   **({"sessionId": session} if session else {})}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        deadline = time.monotonic() + 2 * PATIENCE
        while (answer := self._receive(deadline)).get("id") != number:
            pass
        if "error" in answer:
            raise ProtocolError(f"{method}: {answer['error']['message']}")
        return answer["result"]
