"""Shares of one card, which has 7 GiB to give, with stand-ins for its driver."""

import json
from pathlib import Path

import pytest

from harness.gpus import NVIDIA_USE, await_figures, await_node, survey
from harness.node import (attached, await_state, batch, configure, corral, job_of, query, record,
                          status, submit)
from harness.users import finish, root, run, start
from testbed.slurm import CORRALS_COMMANDS

GIB = 1 << 30
SLURM = Path(CORRALS_COMMANDS)


def sharer(use, size, mebibytes, percent=0, **more):
    """Takes as much as each line of its stdin says."""
    return attached("-O", "--gpu-mem", size, stdin=-1, **more, script=(
        f"{use}; use {mebibytes} {percent}; echo ready; while read size; do use $size 0; done"))


def test_only_the_job_that_overruns_its_share_is_ended(card):
    modest, greedy = sharer(card, "2G", 2048), sharer(card, "3G", 1000, user="bob")
    assert "5 GiB of 7 GiB shared out to jobs" in corral("node", "topology").stdout
    assert "3 GiB on one GPU (2 GiB free)" \
        in corral("run", "-IO", "--gpu-mem", "3G", "true", status=125).stderr
    await_figures(greedy.step, lambda seen: seen["gpu_memory_bytes"] == 1000 << 20)
    greedy.stdin.write("4096\n")
    greedy.stdin.flush()
    ended = record(job_of(greedy.step))
    assert "(limit 3 GiB, peak 4 GiB)" in finish(greedy, 137).stderr
    assert [ended[key] for key in ("state", "gpu_memory_limit_bytes", "gpu_memory_peak_bytes",
                                   "gpu_confinement")] \
        == ["out-of-memory", 3 * GIB, 4 * GIB, "watchdog"]
    assert "--gpu-mem 6G" in corral("report", ended["id"], user="bob").stdout
    finish(modest, input="")
    ended = record(job_of(modest.step))
    assert (ended["state"], ended["gpu_memory_peak_bytes"]) == ("completed", 2 * GIB)
    assert ended["gpu_share"] == pytest.approx(2 / 7, abs=1e-5)


def test_a_whole_card_waits_for_the_shares_and_later_ones_wait_for_it(nvidia):
    first = sharer(nvidia, "1G", 100)
    whole = submit("-O", "--gpus", "1", "sleep", "600", user="bob")
    later = submit("-O", "--gpu-mem", "1G", "sleep", "600")
    assert status(whole)["reason"] == "waiting for 1 GPU (0 free)"
    assert f"after job {job_of(whole)}" in status(later)["reason"]
    finish(first, input="")
    await_state(whole, "running")
    assert status(later)["state"] == "pending"


def test_what_a_process_outside_any_job_holds_is_not_given_out(nvidia):
    with start("sleep", "600", user="bob") as outsider:
        try:
            (NVIDIA_USE / str(outsider.pid)).write_text("5120 0")
            survey()
            await_node(lambda node: node["gpu_outsiders"])
            corral("run", "--gpu-mem", "2G", "true")
            step = submit("--gpu-mem", "3G", "true")
            assert status(step)["reason"] == "waiting for 3 GiB on one GPU (2 GiB free)"
        finally:
            outsider.kill()
    survey()
    await_node(lambda node: not node["gpu_outsiders"])
    assert record(step)["state"] == "completed"


def test_a_driver_that_hangs_ends_no_job_and_calls_none_idle(nvidia):
    configure("IdleGPUSec=1s", "IdleGPUAction=cancel")
    Path("/run/gpu-hang").touch()
    first = attached("-O", "--gpu-mem", "1G", script=f"{nvidia}; use 5000 0; echo ready; sleep 5")
    waiter = submit("-O", "--gpus", "1", "true", user="bob")
    assert finish(first).stderr == ""
    assert record(job_of(first.step))["gpu_confinement"] == "none"
    assert record(waiter)["state"] == "completed"


def test_the_series_has_a_gap_while_the_driver_hangs(nvidia):
    busy = sharer(nvidia, "4G", 1024, 30)

    def await_point(percent):
        await_figures(busy.step, lambda seen: (
            seen.get("samples") and seen["samples"]["gpu_percent"][-1] == percent))

    await_point(30)
    Path("/run/gpu-hang").touch()
    await_point(None)
    Path("/run/gpu-hang").unlink()
    await_point(30)
    finish(busy, input="")


def test_use_is_in_sight_while_it_runs_and_in_its_record(nvidia):
    busy, other = sharer(nvidia, "4G", 1024, 30), sharer(nvidia, "2G", 512, 60, user="bob")
    job = job_of(busy.step)
    seen = await_figures(job, lambda seen: seen["gpu_percent"] == 30 and seen["elapsed_usec"] > 5e6)
    assert seen["gpu_use"] == [{"gpu": "nvidia0", "percent": 30, "memory_bytes": GIB}]
    assert "GPUs now: 30% busy; 1 GiB in use" in " ".join(corral("status", job).stdout.split())
    (row,) = [line for line in corral("top").stdout.splitlines() if line.startswith(f"{job} ")]
    assert " 0.57 30 1 GiB " in " ".join(row.split())
    assert f'corral_job_gpu_busy_ratio{{job_id="{job}",gpu="nvidia0"}} 0.3' \
        in corral("metrics").stdout
    assert root("busctl", "get-property", "org.corral.Node1", f"/org/corral/Node1/job/{job}",
                "org.corral.Node1.Job", "GPUPercent", "GPUMemoryCurrent") == f"d 30\nt {GIB}"
    finish(busy, input="")
    finish(other, input="")
    samples = record(busy.step)["samples"]
    assert (samples["gpu_percent"][-1], samples["gpu_memory_bytes"][-1]) == (30, GIB)
    report = " ".join(corral("report", job).stdout.split())
    assert "4 GiB of nvidia0; 30% busy; 1 GiB peak" in report and "up to 30%" in report
    assert "--gpu-mem 1280M" in report
    (total,) = query("acct", "--group-by", "user", job)
    hours = record(job)["elapsed_usec"] / 3.6e9
    assert total["gpu_hours"] == pytest.approx(hours * 4 / 7, rel=0.01)


def test_a_sweep_has_several_commands_on_the_card_and_one_overruns_alone(nvidia):
    lines = [f"{nvidia}; use 2000 0; echo $CORRAL_GPU_MEM $CUDA_VISIBLE_DEVICES; sleep 3",
             f"{nvidia}; use 2100 0; sleep 600", "echo $CORRAL_GPU_UUIDS"]
    result = corral("map", "-O", "-j", "3", "--gpu-mem", "2G", "-", input="\n".join(lines),
                    status=None)
    assert sorted(result.stdout.splitlines()) == ["2048 0", "GPU-0"], result.stderr
    commands = [each for each in query("acct", "--name", "map") if each["attempts"]][-3:]
    assert [each["state"] for each in commands] == ["completed", "out-of-memory", "completed"]
    assert "4 GPU shares of 2 GiB (3 free)" in corral(
        "map", "-O", "-j", "4", "--gpu-mem", "2G", "-", input="true", status=125).stderr


def test_steps_divide_their_jobs_card_and_one_overruns_alone(nvidia):
    result = corral("alloc", "--gpus", "1", "bash", "-c", f"""
        corral run -d -O -o none --gpu-mem 5G sleep 600 >/dev/null
        corral run -I -O --gpu-mem 3G true
        corral run -O --gpu-mem 2G bash -c '{nvidia}; use 2100 0; sleep 600'; echo $?""")
    assert result.stdout == "137\n" and "wait for 3 GiB of the job's GPU memory" in result.stderr


def test_slurms_shards_are_gibibytes(nvidia, folder):
    assert run(SLURM / "sinfo", "-h", "-o", "%G").stdout == "gpu:1,shard:7\n"
    (folder / "job").write_text("#!/bin/sh\n#SBATCH --gres=shard:3 -o log\n"
                                "squeue -h -o %b; srun printenv SLURM_SHARDS_ON_NODE\n")
    job = run(SLURM / "sbatch", "--parsable", "job", cwd=folder,
              env={"PATH": f"{SLURM}:/usr/bin"}).stdout.strip()
    assert record(job)["gpu_memory_limit_bytes"] == 3 * GIB
    assert (folder / "log").read_text() == "gres/shard:3\n3\n"
    assert "gres/shard=3" in run(SLURM / "sacct", "-nXP", "-j", job, "-o", "AllocTRES").stdout


def test_a_job_is_run_again_with_its_share_or_with_a_whole_card(nvidia):
    job = batch("--gpu-mem", "2G", wrap="true")
    record(job)
    assert [record(corral("rerun", job, *flags).stdout.strip())["gpu_memory_limit_bytes"]
            for flags in ([], ["--gpu-mem", "3G"], ["--gpus", "1"])] == [2 * GIB, 3 * GIB, None]


def test_a_cap_goes_by_the_share_and_a_share_outlasts_the_daemon(nvidia):
    configure("MaxGPUsPerUser=1")
    jobs = [batch("-O", "--gpu-mem", "3G", wrap="sleep 600") for _ in range(3)]
    for job in jobs[:2]:
        await_state(job, "running")
    root("systemctl", "restart", "corrald")
    assert "MaxGPUsPerUser=1" in status(jobs[2])["reason"]
    corral("run", "-IO", "--gpu-mem", "1G", "true", user="bob")
    holders = json.loads(corral("node", "--json").stdout)["holders"]
    assert [each["gpu_memory_bytes"] for each in holders[:2]] == [3 * GIB] * 2


def test_a_share_that_cannot_be_had_is_refused_at_once(nvidia):
    for flags, words in ((["--gpu-mem", "8G"], "more than the 7 GiB of one GPU"),
                         (["--gpu-mem", "0"], "--gpu-mem must be from 1 MiB"),
                         (["--gpu-mem", "1G", "--gpus", "2"], "a share of one GPU"),
                         (["--gres", "gpu:1,shard:2"], "shards lie on one GPU")):
        assert words in corral("run", *flags, "true", status=125).stderr
