"""Runs every YAML example in the README and the manual.

A YAML block starts with a comment that names its file. ` (fails)`, ` (invalid)` or ` (known bug)` may follow.
Any other block is a file when the line before it is `<!-- file: path -->`.
A spec that needs a real model is recorded against the loopback server, and then replayed. None may be skipped.
"""

import re
import shutil
import textwrap
from typing import NamedTuple

import pytest

from specrunner.load.find import is_spec_name
from tests.support.project import ROOT
from tests.support.serving import KEYS, served

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^(?: *<!-- file: (\S+) -->\n+)?( *)```(\w*)\n(.*?)^\2```$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"# (\S+\.\w+|\S*/\S+)(?: \((fails|invalid|known bug)\))?\n")


class Example(NamedTuple):
    path: str
    text: str
    verdict: str

    @property
    def is_spec(self):
        top, *rest = self.path.split("/")
        return top == "specs" and is_spec_name(rest[-1]) and not any(name.startswith(("_", ".")) for name in rest)

    @property
    def needs_a_model(self):
        return bool(re.search(r"\b(live: true|judge:|user:)", self.text))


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
    if any(result["outcome"] == "skipped" for result in results):
        return "known bug" if all(result["findings"] for result in results) else "skipped"
    is_red = any(result["outcome"] in ("failed", "error", "not_run") and not result["tolerated"] for result in results)
    return "fails" if is_red else "passes"


def check_verdicts(project, specs, *options, env=None):
    run = project.run(*(spec.path for spec in specs), "--json", "results.json", *options, env=env)

    results = project.json("results.json")
    every = results["tests"] + results["gates"]
    found = {spec.path: verdict_of([each for each in every if each["case"]["file"] == spec.path]) for spec in specs}
    assert found == {spec.path: spec.verdict for spec in specs}, run.out


def page_name(page):
    return page.stem


# tests/system/node runs the examples that need Node.
WITH_SPECS = [page for page in PAGES if page.stem != "typescript" and any(each.is_spec for each in examples(page))]


@pytest.mark.parametrize("page", WITH_SPECS, ids=page_name)
def test_examples_do_what_the_page_says(tmp_path, page):
    shutil.copytree(ROOT / "specs" / "agents", tmp_path / "specs" / "agents")
    with served(tmp_path) as (project, server):
        for files in rounds(page):
            for example in files:
                project.write(example.path, example.text.encode())
            specs = [example for example in files if example.is_spec]
            assert specs, f"No spec runs after this version of {[example.path for example in files]}"

            if to_record := [spec for spec in specs if spec.needs_a_model]:
                check_verdicts(project, to_record, "--record", "--live-jobs", 2, env=KEYS)
                assert server.calls
                server.calls.clear()
            check_verdicts(project, specs)
            assert not server.calls and not server.requests


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", _BLOCK.sub("", page.read_text(encoding="utf-8")))
    return re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose)


@pytest.mark.parametrize("page", list(filter(links, PAGES)), ids=page_name)
def test_links_lead_to_files(page):
    assert [target for target in links(page) if not (page.parent / target).exists()] == []


def test_a_page_with_examples_and_no_spec_is_tested_elsewhere():
    """Its files are pipelines, which test_ci_recipes.py and tests/system/test_pipelines.py are about."""
    kinds = {page.name: {example.is_spec for example in examples(page)} for page in PAGES}

    assert [name for name, is_spec in kinds.items() if is_spec == {False}] == ["ci.md"]
