"""Fills the history with weeks of jobs, as copies of a real record that have other figures."""

import json
import pwd
import random
import sqlite3
import time

from harness.node import STATE, batch, record
from harness.users import root

HOUR = 3600 * 10**6
COLUMNS = ("uid", "user", "name", "state", "start_usec", "end_usec")


def past_job(user, start_usec, hours, cpus, busy=0.5, wait_hours=0, **more):
    """The fields in which it differs from the real record."""
    elapsed = int(hours * HOUR)
    return {"user": user, "uid": pwd.getpwnam(user).pw_uid, "start_usec": start_usec,
            "submit_usec": start_usec - int(wait_hours * HOUR), "end_usec": start_usec + elapsed,
            "elapsed_usec": elapsed, "allocated_cpus": cpus, "cpu_system_usec": 0,
            "cpu_user_usec": int(elapsed * cpus * busy), "energy_joules": None, **more}


def out_of_memory(user):
    """With the figures of a memory controller, which a container may lack."""
    limit, points = 16 << 30, 40
    return past_job(
        user, time.time_ns() // 1000 - 3 * HOUR, 2, 4, busy=0.9, name="greedy",
        state="out-of-memory", reason="it ran out of memory", exit_code=None, signal=9,
        memory_limit_bytes=limit, memory_anon_peak_bytes=limit,
        samples={"interval_usec": 2 * HOUR // points, "millicpus": [3600] * points,
                 "memory_bytes": [limit * (point + 1) // points for point in range(points)],
                 "milliwatts": [None] * points})


def random_jobs(users, count, days, cpus):
    """Together they hold about half of that many CPUs."""
    dice, now = random.Random(1), time.time_ns() // 1000
    for number in range(count):
        user = users[min(dice.randrange(len(users)), dice.randrange(len(users)))]
        size, gpus = dice.choice([1, 2, 4, 8]), ["nvidia0"] * (dice.random() < 0.1)
        hours = min(dice.expovariate(1) * days * 24 * cpus / count / 7, 40)
        end = now - int((1 - (number + dice.random()) / count) * days * 24 * HOUR)
        yield past_job(
            user, end - int(hours * HOUR), hours, size, dice.uniform(0.3, 1),
            dice.expovariate(3), name=dice.choice(["align", "train", "fit-model", "simulate"]),
            account=["genomics", "vision", "climate"][users.index(user) % 3], gpus=gpus,
            gpu_busy_percent=dice.uniform(20, 95) if gpus else None,
            memory_limit_bytes=size << 32, memory_anon_peak_bytes=dice.randrange(size << 32),
            energy_joules=hours * 3600 * (9 * size + 250 * len(gpus)))


def add_to_history(jobs):
    """Gives the last id. Later jobs get higher ones."""
    real = record(batch(wrap="true"))
    root("systemctl", "stop", "corrald")
    database = sqlite3.connect(STATE / "history.db")
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    number = int(real["id"]) + 100
    with database:
        for number, changes in enumerate(jobs, number):
            job = {**real, "id": str(number), **changes}
            row = database.execute(
                "INSERT INTO records VALUES (NULL, ?, -1, -1, ?, ?, ?, ?, ?, ?, '', 0, 0, 0)",
                (number, *map(job.get, COLUMNS)))
            database.execute("INSERT INTO documents VALUES (?, ?)",
                             (row.lastrowid, json.dumps(job, separators=(",", ":"))))
    database.close()
    root("systemctl", "reset-failed", "corrald", status=None)
    root("systemctl", "start", "corrald", timeout=600)
    return str(number)
