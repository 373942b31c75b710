"""The manual names all that the programs offer, and nothing else."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.users import root, run
from system.manual.pages import commands, flags_of, help_of, page, sections

FLAG = r"(?<![\w-])--?[a-zA-Z][\w-]*"
NODE = ["org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager"]


def documented_flags(section):
    """Those in a synopsis or at the head of an entry, not those mentioned in passing."""
    heads = re.findall(r"^ {7}((?:-|corral .*\{).*)", section, re.M)
    # A short head has its text on the same line.
    return {flag for head in heads for flag in re.findall(FLAG, re.split(r"  ", head)[0])}


def test_each_command_has_a_section_with_exactly_its_flags():
    manual = sections("corral.1")
    assert sorted(f"corral {name}" for name in commands()) == \
        sorted(title for title in manual if title.startswith("corral "))
    assert documented_flags(manual["OPTIONS"]) == flags_of()
    documented = {name: documented_flags(manual[f"corral {name}"]) for name in commands()}
    for name, flags in documented.items():
        # "It takes the flags of corral run, except --jobid and --bcast."
        for other, but in re.findall(r"the flags of corral (\w+), except ([^.]*)\.",
                                     manual[f"corral {name}"]):
            flags |= documented[other] - set(re.findall(FLAG, but))
    assert documented == {name: flags_of(name) - flags_of() for name in commands()}


def test_each_command_has_examples_in_its_help():
    assert [name for name in commands() if "\nExamples:\n" not in help_of(name)] == []


def test_the_version_is_the_daemons():
    version = root("busctl", "get-property", *NODE, "Version").split('"')[1]
    assert run("corral", "--version").stdout == f"corral {version}\n"


@pytest.mark.parametrize("section, daemon, unit", [
    ("Node", "Node1", "corrald"), ("Slurm", "Node1", "corrald"),
    ("Energy", "Energy1", "corral-energyd")])
def test_the_settings_are_those_that_the_daemon_knows(section, daemon, unit):
    root("systemctl", "start", unit)
    service = f"org.corral.{daemon}"
    mistake = Path("/etc/corral/corral.conf.d/manual.conf")
    mistake.parent.mkdir(parents=True, exist_ok=True)
    mistake.write_text(f"[{section}]\nUnknown=1\n")
    try:
        refusal = run("busctl", "call", service, f"/org/corral/{daemon}", f"{service}.Manager",
                      "Reload", user="root", status=1).stderr
    finally:
        mistake.unlink()
    heads = re.findall(r"^ {7}\S.*", sections("corral.conf.5")[f"[{section.upper()}]"], re.M)
    assert sorted(re.findall(r"(\w+)=", "\n".join(heads))) == \
        re.search(r"\(it has (.*)\)", refusal)[1].split(", ")


def test_the_polkit_actions_are_those_installed():
    assert set(re.findall(r"org\.corral\.[a-z-]+", sections("corrald.8")["PERMISSIONS"])) == \
        {name for name in root("pkaction").split() if name.startswith("org.corral.")}


def members(interface):
    """An interface's members, written as the manual writes them."""
    def arguments(member, direction):
        return ", ".join(f"{arg.get('type')} {arg.get('name')}" for arg in member.iter("arg")
                         if arg.get("direction", "out") == direction)

    for member in interface:
        name, results = member.get("name"), arguments(member, "out")
        if member.tag == "method":
            yield f"method {name}({arguments(member, 'in')})" + (results and f" -> ({results})")
        elif member.tag == "signal":
            yield f"signal {name}({results})"
        elif member.tag == "property":
            yield f"property {member.get('type')} {name}"


def live_interfaces(service):
    found = {}
    for path in root("busctl", "tree", "--list", service).split():
        xml = root("busctl", "introspect", "--xml-interface", service, path)
        node = ElementTree.fromstring(xml)
        found.update({interface.get("name"): sorted(members(interface))
                      for interface in node.iter("interface")
                      if interface.get("name").startswith("org.corral.")})
    return found


def documented_interfaces(name):
    return {title: sorted(re.findall(r"^ +((?:method|signal|property) .*)", text, re.M))
            for title, text in sections(name).items() if re.fullmatch(r"org\.corral[\w.]+", title)}


def test_the_nodes_bus_manual_matches_introspection():
    step = run("corral", "run", "-d", "-O", "-o", "none", "sleep", "infinity").stdout.strip()
    try:
        run("corral", "bcast", "-f", "/etc/hostname", "/tmp/manual-transfer")
        assert live_interfaces("org.corral.Node1") == documented_interfaces("org.corral.Node1.5")
    finally:
        run("corral", "cancel", step)
        run("corral", "wait", step, status=None)


def test_the_energy_bus_manual_matches_introspection():
    zone = Path("/run/manual-sysfs/class/powercap/intel-rapl:0")
    zone.mkdir(parents=True, exist_ok=True)
    for name, text in {"name": "package-0", "energy_uj": 1, "max_energy_range_uj": 10**12}.items():
        (zone / name).write_text(f"{text}\n")
    setting = Path("/etc/corral/corral.conf.d/manual.conf")
    setting.parent.mkdir(parents=True, exist_ok=True)
    setting.write_text("[Energy]\nSysfsRoot=/run/manual-sysfs\n")
    try:
        root("systemctl", "restart", "corral-energyd")
        assert json.loads(root("corral", "energy", "--json"))["meters"]
        assert live_interfaces("org.corral.Energy1") == \
            documented_interfaces("org.corral.Energy1.5")
    finally:
        setting.unlink()
        root("systemctl", "stop", "corral-energyd")
        root("rm", "-rf", "/run/corral-energy", "/run/manual-sysfs")
        root("systemctl", "start", "corral-energyd")


@pytest.mark.parametrize("section, call", [
    ("LAUNCH OPTIONS", ["Run", "asa{sv}", 0]), ("BATCH OPTIONS", ["Submit", "a{sv}"]),
    ("HISTORY OPTIONS", ["QueryHistory", "a{sv}"])])
def test_each_documented_bus_option_is_known_and_has_that_type(section, call):
    samples = {"job_id": "1", "parent_step": "1.0"}
    options = re.findall(r"(\w+) \((a?[bistuqx])\)", sections("org.corral.Node1.5")[section])
    words = [word for key, kind in options
             for word in (key, kind, samples.get(key, "" if kind == "s" else 0))]
    # The options are read in order, so the first that is refused must be the one added here.
    refusal = run("busctl", "call", *NODE, *call, len(options) + 1, *words, "bogus", "b", 0,
                  status=1)
    assert len(options) >= 5 and 'unknown option "bogus"' in refusal.stderr


def test_each_page_that_a_unit_names_exists():
    units = root("sh", "-c", "grep -rh ^Documentation= /usr/lib/systemd/*/corral*")
    named = set(re.findall(r"man:(\S+)\((\d)\)", units))
    assert len(named) >= 2
    for name, number in named:
        assert f"{name} - " in page(f"{name}.{number}")
