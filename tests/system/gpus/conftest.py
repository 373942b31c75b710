import pytest

from harness.gpus import amd_card, nvidia_card
from harness.node import clean_node, folder  # noqa: F401


@pytest.fixture
def nvidia():
    with nvidia_card() as use:
        yield use


@pytest.fixture(params=[nvidia_card, amd_card])
def card(request):
    with request.param() as use:
        yield use
