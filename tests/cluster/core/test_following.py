"""corral logs -f across a restart of the bus, which would end the run of the system tests."""

import subprocess

from testbed.container import Container

SESSION = """
cd /tmp; mkfifo go
first=$(corral run -d --exclusive sh -c 'echo before; cat go')
second=$(corral submit --wrap 'echo waited')
exec 3< <(corral logs -f "$first"; echo "status $?")
exec 4< <(corral logs -f "$second"; echo "status $?")
read -r line <&3; echo "$line"
systemctl restart dbus
echo after >go
cat <&3; cat <&4
"""


def test_the_log_of_a_running_job_and_of_a_waiting_one_are_followed_to_the_end(build):
    with Container(build) as node:
        result = subprocess.run(node.enter(["bash", "-ec", SESSION]), stdin=subprocess.DEVNULL,
                                capture_output=True, text=True, timeout=120)
    assert result.stdout.splitlines() == ["before", "after", "status 0", "waited", "status 0"], \
        result.stderr
