"""Reads the testbed's journal."""

import json
import select

from .users import PATIENCE, root, start

QUERY = ["journalctl", "--output=json", "--all", "--lines=all"]


def entries(*matches):
    root("journalctl", "--sync")
    return [json.loads(line) for line in root(*QUERY, *matches).splitlines()]


def await_entry(*matches):
    """The first entry that matches, waiting for it if need be."""
    with start(*QUERY, "--follow", *matches, user="root") as follower:
        try:
            assert select.select([follower.stdout], [], [], PATIENCE)[0], f"no entry {matches}"
            return json.loads(follower.stdout.readline())
        finally:
            follower.kill()
