"""Real freeipmi and the kernel's /dev/ipmi0, against a simulated BMC. The tests share one boot."""

import json
import random
import threading
import time

import pytest
from pytest import approx

from testbed.bmc import DCMI, DEVICE_ID, METER_COMMANDS, SENSOR, XCC, SimulatedBmc
from testbed.vm import VirtualMachine

# A second meter, which is no part of the BMC: 100 W, through ACPI.
SETUP = """
systemctl stop corral-energyd
modprobe -a ipmi_si ipmi_devintf
mkdir -p /etc/corral /run/simulated-sys/class/hwmon/hwmon0
cd /run/simulated-sys/class/hwmon/hwmon0
echo power_meter >name
echo 100000000 >power1_average
printf '[Energy]\\nIntervalSec=1\\nSysfsRoot=/run/simulated-sys\\n' >/etc/corral/corral.conf
systemctl start corral-energyd
"""
# Emulated CPUs that outnumber the host's spend their time waiting for each other.
TWO_CPUS = ["-smp", "2,maxcpus=8,sockets=2,cores=2,threads=2"]
# Other descriptors come and go while they are listed, which ls takes for an error.
DESCRIPTORS = ("(ls -l /proc/$(systemctl show -P MainPID corral-energyd)/fd || true) "
               "| grep -c /dev/ipmi0")


@pytest.fixture(scope="module")
def bmc(tmp_path_factory):
    with SimulatedBmc(tmp_path_factory.mktemp("bmc") / "socket") as simulated:
        yield simulated


@pytest.fixture(scope="module")
def vm(build, bmc):
    with VirtualMachine(build, [*bmc.qemu_options, *TWO_CPUS]) as machine:
        machine.sh(SETUP)
        yield machine


@pytest.fixture(autouse=True)
def mended(bmc):
    yield
    bmc.fault = None


def await_report(vm, *patterns):
    """The first report that matches every pattern, with its meters by name."""
    wanted = "".join(f"(?=.*{pattern})" for pattern in patterns)
    # The watcher may have met the closed pipe before it is killed.
    report = json.loads(vm.sh(f"grep -m1 -P '^{wanted}' <(corral energy --watch --json); "
                              "kill $! || true"))
    return {**report, "meters": {meter["name"]: meter for meter in report["meters"]}}


def meter_is(name, health):
    return f'"name":"{name}"[^}}]*"health":"{health}"'


def total_from(source):
    return f'"interval_usec":\\d+,"source":"{source}"'


def await_health(vm):
    healthy = [meter_is(name, "ok") for name in ("xcc", "dcmi", "sdr")]
    return await_report(vm, total_from("xcc"), *healthy)


def log(vm):
    return vm.sh("journalctl --sync; journalctl -u corral-energyd -o cat").splitlines()


def mean_watts(first, last):
    return ((last["energy_joules"] - first["energy_joules"]) * 1e6
            / (last["monotonic_usec"] - first["monotonic_usec"]))


def uncounted_joules(vm, bmc):
    """XCC's counter less the service's. The reply is held still, so that timing plays no part."""
    held = {}
    bmc.fault = lambda command, reply: held.setdefault(command, reply)
    bmc.await_requests(XCC, 3)
    counted = await_report(vm)["meters"]["xcc"]["energy_joules"]
    bmc.fault = None
    return int.from_bytes(held[XCC][3:7], "little") - counted


def test_freeipmi_reads_xcc_dcmi_and_an_sdr_sensor(vm, bmc):
    meters = await_health(vm)["meters"]
    assert meters["dcmi"]["power_watts"] == meters["sdr"]["power_watts"] == bmc.watts
    assert meters["xcc"]["energy_joules"] > 0
    assert [name for name, meter in meters.items() if meter["in_total"]] == ["xcc"]


def test_a_refusal_is_named_and_logged_once(vm, bmc):
    bmc.fault = lambda command, reply: b"\xD5" if command == XCC else reply
    bmc.await_requests(XCC, 4)
    report = await_report(vm, total_from("dcmi"))
    refusal = "the BMC answered 32 D5: not supported in the present state"
    assert report["meters"]["xcc"]["last_error"] == refusal
    assert report["meters"]["xcc"]["errors"] >= 3
    assert [line for line in log(vm) if "D5" in line] == [f"meter xcc: {refusal}"]


def test_reads_reloads_and_errors_leave_one_descriptor_and_add_no_request(vm, bmc):
    before, uncounted = await_health(vm), uncounted_joules(vm, bmc)
    process = vm.sh("systemctl show -P MainPID corral-energyd")
    chance = random.Random(5)
    bmc.fault = lambda command, reply: chance.choice([
        bytes([chance.randrange(0xC0, 0x100)]), reply[:chance.randrange(1, len(reply))],
        b"\0" + b"\xFF" * (len(reply) - 1), b"\0" + chance.randbytes(60)])
    began, known = time.monotonic(), len(bmc.requests)
    assert vm.sh("python3 /opt/corral/tests/cluster/energy/load.py 10000 1000",
                 timeout=900) == "11000 answered, 0 failed\n"
    seen = [request.command for request in bmc.requests[known:]]
    intervals = time.monotonic() - began

    assert set(seen) == set(METER_COMMANDS)
    assert max(map(seen.count, METER_COMMANDS)) <= intervals + 2
    assert vm.sh(DESCRIPTORS) == "1\n"
    assert vm.sh("systemctl show -P MainPID corral-energyd") == process
    bmc.fault = None
    after = await_health(vm)
    assert after["meters"]["dcmi"]["errors"] > before["meters"]["dcmi"]["errors"]
    assert uncounted_joules(vm, bmc) == approx(uncounted, abs=1)


def test_a_bmc_that_hangs_and_then_answers_late_holds_up_nothing(vm, bmc):
    released = threading.Event()
    bmc.fault = lambda command, reply: released.wait() and reply
    try:
        report = await_report(vm, total_from("acpi"), meter_is("xcc", "failing"), "C3: timed out")
        assert report["power_watts"] == 100
        record = json.loads(vm.sh("corral run --record /run/record true; cat /run/record"))
        assert (record["state"], record["energy_source"]) == ("completed", "acpi")
    finally:
        released.set()
    assert await_health(vm)["meters"]["dcmi"]["power_watts"] == bmc.watts
    assert vm.sh(DESCRIPTORS) == "1\n"


def test_a_reset_of_the_bmc_and_its_clock_is_a_gap_and_no_spike(vm, bmc):
    before = await_health(vm)
    bmc.reset()
    bmc.await_requests(XCC, 3)
    after = await_health(vm)
    assert after["meters"]["xcc"]["gap_usec"] > before["meters"]["xcc"]["gap_usec"]
    assert 0 < mean_watts(before, after) < 2 * bmc.watts
    assert vm.sh(DESCRIPTORS) == "1\n"


def test_a_restart_and_a_clock_step_lose_no_joules(vm, bmc):
    before, uncounted = await_health(vm), uncounted_joules(vm, bmc)
    vm.sh("systemctl kill --signal=KILL corral-energyd; date --set='1 day ago'")
    bmc.await_requests(SENSOR, 3)
    after = await_health(vm)
    assert after["meters"]["xcc"]["gap_usec"] == before["meters"]["xcc"]["gap_usec"]
    assert uncounted_joules(vm, bmc) == approx(uncounted, abs=1)


def test_the_long_xcc_reply_and_dcmi_without_measurement(vm, bmc):
    bmc.long_xcc_reply, bmc.watts = True, 320
    bmc.fault = lambda command, reply: reply[:2] + bytes(17) if command == DCMI else reply
    meters = await_report(vm, '"name":"dcmi"[^}]*"power_watts":null')["meters"]
    assert meters["xcc"]["power_watts"] == 320
    assert meters["dcmi"]["last_error"] == "the BMC's power measurement is switched off"


def test_lenovos_command_goes_to_no_other_makers_bmc(vm, bmc):
    vm.sh("systemctl stop corral-energyd")
    bmc.manufacturer, asked, identified = 674, bmc.count(XCC), bmc.count(DEVICE_ID)
    await_report(vm, "the BMC is not Lenovo", meter_is("dcmi", "ok"))
    assert (bmc.count(XCC), bmc.count(DEVICE_ID)) == (asked, identified + 1)
