"""The energy of real jobs."""

import json
import math
import re
from subprocess import PIPE

from pytest import approx

from harness import journal
from harness.users import finish, root, run, start
from system.energy.simulated import (BOOKS, CORES, UNIT, await_report, await_rounds, await_source,
                                     report, seconds, steady)

# Says its job's id, then keeps a CPU busy until its stdin closes.
BURN = """
import os, select
print(os.environ["CORRAL_JOB_ID"], flush=True)
while not select.select([0], [], [], 0)[0]:
    pass
"""


def burn(*options):
    job = start("corral", "run", "--overcommit", *options, "python3", "-c", BURN, stdin=PIPE)
    job.id = job.stdout.readline().strip()
    return job


def records(job_id):
    """The job's record and its step's, once the job has ended."""
    run("corral", "wait", job_id)
    return json.loads(run("corral", "acct", "--json", job_id).stdout)


def end(job):
    finish(job)
    return records(job.id)


def cpu_seconds(record):
    return (record["cpu_user_usec"] + record["cpu_system_usec"]) / 1e6


def run_true():
    return records(run("corral", "run", "printenv", "CORRAL_JOB_ID").stdout.strip())


def test_overlapping_jobs_and_idle_add_up_across_restarts(node):
    def joules_at(now):  # Between 300 and 500 W.
        return 400 * now + 100 * math.sin(now)

    cray = node.cray(joules_at)
    before = await_report(lambda latest: latest["source"] and cray.is_fresh_in(latest))
    first = burn()
    await_rounds(1)
    second = burn()
    root("systemctl", "kill", "--signal=KILL", UNIT)
    await_rounds(2)
    root("systemctl", "restart", "corrald")
    jobs = [end(first)[0]]
    root("systemctl", "stop", UNIT)
    jobs += [run_true()[0]]
    await_rounds(1)
    jobs += [end(second)[0]]
    await_rounds(2)
    after = await_report(cray.is_fresh_in)

    total, charged, idle = (after[key] - before[key]
                            for key in ("energy_joules", "job_joules", "idle_joules"))
    assert total == approx(joules_at(seconds(after)) - joules_at(seconds(before)), rel=0.01)
    assert sum(job["energy_joules"] or 0 for job in jobs) == approx(charged, abs=1)
    assert charged + idle == total and after["gap_usec"] == 0
    for job in (jobs[0], jobs[2]):
        assert job["energy_gap_usec"] == 0
        assert 295 < job["energy_joules"] * CORES / cpu_seconds(job) < 505
        assert 295 < job["node_energy_joules"] * 1e6 / job["elapsed_usec"] < 505
    assert after["accounts"] == list((BOOKS / "accounts").iterdir()) == []


def test_a_share_follows_the_formula_and_is_shown_everywhere(node):
    node.cray(steady(400))
    await_source("cray")
    job = burn()
    running = await_report(lambda latest: len(latest["accounts"]) == 2)["accounts"]
    assert [account["id"] for account in running] == [job.id, f"{job.id}.0"]
    metrics = run("corral", "metrics").stdout
    run("promtool", "check", "metrics", input=metrics)
    assert f'corral_job_energy_joules_total{{job_id="{job.id}"}}' in metrics
    assert 'corral_node_power_watts{source="cray"}' in metrics
    await_rounds(1)

    ended = end(job)
    for record in ended:
        assert record["energy_joules"] == approx(400 / CORES * cpu_seconds(record), rel=0.02)
        assert (record["energy_source"], record["energy_gap_usec"]) == ("cray", 0)
    entry = journal.await_entry(f"CORRAL_STEP_ID={job.id}.0", "CORRAL_ENERGY_SOURCE=cray")
    assert float(entry["CORRAL_ENERGY_JOULES"]) == record["energy_joules"]
    assert re.search(r"Energy: [\d.]+ k?J of the node's [\d.]+ k?J, from cray\n",
                     run("corral", "report", job.id).stdout)
    table = run("corral", "acct", "--format=ConsumedEnergy", job.id).stdout
    assert table.split()[1:] == [f"{record['energy_joules']:.0f}" for record in ended]


def test_a_gpus_energy_use_and_memory_go_to_its_holder(node):
    node.nvidia()
    node.cray(steady(800))
    await_source("cray")
    await_rounds(1)
    holder, other = burn("--gpus=1"), burn()
    await_rounds(2)
    for record in end(holder):
        assert record["gpu_energy_joules"] == approx(record["node_energy_joules"] * 3 / 8, rel=0.05)
        assert record["energy_joules"] - record["gpu_energy_joules"] == approx(
            400 / CORES * cpu_seconds(record), rel=0.1)
        assert (record["gpu_busy_percent"], record["gpu_memory_peak_bytes"]) == (75, 3 << 30)
    assert "75% busy" in run("corral", "report", holder.id).stdout
    for record in end(other):
        assert record["energy_joules"] == approx(400 / CORES * cpu_seconds(record), rel=0.1)
        assert record["gpu_energy_joules"] is None


def test_shares_divide_their_cards_energy_by_their_size(node):
    node.nvidia()
    node.cray(steady(800))
    await_source("cray")
    small, large = burn("--gpu-mem=1G"), burn("--gpu-mem=3G")
    await_rounds(2)
    watts = {each["id"]: each["power_watts"] for each in report("root")["accounts"]}
    # Each also pays for up to a CPU, out of the node's other 400 W.
    assert 75 <= watts[small.id] <= 77 + 400 / CORES and 225 <= watts[large.id] <= 227 + 400 / CORES
    assert sum(end(job)[0]["gpu_energy_joules"] > 0 for job in (small, large)) == 2


def test_top_names_a_gpu_that_is_held_but_idle_and_the_bus_has_the_jobs_joules(node):
    node.nvidia()
    node.cray(steady(800))
    await_source("cray")
    holder = burn("--gpus=1")
    await_rounds(2)
    assert "idle" not in run("corral", "top", user="bob").stdout
    joules = run("busctl", "get-property", "org.corral.Node1", f"/org/corral/Node1/job/{holder.id}",
                 "org.corral.Node1.Job", "EnergyJoules", user="bob").stdout.split()[1]
    root("touch", "/run/gpu-idle")
    try:
        await_rounds(2)
        assert f"GPUs held but idle: nvidia0 (job {holder.id} of alice)" in \
            run("corral", "top", user="bob").stdout
    finally:
        root("rm", "/run/gpu-idle")
    assert 0 < float(joules) < end(holder)[0]["energy_joules"]


def test_a_short_step_gets_a_figure_even_while_the_service_is_stuck(node):
    node.acpi(400)
    node.configure("IntervalSec=30")
    await_source("acpi")
    root("systemctl", "kill", "--signal=STOP", UNIT)
    try:
        step = run_true()[1]
    finally:
        root("systemctl", "kill", "--signal=CONT", UNIT)
    assert 0 < step["energy_joules"] < step["node_energy_joules"]


def test_with_no_meter_energy_is_null_and_doctor_says_why(node):
    assert report()["energy_joules"] is None
    for record in run_true():
        assert [value for key, value in record.items() if "energy" in key] == [None] * 5
    without_bus = {"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/run/no-such-bus"}
    advice = run("corral", "doctor", env=without_bus, status=None).stdout
    assert "energy is null" in advice and "/dev/ipmi0: No such file or directory" in advice
    assert "corral_node_energy" not in run("corral", "metrics").stdout

    root("systemctl", "stop", UNIT)
    assert "corral-energyd is not running" in run("corral", "doctor", status=None).stdout
    assert "corral_energy_up 0" in run("corral", "metrics").stdout
