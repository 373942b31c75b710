"""Version 1 of the stream, written from the manual alone. It must always be understood."""

import ctypes
import json
import os
import struct
import zlib
from subprocess import PIPE

from harness.users import finish, start
from system.broadcast.transfers import names

OPENING, PING, BLOCK, SURVEY_END, END = range(1, 6)
TOTALS, FOLDER, FOLDER_END, FILE, DATA, SAME, SYMLINK, HARD_LINK = range(1, 9)
ZLIB = 2
SEED = 20

xxh3 = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64)(
    ("XXH3_64bits_withSeed", ctypes.CDLL("libxxhash.so.0")))


def checksum(data, seed=0):
    return xxh3(data, len(data), seed)


def frame(kind, content=b"", seed=0, codec=0):
    stored = zlib.compress(content) if codec == ZLIB else content
    head = struct.pack("<BBxxIIQ", kind, codec, len(stored), len(content), checksum(content, seed))
    return head + struct.pack("<I", checksum(head) & 0xFFFFFFFF) + stored


def cbor(value):
    if isinstance(value, bool):
        return bytes([0xF4 + value])
    if isinstance(value, int):
        return struct.pack(">BQ", 0x1B, value)
    if isinstance(value, str):
        return struct.pack(">BH", 0x79, len(value)) + value.encode()
    return bytes([0xA0 + len(value)]) + b"".join(cbor(k) + cbor(v) for k, v in value.items())


def record(*fields):
    def encode(field):
        if isinstance(field, bytes):
            return encode(len(field)) + field
        return bytes([field]) if field < 0x80 else bytes([field & 0x7F | 0x80]) + encode(field >> 7)
    return b"".join(map(encode, fields))


def relay(destination, frames, **offer):
    """The reports of a relay that gets these frames, but for its signs of life."""
    opening = {"offer": {"seed": SEED, **offer}, "destination": str(destination), "host": "here",
               "a_later_field": 1}
    process = start("corral", "bcast", "--as-relay", stdin=PIPE, text=False)
    process.stdin.write(b"CORRALB\x01" + frame(OPENING, cbor(opening)) + b"".join(frames))
    process.stdin.flush()
    lines = process.stdout.read().splitlines()
    finish(process)
    reports = [json.loads(line.removeprefix(b"corral-bcast/1 ")) for line in lines]
    return [report for report in reports if report["type"] != "alive"]


def test_a_tree(home):
    first = (record(TOTALS, 300) + record(FOLDER, b"", 0o750, 10, 0)
             + record(FILE, b"file", 0o640, 1_000_000, 5, 1000)
             + record(DATA, 200, 300) + b"x" * 300)
    second = (record(SYMLINK, b"link", 10, 0, b"file") + record(HARD_LINK, b"twin", b"file")
              + record(FOLDER_END))
    reports = relay(home / "copy", [frame(BLOCK, first, SEED, ZLIB), frame(PING),
                                    frame(BLOCK, second, SEED + 1), frame(END, seed=SEED + 2)],
                    tree=True, preserve=True)
    assert [(each["type"], each["host"]) for each in reports if each["host"]] == \
        [("accepted", "here"), ("copied", "here")]
    assert names(home / "copy") == ["file", "link", "twin"]
    assert (home / "copy/twin").read_bytes() == bytes(200) + b"x" * 300 + bytes(500)
    status = (home / "copy/file").stat()
    assert (status.st_mode, status.st_mtime_ns, status.st_nlink) == (0o100640, 10**15 + 5, 2)
    assert os.readlink(home / "copy/link") == "file"


def test_an_update(home):
    (home / "copy").write_text("keptlost")
    start_of_file = record(FILE, b"", 0o644, 0, 0, 8) + record(SAME, 0, 4, checksum(b"kept"))
    survey = start_of_file + record(SAME, 4, 4, checksum(b"sent"))
    content = start_of_file + record(DATA, 4, 4) + b"sent"
    reports = relay(home / "copy", [frame(BLOCK, survey, SEED), frame(SURVEY_END, seed=SEED + 1),
                                    frame(BLOCK, content, SEED + 2), frame(END, seed=SEED + 3)],
                    update=True)
    assert reports[-1]["type"] == "copied"
    assert (home / "copy").read_text() == "keptsent"
