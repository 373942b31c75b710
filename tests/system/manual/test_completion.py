"""Presses Tab in a real bash and a real zsh."""

import os
import pty
import re
import select

import pytest

from harness.users import PATIENCE, run, start
from system.manual.pages import commands, flags_of

# Each makes Ctrl-G put all the completions on the line, and then print the line.
SETUP = {
    "bash": (["bash", "--norc"], r"""
        . /usr/share/bash-completion/bash_completion; bind '"\C-t": insert-completions'
        bind -x '"\C-o": echo "<""$READLINE_LINE>"; READLINE_LINE='; bind '"\C-g": "\C-t\C-o"' """),
    "zsh": (["zsh", "-f"], r"""
        fpath+=(/usr/share/zsh/site-functions); autoload -U compinit; compinit -u -D; bindkey -e
        _all() { _main_complete; compstate[insert]=all compstate[list]=; }
        zle -C all complete-word _all
        show() { zle all; print -r "<""$BUFFER>"; BUFFER=; }; zle -N show
        bindkey '^G' show"""),
}


@pytest.fixture(scope="module", params=SETUP)
def complete(request):
    """Gives what the shell offers for the last word of a line."""
    command, setup = SETUP[request.param]
    ours, theirs = pty.openpty()
    shell = start("setsid", "--ctty", *command, stdin=theirs, stdout=theirs, stderr=theirs,
                  env={"TERM": "vt100"})
    os.close(theirs)

    def send(keys, answer):
        os.write(ours, keys.encode())
        seen = ""
        while not (found := re.search(answer, seen)):
            assert select.select([ours], [], [], PATIENCE)[0], seen
            seen += os.read(ours, 65536).decode(errors="replace")
        return found

    def offers(line):
        typed = line[:line.rindex(" ") + 1]
        return {word.rstrip("=") for word in
                send(line + "\x07", f"<{re.escape(typed)}(.*)>")[1].split()}

    try:
        send(setup.replace("\n", ";").lstrip("; ") + "; PS1=re''ady:\n", "ready:")
        yield offers
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)


def test_offers_the_commands(complete):
    assert complete("corral ") == set(commands())
    assert complete("corral -H node1 --session s") == \
        {"shell", "signal", "ssh-proxy", "status", "submit", "suspend"}


def test_offers_each_commands_flags(complete):
    for name in commands():
        assert complete(f"corral {name} --") == {f for f in flags_of(name) if f.startswith("--")}


def test_offers_job_ids_but_asks_no_other_host(complete):
    step = run("corral", "run", "-d", "-O", "-o", "none", "sleep", "infinity").stdout.strip()
    ids = {step, step.split(".")[0]}
    try:
        for line in ("corral cancel ", "corral signal USR1 ", "corral run --jobid "):
            assert complete(line) == ids
        assert complete("corral -H node1 cancel ") == set()
    finally:
        run("corral", "cancel", step)
        run("corral", "wait", step, status=None)
    assert complete("corral report ") >= ids


def test_offers_an_array_by_its_number(complete):
    array = run("corral", "submit", "--hold", "--array=1-3", "--wrap=true").stdout.strip()
    try:
        assert complete("corral release ") == {array}
    finally:
        run("corral", "cancel", array)


def test_offers_what_an_argument_takes(complete):
    assert complete("corral node un") == {"undrain"}
    assert complete("corral signal USR") == {"USR1", "USR2"}
    assert complete("corral run -o /etc/passw") >= {"/etc/passwd"}
    assert complete("corral submit /etc/passw") >= {"/etc/passwd"}
    assert complete("corral cancel --user ali") == {"alice"}
    assert complete("corral run -n 2 sha512s") == {"sha512sum"}
    assert complete("corral run --mem=1G -l corral node topo") == {"topology"}
