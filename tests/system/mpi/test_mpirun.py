"""A library's own mpirun, inside a job, a step or a slot, sees that one's size and CPUs."""

import pytest

from harness.node import CPUS, corral

WHERE = "grep Cpus_allowed_list /proc/self/status"


@pytest.fixture(params=["mpirun.openmpi", "mpirun.mpich"])
def mpirun(request):
    return request.param


@pytest.mark.parametrize("launch, ranks", [
    ("alloc -n 1", 1), ("alloc -n 2", 2), ("alloc -c 2", 2), ("alloc -O -n 5", 5), ("run", 1),
    ("run -c 2", 2), ("run --exclusive", CPUS), ("alloc -n 2 corral run -n 1", 1)])
def test_it_starts_as_many_ranks_as_there_is_room_for(mpirun, launch, ranks):
    assert corral(*launch.split(), mpirun, "echo", "rank").stdout == "rank\n" * ranks


def test_it_starts_more_if_it_is_told_to(mpirun):
    assert corral("run", mpirun, "-n", "3", "echo", "rank").stdout == "rank\n" * 3


@pytest.mark.parametrize("around", [[], ["submit", "--wait", "-n2", "-o", "none", "--wrap"]])
def test_in_a_sweep_it_stays_on_its_slots_cpu(mpirun, folder, around):
    # Each waits for the other, so that they are in different slots.
    (folder / "commands").write_text("".join(
        f"{meet}; {WHERE}; {mpirun} {WHERE}\n" for meet in ("echo >meet", "cat meet >/dev/null")))
    sweep = "mkfifo meet; corral map -j 2 -o seen-%a commands"
    corral(*(around or ["alloc", "-n2", "sh", "-c"]), sweep, cwd=folder)
    first, second = ((folder / f"seen-{index}").read_text().splitlines() for index in (0, 1))
    assert first == first[:1] * 2 and second == second[:1] * 2 and first != second
