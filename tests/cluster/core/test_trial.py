"""Slurm's commands, through the container side of scripts/try."""

import subprocess
import sys


def test_a_script_for_sbatch_runs_with_corrals_srun(build, tmp_path):
    (tmp_path / "job").write_text("#!/bin/sh\n#SBATCH -o out\nsrun printenv SLURM_CLUSTER_NAME\n")
    command = [sys.executable, "-m", "testbed.trial", build, "0", "0", "sbatch", "job"]
    said = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL, timeout=600)
    assert said.startswith(b"Submitted batch job ") and (tmp_path / "out").read_text() == "corral\n"
