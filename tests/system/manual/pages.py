"""Reads the installed manual and --help, as a user sees them."""

import functools
import re

from harness.users import run

PAGES = ["corral.1", "corral-slurm-commands.1", "corral.conf.5", "org.corral.Energy1.5",
         "org.corral.Node1.5", "corral-record.5", "corral-broadcast.7", "corral-queue.7",
         "corral-slurm.7", "corral-tasks.7", "corral-energyd.8", "corrald.8"]


@functools.cache
def page(name):
    """Each paragraph is one line."""
    shown = run("man", "--warnings", name, env={"MANWIDTH": "2000"})
    assert shown.stderr == ""
    return shown.stdout


def sections(name):
    """The text under each heading or subheading."""
    _, *parts = re.split(r"^ {0,3}(\S.*)\n", page(name), flags=re.M)
    return dict(zip(parts[::2], parts[1::2]))


@functools.cache
def help_of(*command):
    return run("corral", *command, "--help").stdout


def commands():
    return re.findall(r"^  ([a-z][a-z-]*)  ", help_of(), re.M)


def flags_of(*command):
    return {flag for names in re.findall(r"^  (-\S+)", help_of(*command), re.M)
            for flag in names.split(",")}
