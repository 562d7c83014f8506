"""Runs every YAML example in the README and the manual.

A YAML block starts with a comment that names its file, and ` (fails)` or ` (invalid)` if it is not meant to pass.
Any other block is a file when the line before it is `<!-- file: path -->`.
"""

import re
import shutil
import textwrap
from typing import NamedTuple

import pytest

from specrunner.load.find import is_spec_name
from tests.support.project import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^(?: *<!-- file: (\S+) -->\n+)?( *)```(\w*)\n(.*?)^\2```$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"# (\S+\.\w+|\S*/\S+)(?: \((fails|invalid)\))?\n")


class Example(NamedTuple):
    path: str
    text: str
    verdict: str

    @property
    def is_spec(self):
        top, *rest = self.path.split("/")
        return top == "specs" and is_spec_name(rest[-1]) and not any(name.startswith(("_", ".")) for name in rest)


def examples(page):
    for path, _, language, block in _BLOCK.findall(page.read_text(encoding="utf-8")):
        text = textwrap.dedent(block)
        if language in ("yaml", "yml"):
            heading = _HEADING.match(text)
            assert heading, f"This YAML block does not start with a comment that names its file:\n{text}"
            yield Example(heading[1], text, heading[2] or "passes")
        elif path:
            yield Example(path, text, "passes")


def rounds(page):
    """The first version of each file, then the second of those that the page shows twice, and so on."""
    left = list(examples(page))
    while left:
        first = list({example.path: example for example in reversed(left)}.values())
        left = [example for example in left if example not in first]
        yield first


def verdict_of(results):
    assert results, "no test came of it"
    if any(result["outcome"] == "invalid" for result in results):
        return "invalid"
    is_red = any(result["outcome"] in ("failed", "error", "not_run") and not result["tolerated"] for result in results)
    return "fails" if is_red else "passes"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_do_what_the_page_says(project, page):
    shutil.copytree(ROOT / "specs" / "agents", project.folder / "specs" / "agents")
    for files in rounds(page):
        for example in files:
            project.write(example.path, example.text.encode())
        specs = [example for example in files if example.is_spec]
        if not specs:
            continue

        run = project.run(*(spec.path for spec in specs), "--json", "results.json")

        results = project.json("results.json")
        every = results["tests"] + results["gates"]
        found = {spec.path: verdict_of([each for each in every if each["case"]["file"] == spec.path]) for spec in specs}
        assert found == {spec.path: spec.verdict for spec in specs}, run.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", _BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose)

    assert [target for target in targets if not (page.parent / target).exists()] == []
