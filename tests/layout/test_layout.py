"""Holds the source to what docs/architecture.md says of it. It runs on the host."""

import re
from pathlib import Path

TOP = Path(__file__).parents[2]
SOURCES = {path: path.read_text() for folder in ("src", "daemon")
           for path in (TOP / folder).rglob("*") if path.suffix in (".h", ".cpp")}
WAYS = ("Root, unconfined", "Root, sandboxed", "The user")
# Where each program begins, by who runs it.
PROGRAMS = dict(zip(WAYS, (
    ["daemon/keeper/*.cpp", "src/plugin/*.cpp"],
    ["daemon/corrald/*.cpp", "daemon/energyd/*.cpp", "daemon/gpus/*.cpp", "daemon/users/*.cpp",
     "daemon/bcast/broadcast_service.cpp"],
    ["src/cli/**/*.cpp", "daemon/helper/*.cpp", "daemon/mail/*.cpp", "daemon/session/*.cpp",
     "daemon/sweep/*.cpp", "daemon/bcast/main.cpp"])))


def includes(path):
    names = re.findall(r'^#include "(.*)"', SOURCES[path], re.MULTILINE)
    return [found for name in names for found in (TOP / "src" / name, path.parent / name)
            if found in SOURCES]


def folder_of(path):
    return path.relative_to(TOP).parts[1]


def reached_from(patterns):
    """By includes, and from each header to the files that define what it declares."""
    definitions = {}
    for path in SOURCES:
        if path.suffix == ".cpp":
            for header in includes(path):
                member = rf"^\S.* {header.stem.title().replace('_', '')}::"
                if header.parent == path.parent and (
                        header.stem == path.stem or re.search(member, SOURCES[path], re.M)):
                    definitions.setdefault(header, []).append(path)
    seen = set()
    unread = [path for pattern in patterns for path in TOP.glob(pattern)]
    while unread:
        if (path := unread.pop()) not in seen:
            seen.add(path)
            unread += includes(path) + definitions.get(path, [])
    return seen


def test_every_program_is_accounted_for():
    starts = {path for way in WAYS for each in PROGRAMS[way] for path in TOP.glob(each)}
    assert {path for path, text in SOURCES.items() if "int main(" in text} <= starts


def test_each_folder_runs_only_as_the_table_says():
    section = (TOP / "docs/architecture.md").read_text().split("## Who runs which code")[1]
    table = {}
    for row in re.findall(r"^\| (`.*) \|$", section.split("\n## ")[0], re.MULTILINE):
        folders, *cells = row.split("|")
        for folder in re.findall(r"`(\w+)/`", folders):
            table[folder] = {way for way, cell in zip(WAYS, cells) if cell.strip() != "no"}
    found = {}
    for way, patterns in PROGRAMS.items():
        for path in reached_from(patterns):
            if path.is_relative_to(TOP / "src"):
                found.setdefault(folder_of(path), set()).add(way)
    assert table == found


def test_values_the_scheduler_and_the_core_include_only_what_is_below_them():
    below = {"base", "cgroup", "topology", "job"}
    allowed = {"job": below, "scheduler": below | {"scheduler"},
               "jobs": below | {"scheduler", "protocol", "jobs"}}
    for path in SOURCES:
        if path.is_relative_to(TOP / "src"):
            for header in includes(path):
                assert header.is_relative_to(TOP / "src"), f"{path} includes {header}"
                assert folder_of(header) in allowed.get(folder_of(path), {folder_of(header)}), path


def test_the_core_reads_no_clock_and_only_its_table_writes_a_stage():
    core = {path: text for path, text in SOURCES.items()
            if path.parent.name in ("jobs", "scheduler") and path.parent.parent.name == "src"}
    assert [path for path, text in core.items()
            if re.search(r"wall_now|monotonic_now|EventLoop|read_file|\blog\(Priority", text)] == []
    assert [path.name for path, text in core.items() if re.search(r"stage_ = (?!Stage)", text)] \
        == ["life.cpp"]
    assert [path.name for path, text in SOURCES.items() if "life.advance(" in text] == ["lives.cpp"]
