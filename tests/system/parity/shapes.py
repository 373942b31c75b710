"""All that some typical jobs see and show on this node, corral or Slurm: their variables, their
fields in "scontrol show job", and the keys and types of the JSON about them."""

import json
import re

from harness.sides import until
from harness.users import run

from .answers import WORK, await_empty_queue, fields_of, fresh_folder

JOBS = {
    "plain": [],
    "sized": ["-J", "name", "-n", "1", "-c", "2", "--mem", "100", "-t", "10", "--comment", "why",
              "--mail-type", "FAIL", "-e", "errors"],
    "array": ["--array=3"],
    "chdir": ["-D", "elsewhere"],
    **{f"export {form}": [f"--export={form}"]
       for form in ("ALL", "NONE", "NIL", "KEPT", "NEW=1", "ALL,NEW=1", "KEPT,NEW=1")},
}
SCRIPT = """#!/bin/sh
/usr/bin/env -0 >{folder}/script
{srun} /usr/bin/env -0 >{folder}/step
echo $SLURM_JOB_ID >{folder}/ready
read go <{folder}/go
"""
# Their values differ from run to run, so only that they are there counts.
CHANGING = re.compile(r".*(Time|_TIME|_PID|_PORT|Sid|SchedEval)$|Priority$")


def settled(values, ids):
    def settle(name, value):
        if CHANGING.match(name) and re.search(r"\d", value):
            return "{any}"
        return re.sub(rf"(?<!\d)({'|'.join(ids)})(?!\d)", "{id}", value)

    return {name: settle(name, value) for name, value in sorted(values.items())}


def types_in(value, path=""):
    """Each path's type. All elements of a list share one path."""
    found = {path: type(value).__name__}
    if isinstance(value, dict):
        for key, member in value.items():
            found.update(types_in(member, f"{path}.{key}"))
    for element in value if isinstance(value, list) else []:
        found.update(types_in(element, f"{path}[]"))
    return found


def json_types(*command):
    return types_in(json.loads(run(*command).stdout))


def shape_of(name):
    folder = fresh_folder(WORK / "shape")
    run("mkdir", folder / "elsewhere")
    run("mkfifo", folder / "ready", folder / "go")
    srun = run("sh", "-c", "command -v srun").stdout.strip()
    (folder / "job.sh").write_text(SCRIPT.format(folder=folder, srun=srun))
    variables = {"KEPT": "kept", "OTHER": "other", "PWD": str(folder), "PATH": "/usr/bin:/bin"}
    job = run(srun.replace("srun", "sbatch"), "--parsable", "--hold", *JOBS[name], "job.sh",
              cwd=folder, env=variables).stdout.strip()
    ids, shape = [job], {}

    def look(state):
        def is_so():
            return state in run("sacct", "-nX", "-o", "State", "-j", job).stdout

        until(is_so)
        line = run("scontrol", "--oneliner", "show", "job", job).stdout.strip()
        shape[f"show job, {state}"] = settled(fields_of(line), ids)
        shape[f"squeue --json, {state}"] = json_types("squeue", "--json", "-tall", "-j", job)
        shape[f"scontrol --json, {state}"] = json_types("scontrol", "--json", "show", "job", job)
        shape[f"sacct --json, {state}"] = json_types("sacct", "--json", "-j", job)

    look("PENDING")
    run("scontrol", "release", job)
    ids.append(run("cat", folder / "ready").stdout.strip())
    until(lambda: "COMPLETED" in run("sacct", "-n", "-o", "State", "-j", job).stdout)  # Its step.
    look("RUNNING")
    if name == "plain":
        shape["sinfo --json"] = json_types("sinfo", "--json")
        for command, entities in (("scontrol", "node partition step reservation licenses"),
                                  ("sacctmgr", "account association cluster qos user")):
            for words in ([command, "--json", "show", entity] for entity in entities.split()):
                shape[" ".join(words)] = json_types(*words)
    run("sh", "-c", "echo >go", cwd=folder)
    await_empty_queue()
    look("COMPLETED")
    for part in ("script", "step"):
        lines = (folder / part).read_text().split("\0")
        pairs = (each.partition("=")[::2] for each in lines if each)
        shape[f"variables of the {part}"] = settled(dict(pairs), ids)
    return shape
