"""Reads the testbed's journal."""

import json
import select

from .users import PATIENCE, root, start

QUERY = ["journalctl", "--output=json", "--all", "--lines=all"]


def entries(*matches):
    root("journalctl", "--sync")
    return [json.loads(line) for line in root(*QUERY, *matches).splitlines()]


def crashes_since(usec):
    """What corral's programs have logged from their crash handler since then."""
    return entries("MESSAGE_ID=c41e7a90d25b4f38a6c3e8f17b0d9246", f"--since=@{usec / 1e6}")


def await_entry(*matches):
    """The first entry that matches, waiting for it if need be."""
    with start(*QUERY, "--follow", *matches, user="root") as follower:
        try:
            assert select.select([follower.stdout], [], [], PATIENCE)[0], f"no entry {matches}"
            return json.loads(follower.stdout.readline())
        finally:
            follower.kill()
