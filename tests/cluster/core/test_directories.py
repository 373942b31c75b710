"""Users from a real LDAP or NIS server, which may be down, or come up after the node."""

import json
import subprocess

from testbed.container import Container
from testbed.directories import start_ldap, start_nis

# Each job notes it if another of its user's runs beside it, or if the boot has not finished.
JOB = ("mkdir lock || touch overlap; [ -e /run/mounted ] || touch early; id -G >>groups; "
       "sleep 0.1; rmdir lock")
USERS = ("carol", "dave")
CAPS = r"""
    mkdir -p /etc/corral; printf '[Group students]\nMaxCPUsPerUser=1\n' >/etc/corral/corral.conf
    corral node reload; touch /run/mounted"""
# As a mount or a driver that is up only late in the boot, and a unit that runs a job itself.
SLOW_UNIT = """
[Unit]
Wants=corrald.service
After=corrald.service
Before=multi-user.target
[Service]
Type=oneshot
ExecStart=corral run true
ExecStart=sh -c 'corral list --json >/run/during-boot; touch /run/mounted'
[Install]
WantedBy=multi-user.target
"""


class Rebooted(Container):
    """A fresh boot with the files of another container."""

    def __init__(self, build, before):
        super().__init__(build)
        self.before = before

    def _lay_out(self, upper):
        lower = super()._lay_out(upper)
        subprocess.run(["cp", "-a", "--parents", "etc", "home", "var/lib/corral", "var/lib/ldap",
                        upper], cwd=self.before.root, check=True)
        return lower


def fill_queue(machine):
    machine.sh(CAPS + "; corral run true; corral node drain filling")
    for user in USERS:
        machine.sh(f"corral submit -o none -a 1-5 --wrap '{JOB}'; for _ in 1 2 3 4 5; do "
                   f"corral submit -o none --wrap '{JOB}'; done", user=user)


def await_reasons(machine, words):
    machine.sh(f"""until ! corral list | tail -n +2 | grep -qv '{words}'; do sleep 0.2; done""")
    assert len(json.loads(machine.sh("corral list --json"))) >= 2
    assert [fault["subject"] for fault in json.loads(machine.sh("corral node --json"))["faults"]] \
        == ["the user directory"]


def check_all_ran_within_their_caps(machine):
    machine.sh("corral wait -u 3001; corral wait -u 3002")
    runs = [each for each in json.loads(machine.sh("corral acct -aX --json"))
            if each["uid"] != 0 and not each["array"]]
    assert [(each["state"], each["restarts"]) for each in runs] == [("completed", 0)] * 20
    for user in USERS:
        assert machine.sh(f"ls /home/{user}; uniq -c /home/{user}/groups").split() \
            == ["groups", "10", "100", "3100"]
    assert json.loads(machine.sh("corral node --json"))["faults"] == []


def test_ldap_stops_and_starts_under_a_full_queue(build):
    with Container(build) as machine:
        start_ldap(machine)
        fill_queue(machine)
        machine.sh("corral node undrain; systemctl stop slapd")
        await_reasons(machine, "user directory")
        machine.sh("corral submit --wait -o none --wrap true; systemctl start slapd")
        check_all_ran_within_their_caps(machine)


def test_the_node_boots_before_ldap_and_starts_nothing_until_both_are_up(build):
    with Container(build) as first:
        start_ldap(first)
        fill_queue(first)
        (first.root / "etc/systemd/system/slow.service").write_text(SLOW_UNIT)
        first.sh("corral submit -o none --wrap 'test -e /run/mounted'; systemctl stop slapd nslcd\n"
                 "systemctl stop corrald; rm /var/lib/corral/drain*; systemctl enable slow")
        with Rebooted(build, first) as machine:
            assert {each["reason"] for each in json.loads(machine.sh("cat /run/during-boot"))} \
                == {"waiting for the node to finish booting"}
            machine.sh("corral wait --me")
            await_reasons(machine, "user directory")
            assert machine.sh("corral acct -nPX -u root -o State").split() == ["completed"] * 3
            machine.sh("systemctl start slapd nslcd")
            check_all_ran_within_their_caps(machine)


def test_a_user_from_nis_without_nscd_runs_a_batch_job(build):
    with Container(build) as machine:
        start_nis(machine)
        machine.sh("corral submit --wait -o out --wrap 'id -un'", user="erin")
        assert machine.sh("cat out; corral acct -nPX -o User", user="erin") == "erin\nerin\n"
