"""corral ssh-proxy, behind the kernel's device filter."""

import pytest

from harness.node import configure
from harness.ssh import gpu1  # noqa: F401
from harness.users import run

OPEN = "bash -c ': </dev/nvidia0'"


@pytest.mark.usefixtures("gpu1")
def test_a_confined_login_has_no_gpu_and_a_session_through_it_has_its_jobs():
    configure("ReservedCPUs=0", "ConfineLogins=yes")
    assert "Operation not permitted" in run("ssh", "gpu1", OPEN, status=1).stderr
    # An open that is allowed finds no driver.
    for gpus, outcome in ((1, "No such device"), (0, "Operation not permitted")):
        proxy = f"ProxyCommand=ssh gpu1 corral ssh-proxy -J with{gpus} --gpus {gpus}"
        assert outcome in run("ssh", "-o", proxy, f"job{gpus}", OPEN, status=1).stderr
