"""The reset button, pressed while jobs run, wait and are being submitted."""

import json

import pytest

from testbed.vm import VirtualMachine


@pytest.fixture(scope="module")
def machine(build):
    with VirtualMachine(build, ["-smp", "2,maxcpus=8,sockets=2,cores=2,threads=2"]) as booted:
        yield booted


def test_a_reset_loses_no_finished_record_and_marks_the_running_job_lost(machine):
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


# Each run leaves a line that is on the disk before the job does anything else.
NOTE = 'echo $SLURM_JOB_ID ${SLURM_RESTART_COUNT-0} >>runs; sync runs'
QUEUE = f"""
    submit() {{ corral submit -o none "$@"; }}
    mkfifo running; : >runs; sync
    first='{NOTE}; [ "$SLURM_RESTART_COUNT" ] || {{ echo >running; sleep 600; }}'
    submit -O --wrap "$first"; read -r _ <running
    submit -O --requeue --wrap "$first"; read -r _ <running
    submit --hold --wrap '{NOTE}'
    submit --array 1-8 --wrap '{NOTE}'
    for _ in 1 2 3 4 5 6; do submit --wrap '{NOTE}'; done"""


def test_a_reset_loses_no_acknowledged_job_and_runs_none_twice_unless_it_allowed_that(machine):
    once, again, held, array, *plain = machine.sh(QUEUE, user="alice", timeout=600).split()
    machine.hard_reset()  # Amid the starts and ends of the array and the jobs after it.
    machine.sh(f"corral release {held}; corral wait --me || true", user="alice", timeout=900)

    records = json.loads(machine.sh("corral acct -X --json -S 2020-01-01 --name wrap"))
    states = {}
    for each in records:
        states.setdefault(each["id"], []).append(each["state"])
    assert (states[once], states[again], states[held]) \
        == (["lost"], ["lost", "completed"], ["completed"])
    elements = {each["array_index"]: each["id"] for each in records
                if each["array_job_id"] == array}
    assert sorted(elements) == list(range(1, 9)) and len(records) == 4 + 1 + 8 + len(plain)
    others = [states[job] for job in (*elements.values(), *plain)]
    assert all(each in (["completed"], ["lost"]) for each in others)

    ran = machine.sh("cat runs", user="alice").splitlines()
    assert len(ran) == len(set(ran))
    assert {f"{each['id']} {each['restarts']}" for each in records
            if each["state"] == "completed" and not each["array"]} <= set(ran) \
        <= {f"{each['id']} {each['restarts']}" for each in records}


SQUEEZE = """
    mkfifo up
    corral submit -o none --qos scavenger --requeue --exclusive \\
        --wrap '[ "$SLURM_RESTART_COUNT" ] || { echo >up; sleep 600; }'
    read -r _ <up
    corral submit -o none --wrap 'echo >up; sleep 600' >/dev/null; read -r _ <up"""


def test_a_reset_keeps_reservations_and_leaves_no_job_frozen(machine):
    scavenger = machine.sh(SQUEEZE, user="alice", timeout=600).strip()
    machine.sh("corral reserve later --users bob --begin now+1day --time 1h --cpus 1 --force")
    machine.hard_reset()
    machine.sh(f"corral wait {scavenger}", timeout=600)
    assert [each["name"] for each in json.loads(machine.sh("corral reserve --json"))] == ["later"]
