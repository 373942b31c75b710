"""The manual's way to the page, with a real ssh client and server."""

from pathlib import Path

from harness.node import batch, read_line
from harness.users import root, run, start
from web.console import ADDRESS, Console, manual_block

SETTINGS = """Host server
    HostName localhost
    StrictHostKeyChecking accept-new
    ExitOnForwardFailure yes
    PermitLocalCommand yes
    LocalCommand echo connected
"""


def test_cockpit_listens_only_on_loopback_and_is_reached_through_a_tunnel(browser):
    assert root("ss", "-Hltn", "sport", "9090").split()[3::5] == ["127.0.0.1:9090"]
    run("sh", "-ec", "mkdir -m 700 .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519; "
                     "cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys")
    Path("/home/alice/.ssh/config").write_text(SETTINGS)
    root("systemctl", "start", "ssh")
    job = batch("--hold", wrap="true")
    # Here, the user's own computer is the server too, and so has that port taken.
    with start(*manual_block("ssh -N").replace("9090:", "9091:").split()) as tunnel:
        try:
            assert read_line(tunnel) == "connected"
            console = Console(browser, "alice", ADDRESS.replace("9090", "9091"))
            console.click("Queue")
            console.see_rows("Jobs", "Job", [job])
            console.close()
        finally:
            tunnel.kill()
