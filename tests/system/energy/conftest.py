import pytest

from harness.users import root
from system.energy.simulated import UNIT, Node


@pytest.fixture
def node():
    """The service is stopped, and starts on the first call with what the test has laid out."""
    simulated = Node()
    yield simulated
    simulated.clear()
    root("systemctl", "start", UNIT)
