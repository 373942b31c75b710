"""These tests run on the host and drive whole testbeds: many nodes, resets, simulated devices."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cluster.slurm.site_checks", "cluster.slurm.acting_checks")


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["CORRAL_BUILD"])
