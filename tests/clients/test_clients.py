"""Workflow tools, unmodified, on Slurm's commands. testbed.clients installs them."""

import os
from pathlib import Path

import pytest

from harness.node import configure
from harness.sides import SIDE, until
from harness.users import run

WORKFLOWS = Path(__file__).parent / "workflows"
SUBMITIT = {
    "array": "[4, 9, 16] {'COMPLETED'}",
    "two_tasks": "[(0, 2, ['testbed']), (1, 2, ['testbed'])]",
    "failure": "True FAILED",
    "cancel": "CANCELLED",
    "requeue": "(2, '1') COMPLETED",
}


def workflow(folder, tool, program, *arguments):
    """What it prints, run in the tool's environment."""
    environment = {"PATH": f"/opt/clients/{tool}/bin:{os.environ['PATH']}", "SIDE": SIDE}
    (script,) = WORKFLOWS.glob(f"with_{tool}.*")
    return run(program, script, *arguments, cwd=folder, env=environment, timeout=300).stdout


@pytest.mark.parametrize("case", SUBMITIT)
def test_submitit(folder, case):
    os.mkfifo(folder / "ready")
    (folder / "ready").chmod(0o666)
    assert workflow(folder, "submitit", "python", case).splitlines()[-1] == SUBMITIT[case]


@pytest.mark.skipif(SIDE == "slurm", reason="the testbed's Slurm is not set up to preempt")
def test_submitit_checkpoints_and_resumes_across_a_preemption(folder):
    configure("Licenses=key:1", kill_wait=30)
    run("mkfifo", "-m", "666", folder / "ready")
    assert workflow(folder, "submitit", "python", "preemption").splitlines()[-1] \
        == "(2, '1') COMPLETED ['PREEMPTED', 'COMPLETED']"


def test_dask_computes_and_notices_a_worker_that_dies(folder):
    assert workflow(folder, "dask", "python") == "285\nTrue\nthe worker died\n"
    until(lambda: not run("squeue", "--noheader").stdout)
    accounts = ("sacct", "-XnP", "--name=dask-worker", "--format=State,ExitCode")
    until(lambda: "FAILED|3:0" in run(*accounts).stdout)


def test_parsl_runs_apps_and_cancels_its_job(folder):
    assert workflow(folder, "parsl", "python", "true") == "(285, 'parsl')\n"
    until(lambda: not run("squeue", "--noheader").stdout)


def test_parsl_reports_a_job_that_fails(folder):
    # That is its word for a job that has ended before any worker was heard from.
    assert workflow(folder, "parsl", "python", "exit 3") == "True ['MISSING']\n"
    assert "slurm status FAILED" in (folder / "runinfo/000/parsl.log").read_text()


def test_batchtools_tells_results_from_errors_and_deaths(folder):
    assert workflow(folder, "batchtools", "Rscript") == "TRUE 1 4 \nFALSE 3 4 \n5 TRUE \n"


@pytest.mark.skipif(SIDE == "slurm", reason="the testbed's Slurm has one partition")
def test_toil_picks_the_partition_whose_time_limit_fits_best(folder):
    configure("[Partition normal]", "Default=yes", "MaxTimeSec=1d", "[Partition long]",
              "MaxTimeSec=14d", "[Partition debug]", "MaxTimeSec=30min")
    assert [workflow(folder, "toil", "python", seconds) for seconds in (600, 7200, 200_000)] \
        == ["debug\n", "normal\n", "long\n"]


def snakemake(folder, target, status):
    run("cp", WORKFLOWS / "Snakefile", folder)
    return run("snakemake", "--slurm", "--jobs=2", "--default-resources", "--", target, cwd=folder,
               status=status, timeout=600).stderr


def test_snakemake_finishes_a_workflow(folder):
    snakemake(folder, "total", 0)
    assert (folder / "total").read_text() == "4\n9\nmain\n"


def test_snakemake_reports_a_job_that_fails(folder):
    assert "SLURM status is: 'FAILED'" in snakemake(folder, "broken", 1)
