"""Restarts the bus. That would end the "systemd-run" that waits for the other system tests, so
cluster/core/test_bus_restart.py runs these."""

import json
import signal

from harness.node import (await_spare_job, clean_node, corral, job_of, kill, main_pid,  # noqa: F401
                          pids_named, poll, query, read_line, submit)
from harness.users import finish, root, start
from harness.waiting import check_that_waits_outlast


def restart_the_bus():
    root("systemctl", "reset-failed", "dbus")  # systemd allows only five starts in 10 s.
    root("systemctl", "restart", "dbus")


def test_every_kind_of_wait_outlasts_the_bus():
    check_that_waits_outlast(restart_the_bus)


def test_a_running_step_and_a_waiting_one_outlast_the_bus():
    running = start("corral", "run", "--exclusive", "sh", "-c", "echo ready; cat", stdin=-1)
    assert read_line(running) == "ready"
    waiting = start("corral", "run", "echo", "second")
    assert "waiting for" in waiting.stderr.readline()
    restart_the_bus()
    assert finish(running, input="first\n").stdout == "first\n"
    assert finish(waiting).stdout == "second\n"
    corral("bcast", "-f", "/usr/bin/true", "/tmp/copy")


def test_steps_whose_scopes_were_asked_for_outlast_the_bus():
    job = job_of(submit("sleep", "600", command="alloc"))
    await_spare_job()
    bus, keepers = main_pid("dbus"), set(pids_named("corral-step"))
    kill(bus, signal.SIGSTOP)
    clients = [start("corral", "run", "--jobid", job, "echo", "once") for _ in range(8)]
    # With the bus stopped, no event tells of a step. One of them may find its scope ready.
    poll(lambda: len(set(pids_named("corral-step")) - keepers) >= len(clients) - 1)
    kill(bus)
    restart_the_bus()
    assert [finish(client).stdout for client in clients] == ["once\n"] * len(clients)


def test_top_outlasts_a_restart_of_the_bus():
    top = start("corral", "top", "--json", "-d", "100ms", "-n", "1000000")
    read_line(top)
    restart_the_bus()
    job = job_of(submit("sleep", "600"))
    while [each["id"] for each in json.loads(read_line(top))] != [job]:
        pass
    top.send_signal(signal.SIGINT)
    finish(top)


def test_a_watch_on_energy_outlasts_the_bus():
    watcher = start("corral", "energy", "--watch", "--json")
    read_line(watcher)
    restart_the_bus()
    restarted = query("energy")["monotonic_usec"]
    while json.loads(read_line(watcher))["monotonic_usec"] <= restarted:
        pass
    watcher.terminate()
    finish(watcher, -signal.SIGTERM)
