"""A new admin installs corral as the README says, and works through the tutorial."""

import re

import pytest

from packages.manual import README, TUTORIAL
from testbed import rootfs
from testbed.workstation import Workstation

# Only the device file of an NVIDIA card, which is enough for corral to give it out.
ADD_A_GPU = "mknod --mode=666 /dev/nvidia0 c 195 0; systemctl reload corrald"


@pytest.fixture(scope="module")
def server():
    with Workstation() as machine:
        machine.installation = machine.type(README["Install"])
        yield machine


def test_the_tutorial_shows_the_readmes_command_and_the_script_that_it_submits():
    assert TUTORIAL["Install"] == README["Install"]
    script = (rootfs.CHECKOUT / "docs/levels.sh").read_text()
    assert f"```bash\n{script}```" in (rootfs.CHECKOUT / "docs/tutorial.md").read_text()


def test_the_install_ends_with_the_doctor(server):
    after = server.installation.rpartition("Setting up corral")[2]
    assert re.search(r"^ok +daemon: corrald ", after, re.M) and "failure" not in after


def test_the_tutorial_works_as_written(server):
    server.sh(ADD_A_GPU)
    steps = list(TUTORIAL.items())[1:]
    script = "".join(f"echo '=== {title}'\n{commands}" for title, commands in steps)
    _, *parts = re.split(r"^=== (.*)\n", server.sh(f"exec 2>&1\n{script}", "alice"), flags=re.M)
    said = dict(zip(parts[::2], parts[1::2]))
    print(*parts, sep="\n")

    assert re.fullmatch(r"testbed\njob \d+ may use 1 CPU\n", said["Run a command"])
    assert len(re.findall(r"^levels/\d\.out:\d+$", said["Submit a batch script"], re.M)) == 4
    assert said["See what it used"].count("COMPLETED") == 4
    assert "Next time:" in said["See what it used"].splitlines()[-1]
    assert server.run(["sbatch", "--time=2-0", "--wrap", "true"], "alice").returncode == 1
    assert "bob" in said["Add a second user"] and "secret" not in said["Add a second user"]
    assert server.sh("sacct -X -n -P -u bob --name secret -o Timelimit") == "1-00:00:00\n"
    assert "\nCUDA_VISIBLE_DEVICES=0\n" in said["Give that user a GPU"]


def test_beside_a_real_slurm_it_upgrades_and_leaves_slurms_commands(server):
    server.type("sudo apt-get install -qq --no-install-recommends slurm-client")
    job = server.sh("corral run -d -O -o none sleep 600", "alice").strip()
    assert "has a real Slurm" in server.type(README["Install"])
    assert server.sh("dpkg-query --search /usr/bin/sbatch") == "slurm-client: /usr/bin/sbatch\n"
    assert "running" in server.sh(f"corral status {job}", "alice")
