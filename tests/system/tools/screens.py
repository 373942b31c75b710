"""What a command shows on a terminal of some width."""

import ctypes
import locale
import os
import re
import termios

from harness.users import finish, start

locale.setlocale(locale.LC_CTYPE, "C.UTF-8")


def width(line):
    return ctypes.CDLL(None).wcswidth(line, len(line))


def screen(*arguments, columns=80, user="alice", **options):
    """Its lines, none of which may be too wide."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (200, columns))
    process = start("corral", *arguments, user=user, stdout=theirs, **options)
    os.close(theirs)
    text = b""
    try:
        while data := os.read(ours, 65536):
            text += data
    except OSError:
        os.close(ours)
    assert finish(process, None).returncode != 125
    lines = re.sub(r"\x1b\[\d*[HJKm]", "", text.decode()).splitlines()
    assert [line for line in lines if not 0 <= width(line) <= columns] == []
    return lines


def row(lines, start):
    """The words of the line that starts so."""
    (line,) = (line for line in lines if line.startswith(start))
    return line.split()
