"""The README's first example, through the container side of scripts/try."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]


def test_the_readmes_batch_script_runs_and_a_second_job_follows_it(build, tmp_path):
    script, commands = re.findall(r"^```sh\n(.*?)^```", (CHECKOUT / "README.md").read_text(),
                                  re.M | re.S)[:2]
    assert script == (CHECKOUT / "docs/levels.sh").read_text()
    shutil.copytree(CHECKOUT / "docs", tmp_path / "docs")
    shutil.rmtree(build / "state", ignore_errors=True)
    commands = commands.replace("scripts/try", f"{sys.executable} -m testbed.trial {build} 0 0")
    result = subprocess.run(["bash", "-ec", commands], cwd=tmp_path, capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=600)
    assert result.returncode == 0, result.stderr
    assert re.findall(r"^levels/(\d)\.out:\d{5,6}$", result.stdout, re.M) == ["1", "2", "3", "4"]
    assert len(re.findall(r"^1_\d\.1 +xz .* completed", result.stdout, re.M)) == 4


def test_a_script_for_sbatch_runs_with_corrals_srun(build, tmp_path):
    (tmp_path / "job").write_text("#!/bin/sh\n#SBATCH -o out\nsrun printenv SLURM_CLUSTER_NAME\n")
    command = [sys.executable, "-m", "testbed.trial", build, "0", "0", "sbatch", "job"]
    said = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL, timeout=600)
    assert said.startswith(b"Submitted batch job ") and (tmp_path / "out").read_text() == "corral\n"
