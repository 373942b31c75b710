"""Holds corral to the answers of real Slurm 24.11, which record.py wrote down.

Each difference that is allowed names its row in the manual's table.
"""

import itertools
import json
import re
from pathlib import Path

import pytest

from .answers import answers, prepare
from .grammar import COUNTS, calls
from .shapes import JOBS, shape_of

HERE = Path(__file__).parent
RECORDED = [json.loads(line) for line in (HERE / "calls.jsonl").open()]
SHAPES = json.loads((HERE / "shapes.json").read_text())
MANUAL = Path("/usr/share/doc/corral/docs/from-slurm.md")
REASONS = ("One node", "Protects others", "Silent fault")

MISREAD = "A value that Slurm misreads"
# By family: patterns of calls that corral refuses.
REFUSED = {
    "times": {r"[ =t]-\d+$": MISREAD},
    "dates": {r"(0[2469]|11)[./]?31|02[./]?30|today \d+\.": MISREAD},
    "counts": {r"nice=,": MISREAD},
    "lists": {r"signal[ =](\w+:)?99": MISREAD},
    "arrays": {r"%\d+:": MISREAD},
    "dependencies": {r"9999999|\{r\}_(9|$)": "A dependency on a job that never existed",
                     r"\+5|\?.*,|burstbuffer=": MISREAD},
    "files": {r"(-o|output)[ =]?\.$": "A folder or file that cannot be used"},
    "export": {r"NEW=1,2": MISREAD},
}
# And of those that it takes, and reads as they were written.
READ_WHOLE = {
    "dates": {r"= now\+": MISREAD},
    "counts": {r"0-1$": MISREAD},
    "lists": {r"mail-type=(.* )": MISREAD},
    "dependencies": {r"\+5:": MISREAD},
    "export": {r'="NONE': MISREAD},
}
# By part of a shape: the names whose values differ.
MPI = "Variables for MPI"
DIFFERENT = {
    "show job": {"(Req|Alloc)TRES": "A job's memory"},
    "variables": {
        "(I_MPI_)?HYDRA_.*|(OMPI|PRTE)_MCA_.*|PMIX?_.*|HWLOC_PLUGINS_BLACKLIST": MPI,
        "SLURM_(CONF|SRUN_COMM_PORT|STEP_LAUNCHER_PORT)": "Slurm's file and ports",
        "SLURM_OOM_KILL_STEP": "A task that runs out of memory",
        "(CUDA|ROCR|HIP)_VISIBLE_DEVICES|CONTAINERS_CONF_OVERRIDE|CORRAL_.*": "corral's variables",
    },
}
# Where the job asks for a login's variables.
OF_A_LOGIN = {"MAIL|SHLVL|_|XDG_.*": "The login environment that `--export` builds",
              "HOME|LOGNAME|PATH|SHELL|USER|SRUN_DEBUG": "A step after `--export=NONE`"}
# corral has nothing to put in these lists of the JSON.
EMPTY = re.compile(r"\.warnings|.*\.flags|.*\.tres\.consumed\..*|\.clusters\[\]\.tres")


@pytest.fixture(scope="module", autouse=True)
def prepared(side):
    prepare()


def excuse(patterns, text):
    return any(re.search(pattern, text) for pattern in patterns)


def without_burst_buffers(answer):
    """For a job that has none, there is nothing to wait for but its end."""
    if "Dependency" not in answer:
        return answer
    text = answer["Dependency"].replace("burstbuffer", "any")
    return {**answer, "Dependency": ("?" if "?" in text else ",").join(
        dict.fromkeys(re.split("[?,]", text)))}


def test_the_recorded_calls_are_those_of_the_grammar():
    assert [(family, words) for family, words, _ in RECORDED] == list(calls())
    assert len(RECORDED) >= 5000


@pytest.mark.scale
@pytest.mark.parametrize("family", COUNTS)
def test_what_slurm_takes_corral_takes_with_the_same_meaning(family):
    """What Slurm refuses, corral may take, as it does -t 2h."""
    asked = [(words, answer) for kind, words, answer in RECORDED if kind == family]
    ours = answers(family, [words for words, _ in asked])
    differing = [(" ".join(words), theirs, own)
                 for (words, theirs), own in zip(asked, ours, strict=True)
                 if theirs is not None and own != without_burst_buffers(theirs)]
    assert [(call, theirs, own) for call, theirs, own in differing if not excuse(
        (REFUSED if own is None else READ_WHOLE).get(family, {}), call)] == []
    assert len(differing) < len(asked) / 10


def differences_in_json(theirs, ours):
    """What is in a list is compared if both sides have something there."""
    def is_comparable(path):
        lists = [path[:each.start()] for each in re.finditer(r"\[\]", path)]
        return all(f"{each}[]" in theirs and (f"{each}[]" in ours or not EMPTY.fullmatch(each))
                   for each in lists)

    return {path: (theirs.get(path), ours.get(path)) for path in {*theirs, *ours}
            if theirs.get(path) != ours.get(path) and is_comparable(path)}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_sees_and_shows_what_it_does_under_slurm(job):
    shape, found = shape_of(job), {}
    assert set(shape) == set(SHAPES[job])
    for part, ours in shape.items():
        recorded = {**SHAPES["plain"][part], **SHAPES[job][part]}
        theirs = {name: value for name, value in recorded.items() if value is not None}
        if "json" in part:
            found[part] = differences_in_json(theirs, ours)
            continue
        allowed = [*DIFFERENT["variables" if "variables" in part else "show job"],
                   *(OF_A_LOGIN if "SLURM_EXPORT_ENV" in theirs else [])]
        found[part] = {name: (theirs.get(name), ours.get(name)) for name in {*theirs, *ours}
                       if theirs.get(name) != ours.get(name)
                       and not any(re.fullmatch(each, name) for each in allowed)}
    assert {part: each for part, each in found.items() if each} == {}


def test_each_difference_is_in_the_manual_with_one_of_the_three_reasons():
    table = re.search(r"^## Differences\n(.*?)^## ", MANUAL.read_text(), re.M | re.S)[1]
    rows = [line.split(" | ") for line in re.findall(r"^\| (.*) \|$", table, re.M)][1:]
    assert [row for row in rows if not row[-1].startswith(REASONS)] == []
    flags = re.findall(r"^\| `.*--.* \| (.*) \|$", MANUAL.read_text().partition("## Flags")[2]
                       .partition("## corral's")[0], re.M)
    assert len(flags) > 20
    assert [why for why in flags
            if not why.startswith((*REASONS, "As in Slurm", "Always so"))] == []
    named = {*OF_A_LOGIN.values(), *itertools.chain.from_iterable(
        each.values() for kind in (REFUSED, READ_WHOLE, DIFFERENT) for each in kind.values())}
    assert named - {row[0] for row in rows} == set()
