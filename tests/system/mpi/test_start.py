"""Open MPI and MPICH find their ranks."""

import re
from pathlib import Path

import pytest

from harness.node import corral, recorded


def sums(size):
    return sorted(f"rank {rank} of {size}: sum {size * (size + 1) // 2}" for rank in range(size))


def lines(result):
    return sorted(result.stdout.splitlines())


@pytest.mark.parametrize("size", [1, 2, 16])
def test_allreduce_needs_no_flag(probe, size, request):
    if size == 1:
        request.getfixturevalue("serverless")
    result = recorded("-O", "-n", size, probe)
    assert lines(result) == sums(size)
    assert result.stderr == ""
    assert (result.record["state"], result.record["first_failed_rank"]) == ("completed", None)


def test_mpi_ranks_are_the_labelled_ranks(probe):
    assert lines(corral("run", "-O", "-l", "-n", 3, probe)) == \
        [f"{rank}: {line}" for rank, line in enumerate(sums(3))]


def test_ranks_share_memory_and_keep_their_binding(probe):
    assert lines(corral("run", "-n", 2, "--cpu-bind=threads", probe, "share")) == \
        sums(2) + ["reads 100 on 1 CPUs"] * 2


def test_a_wrapper_may_close_descriptors_and_run_several_programs(probes):
    wrapper = "import subprocess, sys; [subprocess.check_call(each) for each in sys.argv[1:]]"
    result = corral("run", "-O", "-n", 2, "python3", "-c", wrapper, *[*probes.values()] * 2)
    assert lines(result) == sorted(sums(2) * 4)


def test_an_interpreter_may_load_mpi_late(probe):
    load = f"import ctypes; ctypes.CDLL('{probe}.so', ctypes.RTLD_GLOBAL).main(0, None)"
    assert lines(corral("run", "-O", "-n", 2, "python3", "-c", load)) == sums(2)


def test_steps_of_an_allocation_are_worlds_of_their_own(probe):
    script = f"corral run -O -n 2 {probe} & corral run -O -n 3 {probe} && wait $!"
    assert lines(corral("alloc", "-n", 2, "sh", "-c", script)) == sorted(sums(2) + sums(3))


def test_a_step_started_by_a_rank_is_not_taken_for_that_rank(probe, serverless):
    result = corral("run", "-O", "-n", 2, "corral", "run", "-O", "-n", 1, probe)
    assert lines(result) == sums(1) * 2


def test_variables_of_another_launcher_do_not_mislead(probe):
    stale = {"PMI_FD": "9", "PMI_RANK": "5", "PMI_SIZE": "6", "PMIX_RANK": "5",
             "PMIX_NAMESPACE": "other", "SLURM_NODELIST": "n1", "OMPI_MCA_ess": "singleton"}
    assert lines(corral("run", "-O", "-n", 2, probe, env=stale)) == sums(2)


def test_mpirun_still_works_as_a_single_task(probe):
    library = probe.rpartition("-")[2]
    result = corral("run", "-c", 2, f"mpirun.{library}", "-n", 2, probe,
                    env={"OMPI_MCA_rmaps_base_oversubscribe": "1"})
    assert lines(result) == sums(2)


@pytest.mark.parametrize("library, mode, size", [("openmpi", "pmix_v4", 1), ("mpich", "pmi2", 2)])
def test_sruns_spellings_are_taken(probes, library, mode, size):
    assert lines(corral("run", "-O", "-n", size, f"--mpi={mode}", probes[library])) == sums(size)


@pytest.mark.parametrize("library, wrong, right",
                         [("openmpi", "pmi1", "pmix"), ("mpich", "pmix", "pmi1")])
def test_the_wrong_mode_fails_and_names_the_right_one(probes, library, wrong, right):
    result = corral("run", "-O", "-n", 2, f"--mpi={wrong}", probes[library], status=125)
    assert f"needs --mpi={right}, not --mpi={wrong}" in result.stderr
    assert "sum" not in result.stdout


def test_none_runs_each_task_alone(probe, serverless):
    assert lines(corral("run", "-O", "-n", 2, "--mpi=none", probe)) == sums(1) * 2


def test_an_unknown_mode_lists_the_known():
    assert "auto, pmix, pmi1, none" in corral("run", "--mpi=cray", "true", status=125).stderr


def test_hpcc_passes_its_own_checks(folder):
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    small = re.sub(r"(?m)^2 +Ps", "1 Ps", re.sub(r"(?m)^1000 +Ns", "200 Ns", example))
    (folder / "hpccinf.txt").write_text(small)
    corral("run", "-O", "-n", 2, "hpcc", cwd=folder, env={"OMPI_MCA_mpi_yield_when_idle": "1"})
    report = (folder / "hpccoutf.txt").read_text()
    summary = dict(re.findall(r"(?m)^(\w+)=(.*)$", report))
    assert (summary["Success"], summary["CommWorldProcs"], summary["HPL_N"]) == ("1", "2", "200")
    assert summary["MPIRandomAccess_Errors"] == "0"
    assert "PASSED" in report and "FAILED" not in report
