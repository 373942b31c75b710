"""What this node, corral or Slurm, makes of the grammar's calls: None, or the job that results."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.sides import SIDE, until
from harness.users import root, run

from .grammar import RUNNING

# 2060-12-31 15:30:20 in a zone that has summer time. It is ahead of any real clock.
ZONE = "CET-1CEST,M3.5.0,M10.5.0/3"
NOW = "2060-12-31T15:30:20"
CLOCK = {"TZ": ZONE, "FIXED_NOW": "2871729020", "LD_PRELOAD": "/usr/local/lib/clock.so"}
WORK = Path("/home/alice/parity")
KEYS = ("TimeLimit TimeMin EligibleTime Deadline MinMemoryNode MinMemoryCPU NumCPUs NumTasks "
        "CPUs/Task MinCPUsNode Nice MailType ArrayTaskId ArrayTaskThrottle Dependency").split()
EXPORTED = ("KEPT", "OTHER", "MISSING", "NEW", "PROFILE_WAS_READ")
A_BATCH = 250


def prepare():
    root("gcc", "-shared", "-fPIC", "-o", CLOCK["LD_PRELOAD"], Path(__file__).with_name("clock.c"))
    Path("/etc/profile.d/parity.sh").write_text("export PROFILE_WAS_READ=yes\n")


def fresh_folder(path):
    shutil.rmtree(path, ignore_errors=True)
    run("mkdir", "-p", path)
    return path


def await_empty_queue():
    until(lambda: not run("squeue", "--noheader").stdout)


def sbatch(*words, **options):
    result = run("sbatch", "--parsable", *words, status=None, **options)
    assert result.returncode in (0, 1, 255), result
    return result.stdout.strip() if result.returncode == 0 else None


def fields_of(line):
    """Of a line of "scontrol -o show job"."""
    return dict(re.findall(r"(?:^| )([A-Za-z][\w/:]*)=(.*?)(?= +[A-Za-z][\w/:]*=| *$)", line))


def indices_of(text):
    pieces = re.findall(r"(\d+)(?:-(\d+)(?::(\d+))?)?", text.partition("%")[0])
    return [index for first, last, step in pieces
            for index in range(int(first), int(last or first) + 1, int(step or 1))]


def describe(fields, anchors):
    job = {key: fields[key] for key in KEYS if key in fields}
    # Whatever is not ahead of the real clock means "at once".
    if not "2060" <= job.get("EligibleTime", "") < "3":
        job.pop("EligibleTime", None)
    job["GPUs"] = "".join(re.findall(r"gres/gpu=([1-9]\d*)", fields["ReqTRES"]))
    if "ArrayTaskId" in job:
        job["ArrayTaskId"] = " ".join(map(str, indices_of(job["ArrayTaskId"])))
    for name, id in anchors.items():
        job["Dependency"] = re.sub(rf"\b{id}(?!\d)", f"{{{name}}}", job["Dependency"])
    return job


def waiting_answers(calls):
    """Only what differs from a job with no flags."""
    anchors = {name: sbatch("--hold", "-J", name, *flags, "--wrap", "true")
               for name, flags in {"a": [], "b": [], "r": ["--array=1-3"]}.items()}

    def submit(words):
        return sbatch(*(re.sub(r"\{([abr])\}?", lambda name: anchors[name[1]], word)
                        for word in words), "--wrap", "true", env=CLOCK)

    ids = [submit(words) for words in [[], *calls]]
    shown = run("scontrol", "--oneliner", "show", "job",
                env={"TZ": ZONE, "SLURM_BITSTR_LEN": "0"}).stdout
    jobs = {fields["JobId"]: fields for fields in map(fields_of, shown.splitlines())}
    run("scancel", "--me")
    plain, *others = (id and describe(jobs[id], anchors) for id in ids)
    return [job and {key: value for key, value in job.items() if plain.get(key) != value}
            for job in others]


def files_written(folder, job):
    """Ids have as many digits on each side. Only Slurm's numbers for "none" can contain one."""
    names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    element = (WORK / f"{job}.id").read_text().strip() if (WORK / f"{job}.id").exists() else None
    return {"ran": element is not None,
            "files": [re.sub(rf"(429496729\d)|{job}|{element}", lambda found: found[1] or "{id}",
                             name) for name in names]}


def variables_seen(folder):
    text = (folder / "seen").read_text() if (folder / "seen").exists() else "ran=no"
    variables = dict(each.partition("=")[::2] for each in text.split("\0"))
    return {name: variables[name] for name in (*EXPORTED, "ran") if name in variables}


def running_answers(family, calls):
    folders = [fresh_folder(WORK / family / str(number)) for number in range(len(calls))]
    script = ("/usr/bin/env -0 >seen" if family == "export" else
              f"echo $SLURM_JOB_ID >{WORK}/${{SLURM_ARRAY_JOB_ID-$SLURM_JOB_ID}}.id")
    with ThreadPoolExecutor(2) as pool:
        ids = list(pool.map(lambda words, folder: sbatch(
            *words, "--wrap", script, cwd=folder, env={"KEPT": "kept", "OTHER": "other"}),
            calls, folders))
    await_empty_queue()
    return [id and (variables_seen(folder) if family == "export" else files_written(folder, id))
            for id, folder in zip(ids, folders)]


def set_state(state):
    root("scontrol", "update", f"NodeName={os.uname().nodename}", f"State={state}", "Reason=parity")


def answers(family, calls):
    """For calls of one family."""
    if family in RUNNING:
        # Slurm starts jobs only once a second.
        share = ["scontrol", "update", "PartitionName=main"] if SIDE == "slurm" else ["true"]
        root(*share, "OverSubscribe=FORCE:10")
        found = running_answers(family, calls)
        root(*share, "OverSubscribe=NO")
        return found
    set_state("DRAIN")
    found = [answer for first in range(0, len(calls), A_BATCH)
             for answer in waiting_answers(calls[first:first + A_BATCH])]
    await_empty_queue()
    set_state("RESUME")
    return found
