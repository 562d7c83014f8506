"""Loads specs in this process, for the tests that need no agent."""

import textwrap

from specrunner.checks import CHECKS
from specrunner.load.loader import Loader
from specrunner.load.validation import validated
from specrunner.source import line_span
from specrunner.spec.test import Template
from specrunner.tree import as_typed

HEAD = "agent: a.py:agent\ntests:\n  - name: t\n"


def load(folder, content, name="spec.yaml"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)
    return Loader().load(str(path))


def with_keys(keys):
    """A spec whose one test has these keys, from line 4."""
    return HEAD + textwrap.indent(keys, "    ") + "\n"


def with_checks(checks):
    """A spec whose one test has these checks, from line 6."""
    return with_keys("input: hi\nexpect:\n" + textwrap.indent(checks, "  "))


def loaded_tests(folder, content, name="spec.yaml"):
    file = load(folder, content, name)
    assert not file.invalid, file.invalid.findings
    return file.tests


def plans(folder, content, name="spec.yaml"):
    return [test.plan for test in loaded_tests(folder, content, name)]


def errors(folder, content, name="spec.yaml"):
    """Each error as its line, the text above its caret, and its cause and hint."""
    file = load(folder, content, name)
    assert file.invalid and not file.tests
    return [
        (each.place.line, each.place.text[each.place.column - 1 :][: each.place.width], f"{each.cause}. {each.hint}")
        for each in file.invalid.findings
    ]


def findings(name, written, seen):
    """What a check, written as plain data, finds in a transcript."""
    problems = []
    template = validated(Template, as_typed({"expect": {name: written}}), line_span(""), problems)
    assert template, [problem.cause for problem in problems]
    return list(CHECKS[name].evaluate(template.expect[name], seen))
