"""The reset button, pressed while a job runs."""

import json

from testbed.vm import VirtualMachine


def test_a_reset_loses_no_finished_record_and_marks_the_running_job_lost(build):
    with VirtualMachine(build, ["-smp", "2,maxcpus=8,sockets=2,cores=2,threads=2"]) as machine:
        # The last command is answered only once the disk has all that came before it.
        finished, running = machine.sh("""
            corral run -J finished printenv CORRAL_JOB_ID
            corral run -J running -d -o none sleep 600""", user="alice").split()
        machine.sh("corral node drain repairs")
        machine.hard_reset()
        records = json.loads(machine.sh("corral acct --json -S 2020-01-01"))
        assert [(each["name"], each["state"]) for each in records] \
            == [("finished", "completed")] * 2 + [("running", "lost")] * 2
        assert records[3]["id"] == running and "node went down" in records[3]["reason"]
        assert json.loads(machine.sh("corral node --json"))["drain_reason"] == "repairs"
        later = machine.sh("corral node undrain; corral run printenv CORRAL_JOB_ID")
        assert int(later) > int(running.partition(".")[0]) > int(finished)
