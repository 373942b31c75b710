"""Real files to send, taken from the host's /usr, and the check that they arrived."""

import os
import subprocess
from pathlib import Path

LEAST_FILES = 20_000


def make_tree(top: Path) -> None:
    """Headers, Python modules and data files, much like a software environment."""
    top.mkdir()
    folders = [Path("/usr/include"), *sorted(Path("/usr/lib").glob("python3*")),
               *sorted(Path("/usr/share").iterdir()), *sorted(Path("/usr/lib").iterdir())]
    count = 0
    for folder in dict.fromkeys(folders):
        if count < LEAST_FILES and folder.is_dir() and not folder.is_symlink():
            subprocess.run(["cp", "-a", "--parents", str(folder)[1:], str(top)], check=True,
                           cwd="/")
            count += sum(not os.path.islink(f"{path}/{name}")
                         for path, _, names in os.walk(folder) for name in names)
    if count < LEAST_FILES:
        raise RuntimeError(f"/usr has only {count} files")
    subprocess.run(["chmod", "-R", "a+rX,ug-s", str(top)], check=True)


def make_binaries(path: Path, size: int) -> None:
    """Programs and libraries end to end, each of them once."""
    with open(path, "wb") as output:
        for folder, _, names in sorted(os.walk("/usr")):
            for file in (Path(folder, name) for name in sorted(names)):
                if file.is_symlink() or not file.is_file():
                    continue
                with open(file, "rb") as source:
                    if (head := source.read(4)) in (b"\x7fELF", b"!<ar"):
                        output.write((head + source.read())[:size - output.tell()])
                if output.tell() == size:
                    return
    raise RuntimeError(f"/usr has less than {size} bytes of binaries")


def fingerprint(node, path):
    return node.sh(rf"""cd {path}; {{ find . -printf '%p %y %m %T@ %l\n' | sort
                        find . -type f -print0 | sort -z | xargs -0 cksum; }} | sha256sum""")


def assert_exact(network, names, source, copy):
    """Each node's copy is n0's source, and nothing unfinished lies beside it."""
    expected = fingerprint(network["n0"], source)
    for name in names:
        assert fingerprint(network[name], copy) == expected, name
        assert network[name].sh(f"find {copy}/.. -maxdepth 1 -name '.corral-*'") == "", name
