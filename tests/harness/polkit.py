"""The testbed's polkit, which may be 0.105. That reads .pkla files where later ones read rules."""

import contextlib
from pathlib import Path

from .users import root

READS_RULES = root("pkaction", "--version") != "pkaction version 0.105"
SUFFIX = "rules" if READS_RULES else "pkla"
FOLDER = Path("/etc/polkit-1", "rules.d" if READS_RULES else "localauthority/50-local.d")


def restart():
    root("systemctl", "reset-failed", "polkit", status=None)
    root("systemctl", "restart", "polkit")


@contextlib.contextmanager
def policy(name, text):
    path = FOLDER / f"{name}.{SUFFIX}"
    path.write_text(text)
    try:
        restart()
        yield
    finally:
        path.unlink()
        restart()
