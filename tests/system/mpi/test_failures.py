"""A rank that fails ends its step and is named. conftest.py checks that nothing is left."""

import re
import signal
from pathlib import Path
from subprocess import PIPE

import pytest

from harness.node import (attached, await_state, corral, job_keeper, kill, pids_named, poll,
                          read_line, record, recorded, step_keeper)
from harness.users import finish, run, start


def failure(*command, status):
    """Who failed and why, in a step of four ranks."""
    result = recorded("-O", "-n", 4, *command, status=status)
    assert result.record["state"] == "failed"
    assert result.record["reason"] in result.stderr
    # MPICH 4.2 adds a message of its own to an abort.
    return result.record["first_failed_rank"], result.record["reason"].partition(":")[0]


@pytest.mark.parametrize("deed, code, status, reason", [
    ("exit", 3, 3, "exited with code 3 before MPI_Finalize"),
    ("exit", 0, 1, "exited with code 0 before MPI_Finalize"),
    ("signal", 9, 137, "was killed by SIGKILL before MPI_Finalize"),
    ("abort", 7, 7, "aborted with code 7"),
    ("abort", 0, 0, "aborted with code 0"),
])
def test_ranks_do_not_wait_for_the_dead(probe, deed, code, status, reason):
    assert failure(probe, deed, 2, code, status=status) == (2, f"rank 2 {reason}")


def test_a_rank_that_never_reaches_mpi_init(probe):
    assert failure("sh", "-c", f"[ $CORRAL_PROCID = 1 ] || exec {probe}", status=1) == \
        (1, "rank 1 exited with code 0 before MPI_Init, where other ranks wait for it")


def test_a_wrapper_that_outlives_its_rank_hides_nothing(probe):
    assert failure("sh", "-c", f"{probe} signal 3 9; sleep infinity", status=1) == \
        (3, "rank 3 lost its MPI process before MPI_Finalize")


def test_ranks_of_two_libraries_do_not_wait_for_each_other(probes):
    script = f"[ $CORRAL_PROCID = 0 ] && exec {probes['openmpi']}; exec {probes['mpich']}"
    assert "uses another MPI library" in failure("sh", "-c", script, status=1)[1]


def test_after_mpi_finalize_a_failure_ends_no_other_rank(probe):
    # Rank 0 goes on only when rank 1 has been reaped.
    script = f"""[ $CORRAL_PROCID = 1 ] && echo $$ >$CORRAL_SCRATCH/pid && exec {probe} return 1 5
        {probe}; tail -s 0.05 --pid $(cat $CORRAL_SCRATCH/pid) -f /dev/null; echo went on"""
    result = recorded("-O", "-n", 2, "sh", "-c", script, status=5)
    assert "went on" in result.stdout
    assert result.record["reason"] == "rank 1 exited with code 5"


def holding(probe):
    return attached("-O", "-n", 2, script=f"exec {probe} hold", ready=2)


def test_cancelling_blames_no_rank(probe):
    client = holding(probe)
    corral("cancel", client.step)
    finish(client, status=128 + signal.SIGTERM)
    ended = record(client.step)
    assert (ended["state"], ended["first_failed_rank"]) == ("cancelled", None)


def test_a_step_removes_its_files_while_its_job_goes_on(probes):
    script = f"""corral run -O -n 2 {probes["openmpi"]} signal 1 9
        find /dev/shm $CORRAL_SCRATCH -mindepth 1; echo end"""
    assert corral("alloc", "-n", 2, "sh", "-c", script).stdout == "end\n"


def test_mpichs_segment_goes_if_a_rank_dies_before_attaching_and_one_in_use_stays(probes):
    # After PMI's second barrier, rank 0 has made the segment and waits for rank 1 to map it.
    script = f"""[ $CORRAL_PROCID = 0 ] && exec {probes["mpich"]}
        exec 3<>/dev/tcp/127.0.0.1/${{PMI_PORT#*:}}
        ask() {{ echo "cmd=$1" >&3; until [[ $REPLY = *$2* ]]; do read -ru 3; done; REPLY=; }}
        ask "initack pmiid=1" debug; ask barrier_in out; ask barrier_in out
        echo /dev/shm/mpich_shar_tmp*; read -r"""
    client = start("corral", "run", "-O", "-n", 2, "-i", 1, "bash", "-c", script, stdin=PIPE)
    abandoned = Path(read_line(client))
    assert abandoned.exists()
    in_use = Path("/dev/shm/mpich_shar_tmpOTHERS")
    run("cp", abandoned, in_use)
    with in_use.open():
        finish(client, status=1, input="\n")
    assert (abandoned.exists(), in_use.exists()) == (False, True)
    in_use.unlink()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, 0], ids=["killed", "finalized"])
def test_only_a_killed_ranks_keyless_system_v_segment_goes(probe, signal_number):
    # As UCX has one for a moment in MPI_Init. The third is of a process that is no part of a rank.
    script = f"""[ $CORRAL_PROCID = 0 ] && exec {probe} segments 0 {signal_number:d}
        exec {probe}"""
    client = start("corral", "run", "-O", "-n", 2, "-i", 0, "sh", "-c",
                   f'[ $CORRAL_PROCID = 0 ] && echo ready && read _; {script}', stdin=PIPE)
    assert read_line(client) == "ready"
    poll(lambda: pids_named("corral-pmi"))
    others = run("perl", "-e", "print 0 + shmget(0, 1, 0600)").stdout
    said = finish(client, status=signal_number and 128 + signal_number, input="\n").stdout
    keyless, keyed = re.search(r"^(\d+) (\d+)$", said, re.M).groups()
    left = {line.split()[1] for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]}
    run("ipcrm", *(f"-m{each}" for each in left))
    assert left == ({keyed, others} if signal_number else {keyless, keyed, others})


@pytest.mark.parametrize("victim", ["server", "step keeper", "job keeper"])
def test_killing_corral_leaves_no_rank_and_no_shared_memory(probes, victim):
    client = holding(probes["openmpi"])
    assert list(Path("/dev/shm").glob("corral-mpi-*/*segment*"))
    (server,) = pids_named("corral-pmi")
    kill({"server": server, "step keeper": step_keeper(client.step),
          "job keeper": job_keeper(client.step)}[victim])
    result = finish(client, status=125)
    if victim == "server":
        assert "its MPI server was killed by SIGKILL" in result.stderr
    await_state(client.step, "failed" if victim == "server" else "lost")
    assert not pids_named("probe-openmpi")
