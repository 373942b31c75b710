from pathlib import Path

import pytest

from harness.node import await_clean, clean_node, folder  # noqa: F401
from harness.users import root

SOURCE = Path(__file__).with_name("probe.c")


@pytest.fixture(scope="session")
def probes():
    """probe.c for each library. With ".so" added, it is a module for an interpreter to load."""
    built = {name: f"/usr/local/bin/probe-{name}" for name in ("openmpi", "mpich")}
    for name, path in built.items():
        root(f"mpicc.{name}", "-shared", "-fPIC", "-o", f"{path}.so", SOURCE)
        root(f"mpicc.{name}", "-o", path, SOURCE)
    return built


@pytest.fixture(params=["openmpi", "mpich"])
def probe(request, probes):
    return probes[request.param]


@pytest.fixture
def serverless(no_litter):
    """Without a server, Open MPI 5 leaves these behind, as it does outside corral."""
    yield
    if root("ompi_info", "--version").startswith("Open MPI v5."):
        root("sh", "-c", "rm -rf /dev/shm/sm_segment.* /tmp/ompi.*")


@pytest.fixture(autouse=True)
def no_litter(clean_node):  # noqa: F811
    """No test may leave a file or a shared memory segment, however its step ended."""
    def litter():
        files = {*Path("/dev/shm").iterdir(), *Path("/tmp").iterdir()}
        files -= set(Path("/tmp").glob("systemd-private-*"))
        return files | set(Path("/proc/sysvipc/shm").read_text().splitlines())

    before = litter()
    yield
    await_clean()
    assert litter() - before == set()
