"""Reads the *.session files: shell sessions that go the same way on corral and on real Slurm.

    == TITLE      starts a case: alice's bash, with prelude.bash, in the empty ~/work
    # TEXT        a comment
    $ COMMAND     runs once. `bob$` and `root$` are other users' shells.
    ~ COMMAND     runs again at each change on the node, until it gives what is expected
    > MORE        continues the command
    TEXT          a line of stdout, all of which must be given
    ! TEXT        stderr contains it. Without such a line, stderr must be empty.
    [N]           the exit status, if it is not 0
    @slurm        what follows, up to the next command, is expected of real Slurm only
    @corral WHY   and what follows this, of corral only

In what is expected, {j1} to {j9} are the values of $j1 to $j9. Ids are as wide as these names,
so columns line up. PATTERNS has the other names.
"""

import re
from dataclasses import dataclass, field

PATTERNS = {
    "id": r"\d{4}",
    "n": r"\d+",
    "time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d",
    "_": r" *",  # Padding that depends on a value.
    "*": r".*",
    "...": r"(?s:.*)",  # Any number of lines.
    "": "",  # Shows an empty line or trailing blanks, or hides a line's start from other readers.
}
# Any srun may say this, as the job before it can still be ending.
WAITING = re.compile(r"srun: job \d+ (queued and waiting for|has been allocated) resources\n")


@dataclass
class Outcome:
    stdout: str = ""
    stderr: str = ""
    status: int = 0

    def __str__(self):
        return (re.sub(r"(?m)(^| )\n", r"\1{}\n", self.stdout)
                + "".join(f"! {line}\n" for line in self.stderr.splitlines())
                + (f"[{self.status}]\n" if self.status else ""))


@dataclass
class Command:
    line: int
    user: str
    repeats: bool
    text: str
    expected: Outcome = field(default_factory=Outcome)

    def accepts(self, outcome, ids):
        def pattern(text):
            names = {**PATTERNS, **ids}
            return "".join(names.get(part[1:-1], re.escape(part)) if index % 2 else re.escape(part)
                           for index, part in enumerate(re.split(r"(\{[^{}]*\})", text)))

        complaints = self.expected.stderr.splitlines()
        return bool(outcome.status == self.expected.status
                    and re.fullmatch(pattern(self.expected.stdout), outcome.stdout)
                    and all(re.search(pattern(each), outcome.stderr) for each in complaints)
                    and (complaints or not WAITING.sub("", outcome.stderr)))


def read_cases(path, side):
    """Each case's commands, by its title."""
    cases, commands, applies = {}, [], True
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line or line.startswith("# "):
            continue
        if line.startswith("== "):
            assert line[3:] not in cases, f"{path}:{number}: the title is taken"
            commands = cases[line[3:]] = []
        elif prompt := re.match(r"(bob|root)?([$~]) (.*)", line):
            commands.append(Command(number, prompt[1] or "alice", prompt[2] == "~", prompt[3]))
            applies = True
        elif line == ">" or line.startswith("> "):
            commands[-1].text += f"\n{line[2:]}"
        elif line.startswith("@"):
            assert re.fullmatch("@slurm|@corral .+", line), f"{path}:{number}: say why they differ"
            applies = line.startswith(f"@{side}")
        elif not applies:
            continue
        elif line.startswith("! "):
            commands[-1].expected.stderr += f"{line[2:]}\n"
        elif re.fullmatch(r"\[\d+\]", line):
            commands[-1].expected.status = int(line[1:-1])
        else:
            commands[-1].expected.stdout += f"{line}\n"
    return cases
