"""The commands that the manual gives for installing corral, and for a first job."""

import re

from testbed import rootfs


def blocks(page):
    """The blocks of shell commands under each heading."""
    _, *parts = re.split(r"^## (.*)\n", (rootfs.CHECKOUT / page).read_text(), flags=re.M)
    return {heading: found for heading, text in zip(parts[::2], parts[1::2])
            if (found := re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S))}


INSTALL = {heading: "".join(found) for heading, found in blocks("docs/install.md").items()}
README = {heading: "".join(found) for heading, found in blocks("README.md").items()}
TUTORIAL = {heading: "".join(found) for heading, found in blocks("docs/tutorial.md").items()}
TRIAL = README["Try it without installing"]
FIRST_JOBS = TRIAL.replace("scripts/try", "corral")


def check_first_jobs(said):
    """The array has run its four elements, each with a step, and a second job has followed it."""
    assert re.findall(r"^levels/(\d)\.out:\d{5,6}$", said, re.M) == ["1", "2", "3", "4"], said
    assert len(re.findall(r"^1_\d\.1 +xz .* completed", said, re.M)) == 4, said
