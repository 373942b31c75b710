"""Each of the manual's ways to get corral leads an ordinary user to the README's first jobs."""

import os
import subprocess

import pytest

from packages.manual import FIRST_JOBS, INSTALL, README, TRIAL, check_first_jobs
from testbed import rootfs
from testbed.workstation import Workstation


@pytest.fixture
def desktop():
    with Workstation() as machine:
        machine.start_user_manager()
        yield machine


def test_no_block_of_the_manual_is_left_untried():
    assert list(INSTALL) == ["Debian packages", "RPMs", "Without a package", "In your home"]
    assert list(README) == ["Install", "Try it without installing"]


@pytest.mark.parametrize("installation", ["from_debs", "from_source"])
def test_a_user_without_sudo_runs_the_first_jobs(request, installation):
    machine = request.getfixturevalue(installation)
    machine.sh("useradd --create-home bob")
    check_first_jobs(machine.sh(f"cp -r /usr/share/doc/corral/docs .\n{FIRST_JOBS}", user="bob"))
    assert machine.sh("systemctl --failed --no-legend") == ""
    machine.sh("corral doctor")


def test_it_runs_from_a_home_with_and_without_the_optional_libraries(desktop):
    desktop.type("scripts/install-packages build && sudo rm /etc/sudoers.d/alice")
    check_first_jobs(desktop.type(INSTALL["In your home"] + FIRST_JOBS))

    said = desktop.type(f"""systemctl --user stop corrald && rm -r ~/.local
        meson configure build -Dipmi=disabled -Dpmix=disabled -Dslurm=disabled
        {INSTALL["In your home"]}{FIRST_JOBS}find ~/.local/lib* -type f | xargs ldd || true""")
    check_first_jobs(said)
    assert "libsqlite3" in said
    assert [name for name in ("libfreeipmi.so", "libpmix.so", "libslurm.so") if name in said] == []


def test_a_trial_uses_the_users_own_systemd(desktop):
    check_first_jobs(desktop.type(TRIAL))
    assert desktop.type("systemctl --user is-active corrald-try") == "active\n"


def test_a_trial_boots_a_container_where_the_user_has_no_systemd(tmp_path):
    subprocess.run(["git", "clone", "--quiet", rootfs.CHECKOUT.as_uri(), tmp_path], check=True)
    # Only what cannot lead to the host's own user manager.
    plain = {name: value for name, value in os.environ.items()
             if name in ("PATH", "HOME", "CORRAL_TESTBED_CACHE")}
    result = subprocess.run(["bash", "-ec", TRIAL], cwd=tmp_path, env=plain,
                            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=3600)
    assert result.returncode == 0, result.stderr[-4000:]
    check_first_jobs(result.stdout)
