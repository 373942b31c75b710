"""The commands of docs/working-in-a-job.md that need a tool which testbed.clients installs."""

import http.server
import json
import re
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from harness.node import corral, query
from harness.ssh import gpu1, guide  # noqa: F401
from harness.terminal import Terminal
from harness.users import PATIENCE, run


def the_job():
    (job,) = [each["id"] for each in query("list") if "." not in each["id"]]
    return job


@pytest.mark.usefixtures("gpu1")
def test_jupyter_starts_its_kernels_in_the_job():
    (command,) = guide("Jupyter")
    for name in ("jupyter", "jupyter-lab"):
        Path("/usr/local/bin", name).symlink_to(f"/opt/clients/jupyter/bin/{name}")
    with Terminal() as terminal:
        terminal.type(command)
        token = terminal.expect(r"token=(\w+)\s")[1]
        terminal.expect("Use Control-C")
        kernels = "http://localhost:8000/api/kernels"
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(kernels)
        with urllib.request.urlopen(f"{kernels}?token={token}", b"{}", PATIENCE) as reply:
            kernel = json.load(reply)["id"]
        pid = run("pgrep", "-f", f"kernel-{kernel}").stdout.split()[0]
        assert f"/corral-{the_job()}.slice/" in Path(f"/proc/{pid}/cgroup").read_text()
        assert "CUDA_VISIBLE_DEVICES=0" in Path(f"/proc/{pid}/environ").read_text().split("\0")


@pytest.mark.usefixtures("gpu1")
def test_tmux_goes_on_between_connections_apart_from_that_of_a_login():
    (command,) = guide("tmux")
    run("tmux", "new", "-d", "-s", "work")
    try:
        with Terminal() as terminal:
            terminal.type(command)
            terminal.expect(r"\[work\]")
            terminal.type("kept=$CORRAL_JOB_ID\n")
            assert terminal.ask("$kept") == the_job()
        with Terminal() as terminal:
            terminal.type(command)
            terminal.expect(r"\[work\]")
            terminal.type("echo still in $kept.\n")
            terminal.expect(rf"still in {the_job()}\.")
    finally:
        run("tmux", "kill-server")


def test_curl_posts_the_message(folder):
    posted = []

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    (command,) = guide("A message when a job ends")
    (folder / "job.sh").write_text("#!/bin/sh\nexit 1\n")
    with http.server.HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.timeout = PATIENCE
        chat = f"http://127.0.0.1:{server.server_port}"
        command, count = re.subn(r"https://[\w.]+", chat, command)
        assert count == 1
        job = run("sh", "-c", command, cwd=folder).stdout.strip()
        server.handle_request()
    assert posted == [f"corral job {job} (job.sh) on testbed ended: failed"]
    assert "--notify" not in corral("logs", "--events", job).stdout
