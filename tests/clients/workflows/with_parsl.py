"""with_parsl.py WORKER_INIT: runs apps in a job that starts with that line of shell."""

import sys

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.executors.errors import BadStateException
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app
def square(number):
    return number * number


@parsl.python_app
def total(*numbers):
    import os
    return sum(numbers), os.environ["SLURM_JOB_NAME"].split(".")[0]


class Provider(SlurmProvider):
    status_polling_interval = 1  # Not a minute.


provider = Provider("main", walltime="00:10:00", launcher=SrunLauncher(), init_blocks=1,
                    max_blocks=1, worker_init=sys.argv[1])
executor = HighThroughputExecutor(address="127.0.0.1", provider=provider, max_workers_per_node=2)
with parsl.load(parsl.Config(executors=[executor], strategy="none", strategy_period=1)):
    try:
        print(total(*map(square, range(10))).result())
    except Exception as error:
        print(isinstance(error.__cause__ or error, BadStateException),
              [status.state.name for status in executor.status_facade.values()])
