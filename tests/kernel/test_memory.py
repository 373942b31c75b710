"""Memory, process and disk figures and limits on a real kernel."""

import os

import pytest

from harness.node import (attached, configure, corral, job_of, pids_named, read_line, record,
                          recorded, until)
from harness.users import finish, root

MIB = 1 << 20
TOTAL = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // MIB


def test_page_cache_is_not_taken_for_the_jobs_memory(folder):
    ended = recorded("--mem", "64M", "dd", "if=/dev/zero", f"of={folder}/big", "bs=1M", "count=512",
                     "conv=fsync", timeout=600).record
    assert ended["memory_peak_bytes"] > 48 * MIB and ended["memory_anon_peak_bytes"] < 16 * MIB
    assert ended["io_write_bytes"] == pytest.approx(512 * MIB, rel=0.05)
    assert all(ended[f"{name}_stall_usec"] is not None for name in ("cpu", "memory", "io"))


def test_a_spike_is_in_the_record():
    ended = recorded("hog", "300").record
    assert 300 * MIB <= ended["memory_peak_bytes"] < 330 * MIB
    assert 295 * MIB <= ended["memory_anon_peak_bytes"] < 330 * MIB


def test_the_steps_peak_is_a_sum_and_the_tasks_is_not():
    client = attached("-n", "4", script="exec hog 100 hold", ready=4, stdin=-1)
    finish(client, input="")
    ended = record(client.step)
    assert ended["memory_peak_bytes"] == pytest.approx(410 * MIB, rel=0.05)
    assert ended["max_task_rss_bytes"] == pytest.approx(102 * MIB, rel=0.05)
    assert [task["memory_peak_bytes"] for task in ended["tasks"]] \
        == [pytest.approx(102 * MIB, rel=0.05)] * 4
    assert ended["pids_peak"] >= 4


def test_running_out_of_memory_says_the_limit_the_peak_and_the_rank():
    result = recorded("-n", "2", "--mem", "100M", "sh", "-c",
                      "[ $CORRAL_PROCID = 0 ] && exec sleep 600; echo before; hog 200; sleep 600",
                      status=137)
    assert result.stdout == "before\n"
    assert "rank 1 was killed for lack of memory (limit 100 MiB, peak 100 MiB)" in result.stderr
    assert (result.record["state"], result.record["first_failed_rank"]) == ("out-of-memory", 1)
    assert result.record["oom_kills"] >= 1


def test_the_default_memory_and_swap_limits_are_in_force():
    configure("DefaultMemPerCPU=50M")
    probe = ("sh", "-c",
             "cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/..; cat memory.max memory.swap.max")
    assert corral("run", "-c", "2", *probe).stdout.split() == [str(100 * MIB), "0"]
    assert corral("run", "--mem-per-cpu=10", "--swap=5", *probe).stdout.split() \
        == [str(10 * MIB), str(5 * MIB)]


def test_a_sweeps_command_runs_out_of_memory_alone():
    result = corral("map", "-j", "2", "--mem", "50M", "--pids", "20", "-", status=137,
                    input="hog 200\nhog 30\nhog 30\n")
    assert "3 commands: 2 completed, 1 out-of-memory" in result.stderr
    assert "limit 50 MiB, peak 50 MiB" in result.stderr


def test_a_fork_bomb_a_hog_and_a_tmpfs_filler_each_end_alone():
    neighbour = attached("--mem", "100M", script="hog 50 hold; echo finished", stdin=-1)
    shells = len(pids_named("bash"))
    bomb = attached("--pids", "60", stdin=-1, stderr=-3, script=(
        "bomb() { bomb | bomb & }; bomb; limit=/sys/fs/cgroup${CGROUP:=$(</proc/self/cgroup)}; "
        "until [[ $(<${limit/0::/}/../pids.peak) == 60 ]]; do :; done; echo ready; read"))
    assert recorded("--mem", "64M", "hog", "500", status=137).record["state"] == "out-of-memory"
    filler = recorded("--mem", "64M", "cp", "/dev/zero", "/dev/shm/filler", status=137).record
    root("rm", "/dev/shm/filler")
    assert filler["state"] == "out-of-memory"
    corral("cancel", bomb.step)
    finish(bomb, None)
    assert record(job_of(bomb.step))["state"] == "cancelled"
    assert record(bomb.step)["pids_peak"] >= 60 and len(pids_named("bash")) == shells
    neighbour.stdin.close()
    assert read_line(neighbour) == "finished" and neighbour.wait() == 0


def test_the_job_that_asked_for_no_memory_is_killed_and_not_one_inside_its_limit():
    polite = attached("--mem", f"{TOTAL * 7 // 10}M", stdin=-1,
                      script=f"hog {TOTAL * 6 // 10} hold; echo finished")
    greedy = recorded("hog", TOTAL, status=137, timeout=600)
    assert greedy.record["state"] == "out-of-memory" and "the node ran out" in greedy.stderr
    polite.stdin.close()
    assert read_line(polite) == "finished" and polite.wait() == 0


def test_a_job_waits_for_the_memory_that_one_without_a_limit_really_has():
    holder = attached(script=f"exec hog {TOTAL // 4} hold", stdin=-1)
    wish = ("--mem", f"{TOTAL * 7 // 10}M", "true")
    # The daemon looks once a second, and each of these runs is news to wait for.
    refusal = until(lambda: corral("run", "--immediate", *wish, status=None).stderr)
    assert "of memory" in refusal
    finish(holder, input="")
    corral("run", *wish)
