"""Computes on two workers, each a job, and then loses one to a task that kills it."""

import gc
import os

import dask
from dask_jobqueue import SLURMCluster
from distributed import Client, KilledWorker

dask.config.set({"distributed.scheduler.allowed-failures": 0})
with SLURMCluster(cores=1, memory="500MB", walltime="00:10:00", queue="main", nanny=False,
                  log_directory="logs", local_directory=".",
                  scheduler_options={"host": "127.0.0.1", "dashboard_address": None}) as cluster, \
        Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2, timeout=100)
    print(client.submit(sum, client.map(pow, range(10), [2] * 10)).result())
    print(set(client.run(os.getenv, "SLURM_JOB_ID").values())
          == {job.job_id for job in cluster.workers.values()})
    try:
        client.submit(os._exit, 3).result()
    except KilledWorker:
        print("the worker died")
    cluster.scale(0)
    cluster.sync(cluster._correct_state)
    gc.collect()  # Closing the cluster fails while any job's object is left.
