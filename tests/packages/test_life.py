"""Installs, upgrades and removes corral on a machine that had only systemd."""

import json
import subprocess

import pytest

from testbed.bare import BareContainer

APT = "DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq --no-install-recommends"
DEBS = "$(ls /packages/corral*.deb | grep -v dbgsym)"
# The same files under a higher version.
REPACK = f"""
mkdir -p /packages/newer
for deb in {DEBS}; do
    dpkg-deb --raw-extract $deb /tmp/tree
    version=$(dpkg-deb --field $deb Version)
    sed -i "s/$version/$version+1/" /tmp/tree/DEBIAN/control
    dpkg-deb -Znone --build /tmp/tree /packages/newer
    rm -r /tmp/tree
done"""
# Runs until the test writes to the pipe.
WAITER = "sh -c 'echo before; echo $$ >started; read -r _ <gate; echo after'"


@pytest.fixture(scope="module")
def bare(built):
    with BareContainer(built, ["needrestart", "rpm"]) as machine:
        yield machine


def alice(machine, script):
    return machine.sh(script, user="alice").strip()


def traces(machine):
    """Every file, process and unit that has corral in its name."""
    return machine.sh(r"""
        find /etc /run /usr /var /sys/fs/cgroup -iname '*corral*' ! -path '/run/host/*' \
            ! -path '/var/cache/*'
        grep -hs corral /proc/[0-9]*/comm || true
        systemctl list-units --all --no-legend --plain 'corral*'""").splitlines()


@pytest.fixture
def debs(bare):
    assert traces(bare) == []
    try:
        bare.sh(f"{APT} install {DEBS} needrestart rpm", timeout=600)
        yield bare
    finally:
        bare.sh(f"{APT} purge corral'*' || true; rm -rf /home/alice/*")


def daemons(machine):
    return machine.sh("systemctl show -P MainPID corrald corral-energyd").split()


def start_waiter(machine):
    """A detached step, once its task runs."""
    return alice(machine, f"mkfifo gate started; corral run -d -O {WAITER}; cat started >/dev/null")


def state(machine, step):
    return [record["state"] for record in json.loads(alice(machine, f"corral acct --json {step}"))]


def test_deb_works_with_no_configuration(debs):
    assert alice(debs, "corral run hostname") == "testbed"
    assert alice(debs, "corral energy --json").startswith("{")
    assert debs.sh("systemctl --failed --no-legend") == ""


def test_deb_gives_slurms_commands_until_real_slurm_comes(debs):
    alice(debs, "sbatch --wait --output=out --wrap 'srun printenv SLURM_PROCID'")
    assert alice(debs, "cat out; sacct -X -n -P -o State") == "0\nCOMPLETED"
    assert debs.sh("readlink /usr/share/man/man1/squeue.1.gz") == "corral-slurm-commands.1.gz\n"
    assert "Remv corral-slurm-commands" in debs.sh("apt-get --simulate install slurm-client")


def upgrade_under_work(machine, upgrade):
    detached = start_waiter(machine)
    alice(machine, "mkdir attached; cd attached; mkfifo gate started ../sent ../valve")
    # The valve stands in for ssh. It passes the stream's first 2 MB, and the rest when told to.
    alice(machine, r"""head -c 20M /dev/urandom >source
        printf '%s\n' '#!/bin/bash' \
            'valve() { stdbuf -o0 head -c 2M; echo >sent; read -r _ <valve; exec cat; }' \
            'exec 3< <(valve); "${@:2}" <&3; kill $!' >rsh
        chmod +x rsh""")
    scripts = [f"cd attached; corral run -O {WAITER}",
               "corral bcast -t 10min -w testbed --rsh ./rsh source copy"]
    clients = [subprocess.Popen(machine.enter(["runuser", "--login", "alice", "-c", script]),
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
               for script in scripts]
    alice(machine, "cat attached/started sent")
    jobs = [job["id"] for job in json.loads(alice(machine, "corral top --json"))]
    keepers = " ".join(f"corral-keeper-{job}" for job in jobs)
    units = f"systemctl show -P MainPID {keepers} 'corral-transfer-*'"
    running, before = machine.sh(units), daemons(machine)
    assert len(set(running.split()) - {"0"}) == 3

    machine.sh(upgrade, timeout=600)

    assert machine.sh(units) == running
    assert not {"0", *before} & set(daemons(machine))
    assert "corral" not in machine.sh("needrestart -b -r l")
    assert alice(machine, "corral run -O echo new") == "new"
    alice(machine, "echo >gate; echo >attached/gate; echo >valve")
    assert [client.communicate(timeout=60)[0] for client in clients] == ["before\nafter\n", ""]
    assert [client.returncode for client in clients] == [0, 0]
    alice(machine, f"corral wait {detached}; cmp source copy")
    assert alice(machine, f"corral logs {detached}") == "before\nafter"
    assert alice(machine, "corral acct -n -o State").split() == ["completed"] * 6


def test_deb_upgrade_disturbs_no_step_and_no_broadcast(debs):
    debs.sh(REPACK)
    upgrade_under_work(debs, f"{APT} install /packages/newer/*.deb")
    assert debs.sh("dpkg-query -W -f '${Version}' corral").endswith("+1")


def test_deb_keeps_needrestart_from_the_keepers(debs):
    start_waiter(debs)
    debs.sh(f"{APT} reinstall /packages/corral_*.deb")
    assert "corral-keeper" not in debs.sh("needrestart -b -r l")
    debs.sh("rm /etc/needrestart/conf.d/corral.conf")
    assert "corral-keeper" in debs.sh("needrestart -b -r l")


def test_deb_removal_ends_jobs_and_keeps_the_history(debs):
    alice(debs, "corral run true")
    step = start_waiter(debs)
    debs.sh(f"{APT} remove corral")
    assert debs.sh("ls /var/tmp/corral; systemctl list-units --no-legend 'corral*'") == ""
    debs.sh(f"{APT} install {DEBS}")
    assert state(debs, "1.0") + state(debs, step) == ["completed", "cancelled"]


def test_deb_purge_leaves_nothing(debs):
    debs.sh("""mkdir -p /etc/corral /var/lib/prometheus/node-exporter
        echo '[Node]' >/etc/corral/corral.conf
        systemctl enable --now corral-metrics.timer; systemctl start corral-metrics.service""")
    start_waiter(debs)
    alice(debs, "corral bcast /etc/hostname copy")
    debs.sh(f"{APT} purge corral'*'")
    assert traces(debs) == []


def test_rpm_installs_upgrades_and_keeps_the_history(bare):
    rpms = "$(ls /packages/*.rpm | grep -v -e debug -e src)"
    bare.sh(f"{APT} install {DEBS} needrestart rpm && {APT} purge corral'*'", timeout=600)
    # rpm cannot know of the libraries that dpkg installed.
    bare.sh(f"rpm --force-debian --nodeps --install {rpms}")
    upgrade_under_work(bare, f"rpm --force-debian --nodeps --upgrade --force {rpms}")
    bare.sh("rpm --force-debian --nodeps --erase $(rpm -qa 'corral*' cockpit-corral)")
    assert bare.sh("systemctl list-units --no-legend 'corral*'") == ""
    bare.sh("test -s /var/lib/corral/history.db && test ! -e /usr/bin/corral")


def test_the_debs_install_and_run_with_old_systemd_and_polkit(built):
    with BareContainer(built, host="old-systemd") as old:
        old.sh(f"{APT} install /packages/corral{{,-energyd,-slurm-commands}}_*.deb", timeout=600)
        assert old.sh("systemctl --version").startswith("systemd 247 ")
        assert alice(old, "srun id -un") == "alice"
