"""One browser, one server with 8 CPUs and 2 GPUs, and one login of each user, for all tests."""

import shutil

import pytest

from harness.node import configure, corral, query, until
from harness.users import root
from web.chromium import Chromium
from web.console import ADMINISTRATOR, Console, open_cockpit
from web.server import gpu_server


@pytest.fixture(scope="session")
def server():
    shutil.copy(root("find", "/usr/share/doc/corral/examples", "-name", "*operators.rules"),
                "/etc/polkit-1/rules.d")
    open_cockpit()
    with gpu_server(cpus=8):
        configure()
        yield


@pytest.fixture(autouse=True)
def empty_node(server):
    yield
    root("systemctl", "start", "corrald")
    if jobs := [each["id"] for each in query("list") if "." not in each["id"]]:
        corral("cancel", *reversed(jobs), user="root", status=None)
    until(lambda: not query("list"))
    corral("node", "undrain", user="root")
    for booked in query("reserve"):
        corral("reserve", "--delete", booked["name"], user="root")


@pytest.fixture(scope="session")
def browser(server):
    with Chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def consoles(browser):
    """Gives a user's, who logs in the first time."""
    opened = {}
    return lambda user: opened.get(user) or opened.setdefault(user, Console(browser, user))


def console_of(user):
    @pytest.fixture
    def console(consoles):
        own = consoles(user)
        own.received.clear()
        yield own
        own.emulate()
        own.resize(1400, 1000)
        errors, own.errors = own.errors, []
        assert errors == []
    return console


alice, bob, operator, administrator = map(console_of, ("alice", "bob", "operator1", ADMINISTRATOR))
