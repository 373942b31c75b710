"""Runs in the virtual machine, and runs the commands that arrive on its virtio port.

Each line in either direction is a JSON object.
"""

import json
import os
import select
import subprocess
from typing import Any

with open("/dev/virtio-ports/agent", "r+b", buffering=0) as port:
    def send(**message: Any) -> None:
        data = json.dumps(message).encode() + b"\n"
        while data:
            data = data[port.write(data):]

    subprocess.run(["systemctl", "is-system-running", "--wait", "--quiet"])
    send(ready=True)
    for line in open(port.fileno(), "rb", closefd=False):
        with subprocess.Popen(json.loads(line)["command"], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            assert child.stdout and child.stderr
            streams = {child.stdout.fileno(): "stdout", child.stderr.fileno(): "stderr"}
            while streams:
                for fd in select.select(list(streams), [], [])[0]:
                    if chunk := os.read(fd, 65536):
                        send(stream=streams[fd], text=chunk.decode("latin-1"))
                    else:
                        del streams[fd]
        send(status=child.returncode)
