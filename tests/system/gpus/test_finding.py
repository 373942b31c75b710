"""Finding GPUs, with a stand-in for NVIDIA's driver. tests/kernel has jobs that use them."""

import json
from pathlib import Path

import pytest

from harness.gpus import NVIDIA_USE, await_node, make_device, nvidia_driver, survey
from harness.node import configure, corral, members, query, submit
from harness.users import root, start


@pytest.fixture
def driver():
    # Minor numbers need not follow the bus.
    with nvidia_driver({0: 1, 1: 0, 2: 2, 3: 3}):
        yield


def words(*command, **options):
    result = corral(*command, **options)
    return " ".join((result.stdout + result.stderr).split())


def test_cards_and_instances_are_found_before_they_have_device_files(driver):
    assert not list(Path("/dev").glob("nvidia*"))
    shown = ("name", "pci_address", "model", "uuid", "memory_bytes")
    assert [[gpu[key] for key in shown] for gpu in query("node")["gpus"]] == [
        ["nvidia0", "0000:3c:00.0", "Tesla P100-PCIE-16GB", "GPU-1", 8 << 30],
        ["nvidia1", "0000:3b:00.0", "NVIDIA A100-SXM4-40GB", "GPU-0", 8 << 30],
        ["nvidia3-gi2-ci0", "0000:3e:00.0", "NVIDIA A100-SXM4-40GB MIG 3g.20gb", "MIG-100",
         4 << 30],
        ["nvidia3-gi7-ci0", "0000:3e:00.0", "NVIDIA A100-SXM4-40GB MIG 1g.5gb", "MIG-102", 1 << 30]]
    assert "GPU nvidia0: free Tesla P100-PCIE-16GB, 8 GiB, 0000:3c:00.0, GPU-1" \
        in words("node", "topology")


def test_a_type_that_the_node_lacks_is_refused_unless_a_script_brought_it(driver):
    refusal = words("run", "--gpus", "a10:1", "true", status=125)
    assert 'no GPU of the type "a10"' in refusal and "Tesla P100" in refusal
    assert "more than the node's 1 of that type" in words("run", "-G", "a100:2", "true", status=125)
    assert "only one type" in words("run", "--gres", "gpu:a100,gpu:p100", "true", status=125)
    job = corral("submit", "--hold", "--gres", "gpu:h200:4", "--wrap", "true").stdout.strip()
    assert query("status", job)[0]["requested_gpus"] == 4


def test_a_card_that_is_lost_goes_to_no_job_until_it_answers_again(driver):
    assert "no job gets nvidia2: nvmlDeviceGetHandleByPciBusId_v2: GPU is lost" \
        in words("doctor", status=1)
    Path("/run/gpu-found").touch()
    node = await_node(lambda node: not node["withheld_gpus"])
    assert len(node["gpus"]) == 5 and node["faults"] == []


def test_excluded_gpus_are_left_out_and_a_wrong_name_is_told(driver):
    configure("ExcludeGPUs=3c:00.0, nvidia3 nvidia2 nvidia9")
    assert [gpu["name"] for gpu in query("node")["gpus"]] == ["nvidia1"]
    assert [fault["message"] for fault in query("node")["faults"]] \
        == ["ExcludeGPUs= names nvidia9, which is no GPU here"]
    assert "nvidia0: not for jobs, since ExcludeGPUs= names it" in words("node", "topology")


def test_a_process_outside_any_job_is_reported(driver):
    step = submit("sleep", "600")
    with start("sleep", "600", user="bob") as outsider:
        try:
            for pid in (*members(step), outsider.pid):
                (NVIDIA_USE / str(pid)).write_text("1000 0")
            survey()
            node = await_node(lambda node: node["gpu_outsiders"])
        finally:
            outsider.kill()
    assert node["gpu_outsiders"] \
        == [{"gpu": "nvidia1", "pid": outsider.pid, "uid": 2002, "memory_bytes": 1 << 30}]
    warning = f"nvidia1 is in use outside any job, by process {outsider.pid} of bob"
    assert warning in words("node")
    assert warning in [each["text"] for each in json.loads(
        corral("doctor", "--json", status=None).stdout)]
    assert "corral_node_gpus_used_outside 1" in corral("metrics").stdout


def test_a_driver_that_hangs_stops_no_job_and_no_restart(driver):
    Path("/run/gpu-hang").touch()
    survey()
    root("systemctl", "restart", "corrald")
    assert corral("run", "echo", "fine").stdout == "fine\n"
    assert len(query("node")["gpus"]) == 4


def test_where_no_device_can_be_denied_a_job_for_some_gpus_is_refused_and_doctor_says_why(driver):
    make_device("/dev/nvidia0", 195, 0)  # A container cannot close it, to corrald or to a job.
    try:
        corral("node", "reload", user="root")
        assert "corral doctor" in words("submit", "--gpus", "1", "--wrap", "true", status=125)
        assert "cannot enforce DevicePolicy=" in words("doctor", status=1)
    finally:
        Path("/dev/nvidia0").unlink()
