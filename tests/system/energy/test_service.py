"""The energy service by itself."""

import json
import time
from pathlib import Path
from xml.etree import ElementTree

from pytest import approx

from harness import journal
from harness.users import root, run
from system.energy.simulated import (BOOKS, CONFIG, MANAGER, UNIT, await_report, await_rounds,
                                     await_source, meters, report, seconds, steady)

FAULT = "MESSAGE_ID=9d3c51e07a6b4f82b1e4c8a35f0d7e69"


def this_run():
    return "_SYSTEMD_INVOCATION_ID=" + root("systemctl", "show", "-P", "InvocationID", UNIT)


def bus_property(name, target=MANAGER):
    return json.loads(run("busctl", "--json=short", "get-property", *target, name).stdout)["data"]


def test_zones_are_added_once_and_shown_in_whole_units(node):
    node.rapl("intel-rapl:0", "package-0", steady(60.25))
    node.rapl("intel-rapl:0:0", "core", steady(40))
    node.rapl("intel-rapl:0:1", "dram", steady(10))
    node.rapl("intel-rapl:1", "psys", steady(100))
    node.rapl("intel-rapl-mmio:0", "package-0", steady(60))
    latest = await_report(lambda latest: latest["power_watts"] == 70)

    assert {name: meter["in_total"] for name, meter in meters(latest).items()} == {
        "rapl_package_0": True, "rapl_package_0_dram": True,
        "rapl_package_0_core": False, "rapl_psys": False}
    for figures in (latest, *latest["meters"]):
        assert figures["power_watts"].is_integer() and figures["energy_joules"].is_integer()
    assert "from rapl, read every 1s" in run("corral", "energy").stdout
    assert bus_property("Source") == "rapl"
    psys = (MANAGER[0], f"{MANAGER[1]}/meter/rapl_psys", "org.corral.Energy1.Meter")
    assert (bus_property("Health", psys), bus_property("Scope", psys)) == ("ok", "detail")
    assert bus_property("EnergyJoules", psys) >= meters(latest)["rapl_psys"]["energy_joules"] > 0

    declared = ElementTree.parse("/usr/share/dbus-1/interfaces/org.corral.Energy1.xml")
    for service, path, interface in (MANAGER, psys):
        served = ElementTree.fromstring(
            run("busctl", "introspect", "--xml-interface", service, path).stdout)
        members = [{(member.tag, member.get("name"), member.get("type"))
                    for member in tree.find(f"interface[@name='{interface}']")}
                   for tree in (declared, served)]
        assert members[0] == members[1]


def test_users_can_neither_cause_a_reading_nor_see_a_finer_one(node):
    began = time.monotonic()
    zone = node.rapl("intel-rapl:0", "package-0", steady(100))
    for _ in range(30):
        report()
        root("systemctl", "reload", UNIT)
    assert 1 <= zone.reads <= time.monotonic() - began + 1
    assert "denied" in run("busctl", "call", *MANAGER, "Reload", status=1).stderr
    assert "denied" in run("cat", BOOKS / "statement", status=1).stderr


def test_a_hung_meter_is_replaced_by_the_next_and_its_joules_come_back(node):
    cray = node.cray(steady(500))
    node.rapl("intel-rapl:0", "package-0", steady(200))
    before = await_report(lambda latest: latest["source"] == "cray" and cray.is_fresh_in(latest))
    cray.answering.clear()
    during = await_report(lambda latest: latest["source"] == "rapl"
                          and meters(latest)["cray"]["errors"] >= 2)
    assert meters(during)["cray"]["last_error"] == "it does not answer"
    assert meters(during)["rapl_package_0"]["errors"] == during["gap_usec"] == 0

    cray.answering.set()
    await_source("cray")
    after = await_report(cray.is_fresh_in)
    assert after["energy_joules"] - before["energy_joules"] == approx(
        500 * (seconds(after) - seconds(before)), rel=0.01)
    assert [entry["MESSAGE"] for entry in journal.entries(FAULT, this_run())] == [
        "meter cray: it does not answer"]

    cray.answering.clear()
    await_rounds(1)
    root("systemctl", "stop", UNIT)
    assert root("systemctl", "show", "-P", "Result", UNIT) == "success"


def test_time_without_a_reading_is_a_gap_and_power_is_null(node):
    meter = node.acpi(250)
    first = await_source("acpi")
    meter.value = lambda now: 0
    failed = await_source(None)
    assert failed["power_watts"] is None and "0 W" in meters(failed)["acpi0"]["last_error"]

    meter.value = lambda now: 250 * 10**6
    last = await_source("acpi")
    measured = seconds(last) - seconds(first) - last["gap_usec"] / 1e6
    assert last["gap_usec"] > 1e6
    assert last["energy_joules"] - first["energy_joules"] == approx(250 * measured, abs=2)


def test_nvidia_gpus_are_read_through_a_library_loaded_at_run_time(node):
    node.nvidia()
    node.rapl("intel-rapl:0", "package-0", steady(200))
    latest = await_report(lambda latest: latest["power_watts"] == 600)
    assert latest["source"] == "rapl+gpu"
    shown = ("pci_address", "gpu_busy_percent", "gpu_memory_bytes", "health")
    assert [meters(latest)["nvidia0"][key] for key in shown] == ["0000:3b:00.0", 75, 3 << 30, "ok"]
    assert meters(latest)["nvidia2"]["last_error"].endswith("GPU is lost")
    Path("/run/gpu-found").touch()
    root("systemctl", "reload", UNIT)  # Or it would search again only within a minute.
    await_report(lambda latest: meters(latest)["nvidia2"]["health"] == "ok")


def test_a_driver_that_loads_late_is_found_and_a_reload_can_drop_it(node):
    assert report()["meters"] == []
    node.cray(steady(500))
    await_source("cray")
    node.configure("Sources=auto -cray")
    root("systemctl", "reload", UNIT)
    await_report(lambda latest: not latest["meters"])
    assert "meter" not in run("busctl", "tree", MANAGER[0]).stdout


def test_a_mistake_in_the_configuration_is_named_and_changes_nothing(node):
    report()
    node.configure("IntervalSec=1ms")
    mistake = f'{CONFIG}:4: IntervalSec=: "1ms" is not between 1s and 30s'
    assert mistake in run("busctl", "call", *MANAGER, "Reload", user="root", status=1).stderr
    root("systemctl", "reload", UNIT, status=1)
    assert await_rounds(0)["interval_usec"] == 10**6

    root("systemctl", "restart", UNIT, status=1)
    journal.await_entry(f"MESSAGE=corral-energyd: {mistake}")


def test_the_sandbox_is_rated_under_three():
    root("systemd-analyze", "security", "--threshold=29", "corral-gpus.service")
    root("systemd-analyze", "security", "--threshold=29", UNIT)


def test_a_damaged_statement_is_named_and_replaced(node):
    node.cray(steady(500))
    report()
    root("systemctl", "stop", UNIT)
    (BOOKS / "statement").write_bytes((BOOKS / "statement").read_bytes()[:-1])
    await_source("cray")
    (entry,) = journal.entries(FAULT, this_run())
    assert "statement is damaged" in entry["MESSAGE"]
