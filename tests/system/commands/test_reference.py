"""The commands know each flag of the real ones, and the docs list what corral does with it."""

import gzip
import re
from pathlib import Path

import pytest

from harness.sides import COMMANDS, NAMES
from harness.users import run

PAGE = Path("/usr/share/doc/corral/docs/from-slurm.md")
FLAG = r"--[a-zA-Z][\w-]*"
TREATMENTS = ["Without effect on one node", "Without effect, as the job's stderr then says",
              "Refused"]


def listed_by_help(name, treatment):
    lists = re.search(rf"^{treatment}:\n(.*?)\n\n", run(COMMANDS / name, "--help").stdout,
                      re.M | re.S)
    return set(re.findall(FLAG, lists[1])) if lists else set()


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_the_docs_list_each_flag_that_is_not_acted_on(treatment):
    section = re.search(rf"^### {treatment}\n(.*?)^#", PAGE.read_text(), re.M | re.S)[1]
    documented = {name: set() for name in NAMES}
    for names, flags in re.findall(r"^\| (`.*?) \| (.*) \|$", section, re.M):
        for name in re.findall(r"\w+", names):
            documented[name] |= set(re.findall(FLAG, flags))
    assert documented == {name: listed_by_help(name, treatment) for name in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_it_has_help_and_an_entry_in_the_manual(name):
    help = run(COMMANDS / name, "--help").stdout
    assert help.startswith(f"Usage: {name} ") and max(map(len, help.splitlines())) <= 80
    assert re.search(rf"^   {name}\n +\S", run("man", "corral-slurm-commands").stdout, re.M)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"seff"}))
def test_it_knows_each_flag_in_slurms_own_manual(name):
    source = gzip.decompress(Path(f"/usr/share/man/man1/{name}.1.gz").read_bytes()).decode()
    options = re.search(r'^\.SH "?OPTIONS.*?^\.SH', source, re.M | re.S)[0]
    heads = re.findall(r"^\.TP\n(\\fB\\-.*)", options, re.M)
    flags = {flag for head in heads for flag in re.findall(FLAG, re.sub(r"\\f.|\\", " ", head)
                                                           .replace(" -", "-"))}
    assert len(flags) >= 5
    # The unknown flag stops it before it does anything.
    assert [flag for flag in sorted(flags) if f"unrecognized option '{flag}'" in run(
        COMMANDS / name, flag, "--frobnicate", "--frobnicate", status=None).stderr] == []
    assert "unrecognized option '--frobnicate'" in run(COMMANDS / name, "--frobnicate",
                                                       status=None).stderr
