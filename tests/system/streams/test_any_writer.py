"""Whatever writes it, and wherever it goes, no byte is lost, doubled or torn.

Each task copies a text of its own with scribe, which uses write, splice, sendfile, copy_file_range
and a reopened /dev/stdout by turns. CORRAL_TEST_SEEDS=N tries more seeds.
"""

import contextlib
import os
import random
import re
import socket
import tty

import pytest

from harness.node import batch, corral
from harness.users import finish, run, start

KILLED = 137  # scribe does not even exit in an orderly way.
SEEDS = range(int(os.environ.get("CORRAL_TEST_SEEDS", "3")))


def make_text(chance, rank, size, longest):
    """Lines that each start with their rank. The last may be unfinished."""
    def rare():
        return chance.random() < 0.01

    lines = []
    while size > 0:
        length = chance.randrange(min(longest, 2 ** chance.randrange(24 if rare() else 14)))
        filler = chance.randbytes(length // 2).hex().encode()
        lines.append(b"<%d>%d%s\n" % (rank, len(lines), filler))
        size -= len(lines[-1])
    if lines and chance.random() < 0.5:
        lines[-1] = lines[-1][:chance.randrange(len(b"<%d>" % rank), len(lines[-1]))]
    return lines


def through_descriptor(command, theirs, ours):
    """Reads in small pieces, so that the destination is often full."""
    client = start("corral", "run", *command, stdout=theirs)
    os.close(theirs)
    pieces = []
    with open(ours, "rb", buffering=0) as reader, contextlib.suppress(OSError):  # A terminal's end.
        while piece := reader.read(3000):
            pieces.append(piece)
    finish(client, KILLED)
    return b"".join(pieces)


def pipe(command, folder):
    return corral("run", *command, status=KILLED, text=False).stdout


def nonblocking_pipe(command, folder):
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    return through_descriptor(command, theirs, ours)


def stream_socket(command, folder):
    return through_descriptor(command, *(end.detach() for end in socket.socketpair()))


def terminal(command, folder):
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    return through_descriptor(command, theirs, ours)


def redirection(command, folder):
    with open(folder / "out", "wb") as file:  # Root's, so that no task can reopen and empty it.
        corral("run", *command, stdout=file, status=KILLED)
    return (folder / "out").read_bytes()


def file(command, folder):
    corral("run", "-o", folder / "out", *command, status=KILLED)
    return (folder / "out").read_bytes()


def file_for_each(command, folder):
    corral("run", "-o", folder / "out-%t", *command, status=KILLED)
    return b"".join(path.read_bytes() for path in folder.glob("out-*"))


def fifo(command, folder):
    run("mkfifo", folder / "out")
    client = start("corral", "run", "-o", folder / "out", *command)
    output = run("cat", folder / "out", text=False).stdout
    finish(client, KILLED)
    return output


def step_of_a_script(command, folder):
    # The script has the file itself, which is made so that no task can reopen and empty it.
    batch("-W", "-O", "-o", folder / "out", "-", *command,
          input=f'#!/bin/sh\nchmod a-w {folder}/out; corral run "$@"; true')
    return (folder / "out").read_bytes()


def labelled(command, folder):
    output = pipe(("-l", *command), folder)
    return re.sub(rb"(?m)^ *(\d+): (?=<\1>)", b"", output)


def journal(command, folder):
    step = corral("run", "-d", "-o", "journal", *command).stdout.strip()
    corral("wait", step, status=KILLED)
    return corral("logs", step, user="root", text=False).stdout


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("destination", [
    pipe, nonblocking_pipe, stream_socket, terminal, redirection, file, file_for_each, fifo,
    step_of_a_script, labelled, journal])
def test_every_line_arrives_once_whole_and_in_order(folder, destination, seed):
    chance = random.Random(f"{destination.__name__} {seed}")
    tasks = (1, chance.randint(2, 8), chance.randint(9, 64))[seed % 3]
    # In the journal, another task's entry can come between the parts of a very long line.
    longest = 4000 if destination is journal and tasks > 1 else 6 << 20
    texts = [make_text(chance, rank, chance.randrange((3 << 20) // tasks), longest)
             for rank in range(tasks)]
    for rank, lines in enumerate(texts):
        (folder / f"text-{rank}").write_bytes(b"".join(lines))
        if lines and destination in (labelled, journal):
            lines[-1] = lines[-1].rstrip(b"\n") + b"\n"

    output = destination(("-O", "-n", tasks, "sh", "-c",
                          f"exec scribe {seed} {folder}/text-$CORRAL_PROCID"), folder)
    due = [iter(lines) for lines in texts]
    at = 0
    while at < len(output):
        rank = re.compile(rb"<(\d+)>").match(output, at)
        assert rank, f"a torn line at byte {at}: {output[at:at + 80]}"
        line = next(due[int(rank[1])])
        is_whole = output.startswith(line, at)
        assert is_whole, f"at byte {at}, not {line[:40]} of {len(line)} bytes"
        at += len(line)
    assert [sum(1 for _ in lines) for lines in due] == [0] * tasks
