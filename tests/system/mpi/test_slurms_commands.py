"""MPI programs under sbatch, salloc and srun, whose SLURM_* variables both libraries look at."""

import os
import shlex

import pytest

from harness.users import run
from system.mpi.test_start import sums
from testbed.slurm import CORRALS_COMMANDS

PATH = f"{CORRALS_COMMANDS}:{os.environ['PATH']}"


@pytest.mark.parametrize("around", ["sbatch -Q -W -n2 -o out --wrap", "salloc -Q -n2 >out sh -c"])
@pytest.mark.parametrize("launcher, ranks", [("srun", 2), ("srun -n1", 1), ("", 1), ("mpirun", 2),
                                             ("srun -n1 -c2 mpirun", 2)])
def test_each_way_to_start_one_gives_one_world(probe, folder, serverless, around, launcher, ranks):
    launcher = launcher.replace("mpirun", f"mpirun.{probe.rpartition('-')[2]}")
    run("sh", "-c", f"{around} {shlex.quote(f'{launcher} {probe}')}", cwd=folder,
        env={"PATH": PATH})
    assert sorted((folder / "out").read_text().splitlines()) == sums(ranks)
