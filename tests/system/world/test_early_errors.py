"""What is bound to fail is reported at once, with its cause."""

import pytest

from harness.node import batch, configure, corral, hold_the_node, query, record, script, submit
from harness.users import run

MISTAKES = [
    (["-D", "nowhere"], "cannot change to the folder {}/nowhere: No such file"),
    (["-D", "/root"], "cannot change to the folder /root: Permission denied"),
    (["-D", "/etc/passwd"], "Not a directory"),
    (["-i", "nothing"], "cannot open the input file {}/nothing: No such file"),
    (["-o", "/etc/out-%j"], "cannot open the output file /etc/out-%j: Permission denied"),
    (["-o", "/etc/logs/out"], "cannot open the output file /etc/logs/out: "),
    (["-e", "."], "Is a directory"),
]


@pytest.mark.parametrize("command", [["run", "true"], ["alloc", "-d", "true"], ["map", "-"],
                                     ["submit", "--wrap=true"]], ids=lambda words: words[0])
def test_a_missing_folder_or_file_is_reported_without_a_wait(folder, command):
    hold_the_node(user="bob")
    for flags, cause in MISTAKES:
        if flags[0] != "-i" or command[0] != "map":
            result = corral(command[0], *flags, *command[1:], cwd=folder, input="true\n",
                            status=125)
            assert cause.format(folder) in result.stderr and result.stdout == ""
    assert query("list", "--me", user="alice") == []


def test_so_is_the_default_output_file_in_a_folder_that_is_not_the_users():
    hold_the_node(user="bob")
    for command in (["run", "-d", "true"], ["submit", "--wrap=true"]):
        assert ".out: Permission denied" in corral(*command, cwd="/etc", status=125).stderr


PROGRAMS = [
    (b"\xef\xbb\xbf#!/bin/bash\ntouch ran\n", "byte order mark"),
    (b"#!/usr/bin/env bash\r\ntouch ran\r\n", "Windows line ends"),
    (b"#!/bin/bash\r\ntouch ran\r\n", "Windows line ends"),
    ("#!/bin/sh\ntouch ran\n".encode("utf-16"), "UTF-16"),
]


@pytest.mark.parametrize("node", ["idle", "busy"])
@pytest.mark.parametrize("flags", [[], ["-d"], ["-O", "-n2", "-l"]])
def test_a_program_that_cannot_run_is_refused_with_the_cause(folder, node, flags):
    if node == "busy":
        flags = [*flags, "--hold"]
    assert "not in PATH" in corral("run", *flags, "no-such", cwd=folder, status=127).stderr
    for text, cause in PROGRAMS:
        (folder / "job").write_bytes(text)
        (folder / "job").chmod(0o755)
        assert cause in corral("run", *flags, "./job", cwd=folder, status=126).stderr
        assert cause in corral("run", *flags, "job", cwd=folder, status=126,
                               env={"PATH": f"/usr/bin:{folder}"}).stderr
    assert not (folder / "ran").exists()


def test_windows_line_ends_that_do_no_harm_in_a_shell_do_none_here(folder):
    (folder / "job").write_bytes(b"#!/usr/bin/perl -w\r\nprint 'fine';\r\n")
    (folder / "job").chmod(0o755)
    assert corral("run", folder / "job").stdout == run(folder / "job").stdout == "fine"


@pytest.mark.parametrize("line", ["/bin/no-such", "/usr/bin/env no-such"])
def test_a_scripts_missing_interpreter_is_reported_at_its_submission(line):
    refusal = corral("submit", "-", input=f"#!{line}\ntrue\n", status=125).stderr
    assert "no-such" in refusal and "#! line" in refusal


def test_what_a_dependency_could_make_is_not_refused(folder):
    first = batch("--hold", wrap="mkdir made; cp /bin/true made/tool", cwd=folder)
    second = submit("--dependency", f"afterok:{first}", "-D", "made", "./tool", cwd=folder)
    corral("release", first)
    assert record(second)["state"] == "completed"


def test_what_a_prolog_could_make_is_only_warned_of(folder):
    configure(f"Prolog={script('make-folder', f'install -d -o alice {folder}/made')}")
    result = corral("submit", "--wait", "-D", folder / "made", "--wrap=true")
    assert "unless the node's prolog mends it" in result.stderr
