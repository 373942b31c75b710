"""GPUs, with stand-in device nodes: opening one that is allowed finds no driver."""

import os
import shutil

import pytest

from harness.gpus import (CAPS_MAJOR, MIG_MINORS, NVIDIA_USE, await_node, make_device,
                          nvidia_driver, survey)
from harness.node import configure, corral, job_of, record, status, submit
from harness.users import root

MINORS = {"nvidia0": 0, "nvidia1": 1, "nvidiactl": 255}
PROBE = ("bash", "-c", 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"; exec 2>&1; '
         "for name in nvidia0 nvidia1 nvidiactl null; do (: </dev/$name) && echo opened; done; :")


@pytest.fixture(autouse=True)
def gpus():
    for name, minor in MINORS.items():
        make_device(f"/dev/{name}", 195, minor)
    yield
    for name in MINORS:
        os.unlink(f"/dev/{name}")


def reach(output):
    visible, *devices = output.splitlines()
    return visible, ["not permitted" not in line for line in devices]


def test_a_device_that_was_not_granted_cannot_be_opened():
    assert reach(corral("run", *PROBE).stdout) == ("[]", [False, False, True, True])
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
        == [False, False, True, True]
    configure("ReservedCPUs=0", "ConfineLogins=yes", "ExcludeGPUs=nvidia0")
    assert reach(corral("run", "--gpus", "1", *PROBE).stdout) == ("[0]", [False, True, True, True])
    assert reach(root("systemd-run", "--quiet", "--scope", "--slice=user.slice", *PROBE))[1] \
        == [True, False, True, True]


def test_a_job_gets_its_type_and_only_its_own_mig_instance():
    caps = [MIG_MINORS[f"gpu3/gi{outer}{inner}/access"] for outer in (2, 7)
            for inner in ("", "/ci0")]
    for minor in caps:
        make_device(f"/dev/nvidia-caps/nvidia-cap{minor}", CAPS_MAJOR, minor)
    probe = (*PROBE[:2], PROBE[2].replace(
        "nvidiactl null", " ".join(f"nvidia-caps/nvidia-cap{minor}" for minor in caps)))
    with nvidia_driver({0: 1, 1: 0, 3: 3}):
        assert reach(corral("run", "--gpus", "1g.5gb:1", *probe).stdout) \
            == ("[MIG-102]", [False] * 4 + [True] * 2)
        assert reach(corral("run", "--gres", "gpu:a100", *probe).stdout) \
            == ("[0]", [False, True] + [False] * 4)
        # nvidia0 comes second on the bus, and so for CUDA.
        assert corral("alloc", "--gpus", "2", "corral", "run", "--gpus", "p100:1", "printenv",
                      "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER").stdout == "1\nPCI_BUS_ID\n"
        # Shares go on one card, and a job for a whole one gets the other.
        shares = [submit("-O", "--gpu-mem", "2G", "sleep", "600", user=user)
                  for user in ("alice", "bob")]
        assert reach(corral("run", "--gpu-mem", "1G", *probe).stdout) \
            == ("[0]", [False, True] + [False] * 4)
        assert reach(corral("run", "--gpus", "1", *probe).stdout) \
            == ("[0]", [True, False] + [False] * 4)
        corral("cancel", *shares, user="root")
        for step in shares:
            record(job_of(step))
        (NVIDIA_USE / str(os.getpid())).write_text("1000 0")
        survey()
        await_node(lambda node: node["gpu_outsiders"])
        assert status(submit("--gpus", "3", "sleep", "600"))["gpus"] \
            == ["nvidia0", "nvidia3-gi2-ci0", "nvidia3-gi7-ci0"]
    shutil.rmtree("/dev/nvidia-caps")
