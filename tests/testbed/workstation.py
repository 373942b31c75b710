"""A container as a reader of the manual has it: a bare Debian, sudo, and a clone of corral."""

import os
import re
import subprocess
from pathlib import Path

from . import rootfs
from .bare import bare_root
from .container import Container

ALICE = 2001
CLONE = "/home/alice/corral"
# Meson uses ccache where it finds it. With these settings, builds that have the same flags compile
# only once, though each has its own folder, home and locale. base_dir is where scripts/package
# builds: a unity file names its sources by their whole paths.
CCACHE_SETTINGS = """cache_dir = /srv/ccache
hash_dir = false
base_dir = /var/tmp
sloppiness = locale
"""


class Workstation(Container):
    """alice has sudo, and has cloned the last commit. Nothing that builds corral is installed."""

    def __init__(self) -> None:
        cache = rootfs.CACHE / f"ccache-workstation-{rootfs.SUITE}"
        cache.mkdir(parents=True, exist_ok=True)
        os.chown(cache, ALICE, ALICE)
        super().__init__(rootfs.CHECKOUT, options=[f"--bind={cache}:/srv/ccache"])

    def _lay_out(self, upper: Path) -> Path:
        subprocess.run(["git", "clone", "--quiet", "--bare", rootfs.CHECKOUT.as_uri(),
                        upper / "srv/origin.git"], check=True)
        (upper / "etc").mkdir()
        (upper / "etc/ccache.conf").write_text(CCACHE_SETTINGS)
        return bare_root()

    def _boot(self) -> None:
        super()._boot()
        self._run_lines([], f"""apt-get update -qq
            apt-get install -qq --no-install-recommends git sudo xz-utils
            echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice
            chown -R alice: /srv/origin.git
            runuser -u alice -- git clone --quiet file:///srv/origin.git {CLONE}""")

    def start_user_manager(self) -> None:
        """Gives alice the "systemd --user" and the session bus that a login would."""
        self.type("scripts/install-packages run")
        # From a unit: Debian 13's logind refuses a caller that is outside the container's cgroups.
        self.sh(f"loginctl enable-linger alice; systemctl start user@{ALICE}")

    def type(self, commands: str) -> str:
        """Has alice type them, one a line, and say yes to any question. Gives all that they print.
        Each must succeed, and no compiler may warn."""
        alice = ["runuser", "-u", "alice", "--", "env", f"--chdir={CLONE}", "LANG=C.UTF-8",
                 "PATH=/usr/local/bin:/usr/bin", f"XDG_RUNTIME_DIR=/run/user/{ALICE}"]
        said = self._run_lines(alice, commands)
        if warnings := re.findall(r"^\S+:\d+:\d+: warning: .*", said, re.M):
            raise RuntimeError("\n".join([commands, *warnings]))
        return said

    def _run_lines(self, prefix: list[str], commands: str) -> str:
        # Not "bash -e", which goes on after the left side of "&&" has failed.
        script = "".join(f"{line}\n(($? == 0)) || exit 1\n" for line in commands.splitlines())
        result = subprocess.run(
            self.enter([*prefix, "bash", "-o", "pipefail", "-c", script], online=True),
            input="y\n" * 10, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            errors="replace", timeout=3600)
        if result.returncode != 0:
            # ninja's other jobs may print much after the one that failed.
            errors = re.findall(r"^.*\berror: .*", result.stdout, re.M)[:20]
            raise RuntimeError("\n".join([commands, result.stdout[-4000:], *errors]))
        return result.stdout
