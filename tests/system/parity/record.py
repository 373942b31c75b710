"""Run by pytest on real Slurm 24.11: writes what it answers to /var/reference."""

import itertools
import json
from pathlib import Path

from harness.users import root, run

from .answers import answers, prepare
from .grammar import calls
from .shapes import JOBS, shape_of

OUT = Path("/var/reference")


def test_it_is_slurm_24_11():
    assert run("sbatch", "--version").stdout.startswith("slurm-wlm 24.11.")
    prepare()
    # A job that is backfilled shows that, and another time limit.
    with open("/etc/slurm/slurm.conf", "a") as settings:
        settings.write("SchedulerType=sched/builtin\n")
    root("systemctl", "restart", "slurmctld")


def test_record_the_shapes():
    """A part that is the plain job's has only the differences, with null for what it lacks."""
    shapes = {name: shape_of(name) for name in JOBS}
    plain = shapes["plain"]
    for name in set(JOBS) - {"plain"}:
        shapes[name] = {part: {key: values.get(key) for key in sorted({*values, *plain[part]})
                               if values.get(key) != plain[part].get(key)}
                        for part, values in shapes[name].items()}
    assert all(plain.values())
    (OUT / "shapes.json").write_text(json.dumps(shapes, indent=0) + "\n")


def test_record_the_calls():
    lines = []
    for family, group in itertools.groupby(calls(), lambda call: call[0]):
        asked = [words for _, words in group]
        lines += ([family, *each] for each in zip(asked, answers(family, asked), strict=True))
    assert len(lines) >= 5000
    (OUT / "calls.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
