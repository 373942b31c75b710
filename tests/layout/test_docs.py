"""The manual's links lead somewhere, and the files and versions that it names are there."""

import re
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
PAGES = [*TOP.glob("*.md"), *TOP.glob("docs/**/*.md")]
FILES = subprocess.check_output(["git", "ls-files", "--cached", "--others", "--exclude-standard"],
                                cwd=TOP, text=True).split()


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(TOP)))
def test_each_link_and_each_name_of_a_source_file_is_right(page):
    text = page.read_text()
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
    for name in re.findall(r"`([\w/.-]+\.(?:cpp|h|py|md|scd|xml|jsonl))`", text):
        assert any(f"/{file}".endswith(f"/{name}") for file in FILES), name
    for name, section in re.findall(r"\b((?:org\.)?corral[\w.-]*)\((\d)\)", text):
        assert f"man/{name}.{section}.scd" in FILES


def test_each_page_that_the_source_names_is_there():
    named = subprocess.check_output(["git", "grep", "-ohE", r"docs/[a-z/-]+\.md"], cwd=TOP,
                                    text=True).split()
    assert named and set(named) <= set(FILES)


def test_the_changelog_begins_with_this_version():
    version = re.search(r"^  version: '(.*)',$", (TOP / "meson.build").read_text(), re.M)[1]
    assert re.search(r"^## (.*)", (TOP / "CHANGELOG.md").read_text(), re.M)[1] == version
