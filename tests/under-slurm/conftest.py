"""Slurm in each of its set-ups, and under load. Like tests/cluster, these run on the host."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cluster.slurm.site_checks", "cluster.slurm.acting_checks")


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["CORRAL_BUILD"])
