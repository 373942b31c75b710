import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.users import root


@pytest.fixture
def home():
    """An empty folder of alice's."""
    root("systemctl", "start", "corrald")
    path = Path(tempfile.mkdtemp(dir="/var/tmp"))
    shutil.chown(path, "alice", "alice")
    os.chmod(path, 0o755)
    yield path
    shutil.rmtree(path)
