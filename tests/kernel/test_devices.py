"""GPUs, with stand-in device nodes: opening one that is allowed finds no driver."""

import os
import stat

import pytest

from harness.node import configure, corral, status, submit
from harness.users import root

MINORS = {"nvidia0": 0, "nvidia1": 1, "nvidiactl": 255}
PROBE = ("bash", "-c", 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"; exec 2>&1; '
         "for name in nvidia0 nvidia1 nvidiactl null; do (: </dev/$name) && echo opened; done; :")


@pytest.fixture(autouse=True)
def gpus():
    for name, minor in MINORS.items():
        os.mknod(f"/dev/{name}", stat.S_IFCHR, os.makedev(195, minor))
        os.chmod(f"/dev/{name}", 0o666)
    yield
    for name in MINORS:
        os.unlink(f"/dev/{name}")


def reach(output):
    visible, *devices = output.splitlines()
    return visible, ["not permitted" not in line for line in devices]


def test_a_device_that_was_not_granted_cannot_be_opened():
    assert reach(corral("run", *PROBE).stdout) == ("[]", [False, False, False, True])
    assert status(submit("--gpus", "1", "sleep", "600"))["gpus"] == ["nvidia0"]
    # The runtime numbers the devices that it can open, from 0.
    assert reach(corral("run", "--gpus", "1", *PROBE).stdout) == ("[0]", [False, True, True, True])
    assert "2 GPUs (1 free)" in corral("run", "-I", "--gpus", "2", "true", status=125).stderr


def test_each_of_a_sweeps_slots_has_a_gpu_of_its_own():
    output = corral("map", "-j", "2", "--gpus", "1", "-",
                    input="echo $CORRAL_PROCID $CUDA_VISIBLE_DEVICES\n" * 2).stdout
    assert sorted(output.splitlines()) == ["0 0", "1 1"]


def test_confined_logins_get_no_gpu():
    configure("ReservedCPUs=0", "ConfineLogins=yes")
    assert reach(corral("run", "--gpus", "2", *PROBE).stdout) == ("[0,1]", [True] * 4)
    assert reach(root("systemd-run", "--quiet", "--scope", "--slice=user.slice", *PROBE))[1] \
        == [False, False, False, True]
