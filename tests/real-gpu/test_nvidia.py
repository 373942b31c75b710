"""corral beside nvidia-smi, on a machine with one real NVIDIA card and PyTorch.

It needs the testbed's users and /opt/corral/tests, so run it in a container that has the card.
"""

import csv
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.gpus import await_figures, await_node, survey
from harness.node import (attached, configure, corral, job_of, query, read_line, record, status,
                          submit)
from harness.users import finish, root, start

MIB = 1 << 20
# Each line of stdin is a number of GiB to take as well, and then of seconds to compute.
WORK = """
import sys, time, torch
kept = [torch.ones(4096, 4096, device="cuda")]
print("ready", flush=True)
for line in sys.stdin:
    size, seconds = map(int, line.split())
    kept.append(torch.ones(size << 30, dtype=torch.uint8, device="cuda"))
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        (kept[0] @ kept[0]).sum().item()
    print("done", flush=True)
"""


def smi(question, fields):
    return list(csv.reader(root("nvidia-smi", f"--query-{question}={fields}",
                                "--format=csv,noheader,nounits").splitlines(),
                           skipinitialspace=True))


def pytorch(*flags, **more):
    return attached(*flags, stdin=subprocess.PIPE, script=f"exec {sys.executable} -c '{WORK}'",
                    **more)


def order(client, gibibytes, seconds=0):
    client.stdin.write(f"{gibibytes} {seconds}\n")
    client.stdin.flush()


def test_discovery():
    (gpu,) = await_node(lambda node: node["gpus"] and node["gpus"][0]["memory_bytes"])["gpus"]
    ((name, uuid, address, total, reserved),) = smi(
        "gpu", "name,uuid,pci.bus_id,memory.total,memory.reserved")
    print(gpu)
    assert (gpu["model"], gpu["uuid"], gpu["pci_address"]) == (name, uuid, address[4:].lower())
    assert gpu["memory_bytes"] / MIB == pytest.approx(int(total), abs=1)
    assert gpu["shareable_bytes"] / MIB == pytest.approx(int(total) - int(reserved), abs=1)


def test_a_job_without_a_gpu_counts_none_and_a_uuid_is_right_outside_the_job():
    count = "import torch; print(torch.cuda.device_count(), torch.cuda.is_available())"
    result = corral("run", "env", "-u", "CUDA_VISIBLE_DEVICES", sys.executable, "-c", count)
    assert result.stdout == "0 False\n"
    assert "No devices" in corral("run", "nvidia-smi", status=None).stdout
    assert corral("run", "--gpu-mem", "1G", "sh", "-c", "CUDA_VISIBLE_DEVICES=$CORRAL_GPU_UUIDS "
                  f"{sys.executable} -c '{count}'").stdout == "1 True\n"


def test_each_share_has_its_own_figures_and_only_the_one_that_overruns_is_ended():
    modest, greedy = pytorch("--gpu-mem", "8G"), pytorch("--gpu-mem", "4G", user="bob")
    order(modest, 5, 20)
    order(greedy, 2)
    assert read_line(greedy) == "done"
    busy = await_figures(modest.step, lambda seen: seen["gpu_percent"] and seen["gpu_percent"] > 80)
    idle = await_figures(greedy.step, lambda seen: seen["gpu_percent"] == 0)
    theirs = {int(pid): int(size) for pid, size in smi("compute-apps", "pid,used_memory")}
    for seen in busy, idle:
        print(seen["gpu_use"], theirs)
        assert seen["gpu_memory_bytes"] / MIB == pytest.approx(theirs[seen["pids"][0]], abs=1)
    began = time.monotonic()
    order(greedy, 2)
    print(finish(greedy, 137, input="0 60\n").stderr, f"after {time.monotonic() - began:.1f} s")
    assert record(job_of(greedy.step))["state"] == "out-of-memory"
    finish(modest, input="")
    print(corral("report", job_of(modest.step)).stdout)


def test_what_a_login_holds_is_not_given_out():
    login = start(sys.executable, "-c", WORK, user="bob", stdin=subprocess.PIPE)
    total = query("node")["gpus"][0]["shareable_bytes"]
    order(login, (total >> 30) - 4)
    assert [read_line(login), read_line(login)] == ["ready", "done"]
    survey()
    await_node(lambda node: node["gpu_outsiders"])
    assert "on one GPU" in corral("run", "-I", "--gpu-mem", "6G", "true", status=125).stderr
    finish(login, input="")
    survey()
    await_node(lambda node: not node["gpu_outsiders"])


def test_a_notebook_is_idle_only_once_it_stops_its_short_runs():
    configure("IdleGPUSec=5s", "IdleGPUAction=cancel")
    notebook = pytorch("--gpus", "1")
    waiter = submit("--gpus", "1", "true", user="bob")
    for _ in range(6):
        order(notebook, 0, 1)
        time.sleep(4)
        assert status(job_of(notebook.step))["gpu_idle_usec"] is None
    assert record(waiter)["state"] == "completed"
    assert "has not used nvidia0" in finish(notebook, 143).stderr


def test_energy():
    root("systemctl", "restart", "corral-energyd")
    time.sleep(6)
    client = pytorch("--gpus", "1")
    power = start("nvidia-smi", "--query-gpu=power.draw.instant", "--format=csv,noheader,nounits",
                  "--loop-ms=100")
    step = corral("run", "--jobid", job_of(client.step), "--overlap", "-d", "-o", "none", "sleep",
                  "30").stdout.strip()
    order(client, 0, 20)
    ended = record(step)
    power.terminate()
    watts = [float(line) for line in finish(power, None).stdout.split()]
    finish(client, input="")
    theirs = sum(watts) / len(watts) * ended["elapsed_usec"] / 1e6
    print(ended["gpu_energy_joules"], theirs, ended["gpu_busy_percent"])
    assert ended["gpu_energy_joules"] == pytest.approx(theirs, rel=0.1)
    assert ended["gpu_busy_percent"] == pytest.approx(67, abs=10)


def test_a_drained_node_lets_go_of_the_driver():
    def holders():
        return {path.parts[2] for path in Path("/proc").glob("[0-9]*/fd/*")
                if str(path.resolve()).startswith("/dev/nvidia")}

    root("systemctl", "start", "corral-energyd")
    await_node(lambda node: holders())
    corral("node", "drain", "for a reset", user="root")
    await_node(lambda node: not holders())
