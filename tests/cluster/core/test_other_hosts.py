"""Jobs on the systemd and polkit of older distributions, and on the bus of RHEL and Fedora."""

import pytest

from testbed import rootfs
from testbed.container import Container

RESTART_POLKIT = "systemctl reset-failed polkit; systemctl restart polkit"
LOCAL_AUTHORITY = "/etc/polkit-1/localauthority/50-local.d"


@pytest.fixture(scope="module")
def machines(build):
    with Container(build, host="old-systemd") as old, Container(build, host="dbus-broker") as new:
        yield {"old-systemd": old, "dbus-broker": new}


@pytest.fixture
def old(machines):
    machine = machines["old-systemd"]
    yield machine
    machine.sh(f"rm -f {LOCAL_AUTHORITY}/*; {RESTART_POLKIT}")


def refusal(machine, *command, user):
    result = machine.run(["runuser", "-u", user, "--", "env", "--chdir=/", "corral", *command])
    assert result.returncode == 125, result
    return result.stderr


def test_they_are_the_hosts_that_they_stand_for(machines):
    assert machines["old-systemd"].sh("systemctl --version").startswith("systemd 247 ")
    assert machines["old-systemd"].sh("pkaction --version") == "pkaction version 0.105\n"
    assert machines["dbus-broker"].sh("systemctl show -P Id dbus") == "dbus-broker.service\n"


@pytest.mark.parametrize("host", rootfs.HOSTS)
def test_an_ordinary_user_runs_jobs_and_a_system_account_does_not(machines, host):
    machine = machines[host]
    assert machine.sh("""corral run id -un
        job=$(corral submit --wait -o out --wrap 'corral run echo step')
        cat out; corral acct -X -n -P -o State $job""", "alice") == "alice\nstep\ncompleted\n"
    assert "you may not run" in refusal(machine, "run", "true", user="service1")
    machine.sh("corral doctor")
    assert machine.sh("systemctl --failed --no-legend") == ""


def test_old_polkit_keeps_a_node_of_slurms_closed(old):
    old.sh("systemd-run --unit=slurmd sleep 600")
    try:
        assert "except through Slurm" in refusal(old, "run", "true", user="alice")
    finally:
        old.sh("systemctl stop slurmd")


@pytest.mark.parametrize("action, result", [
    ("run", "no"), ("run-as-ordinary-user", "no"), ("run-as-ordinary-user", "auth_admin_keep")])
def test_an_administrator_of_old_polkit_can_shut_a_user_out(old, action, result):
    old.sh(f"""printf '%s\\n' [bob] Identity=unix-user:bob Action=org.corral.{action} \\
        Result{{Any,Active,Inactive}}={result} >{LOCAL_AUTHORITY}/bob.pkla
        {RESTART_POLKIT}""")
    assert "you may not run" in refusal(old, "run", "true", user="bob")
    old.sh("corral run true", "alice")


def test_the_example_for_old_polkit_makes_operators(old):
    job = old.sh("corral submit --hold -o none --wrap true", "alice").strip()
    assert "you may not" in refusal(old, "cancel", job, user="operator1")
    old.sh(f"cp /usr/share/doc/corral/examples/*.pkla {LOCAL_AUTHORITY}; {RESTART_POLKIT}")
    old.sh(f"corral cancel {job}", "operator1")


def test_doctor_names_the_rules_that_old_polkit_passes_over(old):
    said = old.sh("""install -D -t /etc/polkit-1/rules.d /usr/share/doc/corral/examples/*students*
        corral doctor; rm -r /etc/polkit-1/rules.d""")
    assert "too old to read /etc/polkit-1/rules.d/10-corral-students.rules" \
        in " ".join(said.split())


def test_new_polkit_without_the_shipped_rule_lets_nobody_in(machines):
    machine = machines["dbus-broker"]
    machine.sh(f"mv /usr/share/polkit-1/rules.d/50-corral.rules /root; {RESTART_POLKIT}")
    try:
        assert "you may not run" in refusal(machine, "run", "true", user="alice")
    finally:
        machine.sh(f"mv /root/50-corral.rules /usr/share/polkit-1/rules.d; {RESTART_POLKIT}")
