"""What systemd thinks of the units."""

import glob
import re

import pytest

from harness.users import root, run


@pytest.mark.parametrize("manager", ["system", "user"])
def test_verify_finds_nothing(manager, tmp_path):
    units = [path for path in glob.glob(f"/usr/lib/systemd/{manager}/corral*")
             if not path.endswith(".wants")]
    assert f"/usr/lib/systemd/{manager}/corrald.service" in units
    checked = run("systemd-analyze", f"--{manager}", "verify", *units, user="root",
                  env={"XDG_RUNTIME_DIR": str(tmp_path)})
    assert checked.stdout + checked.stderr == ""


@pytest.mark.parametrize("unit", ["corrald.service", "corral-energyd.service"])
def test_exposure_is_under_three(unit):
    rating = root("systemd-analyze", "security", unit)
    assert float(re.search(r"Overall exposure level for \S+: ([\d.]+)", rating)[1]) < 3.0, rating
