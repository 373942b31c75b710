"""CPUs on a real kernel: 2 packages (each a NUMA node) of 2 cores of 2 threads."""

from pathlib import Path

import pytest

from harness.node import attached, configure, corral, recorded, status, submit
from harness.users import finish, root, run

ALLOWED = "grep Cpus_allowed_list /proc/self/status | cut -f2"


def by_rank(*options, probe=ALLOWED):
    lines = corral("run", *options, "sh", "-c", f"echo $CORRAL_PROCID $({probe})").stdout
    return [line.split()[1] for line in sorted(lines.splitlines())]


@pytest.mark.parametrize("options, expected", [
    ("-n 2 -c 4", ["0-3", "4-7"]),
    ("--exclusive -n 3 --cpu-bind threads -m block", ["0", "1", "2"]),
    ("--exclusive -n 2 --cpu-bind cores", ["0-1", "4-5"]),
    ("-n 2 --cpu-bind map_cpu:6,1", ["6", "1"]),
    ("-n 2 --threads-per-core 1", ["0", "2"]),
])
def test_tasks_are_bound_as_asked(options, expected):
    assert by_rank(*options.split()) == expected


def test_memory_is_bound_as_asked():
    policy = "head -n 1 /proc/self/numa_maps | cut -d' ' -f2"
    assert by_rank("-n", "2", "-c", "4", "--mem-bind", "local", probe=policy) \
        == ["bind:0", "bind:1"]


def test_a_task_cannot_widen_its_cpus():
    result = recorded("-c", "2", "taskset", "ff", "sh", "-c", ALLOWED)
    assert (result.stdout, result.record["cpu_confinement"]) == ("0-1\n", "cpuset")


def test_a_step_from_a_step_gets_distinct_cpus_within_the_jobs():
    assert status(submit("-c", "4", "sleep", "600"))["cpus"] == "0-3"
    masks = corral("run", "-c", "4", "corral", "run", "-n", "4", "-c", "1", "sh", "-c", ALLOWED)
    assert sorted(masks.stdout.split()) == ["4", "5", "6", "7"]


def test_offline_cpus_are_left_out():
    switches = [Path(f"/sys/devices/system/cpu/cpu{cpu}/online") for cpu in (1, 3, 5, 7)]
    try:
        for switch in switches:
            switch.write_text("0")
        assert sorted(by_rank("-n", "4")) == ["0", "2", "4", "6"]
        assert "CPU 1, which is offline" in corral("run", "--cpu-bind", "map_cpu:1", "true",
                                                   status=125).stderr
    finally:
        for switch in switches:
            switch.write_text("1")
    assert by_rank("-c", "8") == ["0-7"]


def test_logins_are_confined_to_the_reserved_cpus():
    configure("ReservedCPUs=0-1", "ConfineLogins=yes")
    assert by_rank("--exclusive") == ["2-7"]
    in_login = ("systemd-run", "--quiet", "--scope", "--slice=user.slice", "sh", "-c", ALLOWED)
    assert root(*in_login) == "0-1"
    configure()
    corral("run", "true")
    assert root(*in_login) == "0-7"


def test_limits_survive_a_daemon_reload():
    probe = (f"{ALLOWED}; cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/..; "
             "cat memory.max pids.max ../../memory.max")
    client = attached("-c", "2", "--mem", "100M", "--pids", "50", stdin=-1,
                      script=f"echo ready; read; {probe}")
    run("systemctl", "daemon-reload", user="root")
    assert finish(client, input="\n").stdout.split() == ["0-1", str(100 << 20), "50",
                                                         str(164 << 20)]
