"""JUnit XML, as GitLab and Jenkins read it."""

import os
import re
import xml.etree.ElementTree as ET
from collections import Counter

from junit_xml import TestCase, TestSuite

from specrunner.report.explanation import explain, headline, verdict_lines
from specrunner.report.lines import cut, lines_of, one_line
from specrunner.result import Result, Run

# GitLab drops a report of more than 30 MB.
_MOST_BYTES = 28_000_000


def as_junit(run: Run) -> str:
    texts = [(_body(result), _output(result)) for result in run.results]
    limit = max((len(text) for pair in texts for text in pair), default=0)
    while len(encoded := _document(run, texts, limit)) > _MOST_BYTES and limit > 200:
        limit = min(limit // 2, 2 * _MOST_BYTES // len(texts) + 10_000)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{encoded.decode()}\n'


def _body(result: Result) -> str:
    return "\n".join(line.text for line in explain(result)) if result.findings else one_line(result.note)


def _output(result: Result) -> str:
    notes = [line.text for line in verdict_lines(result)] + [one_line(result.note)] if result.status == "passed" else []
    printed = "\n".join(filter(None, [*notes, "\n".join(lines_of(result.output))]))
    # GitLab and Jenkins would attach whatever file the agent's output names this way.
    return printed.replace("[[ATTACHMENT|", "[[ ATTACHMENT|")


def _document(run: Run, texts: list[tuple[str, str]], limit: int) -> bytes:
    by_file: dict[str, list[TestCase]] = {}
    names: Counter[tuple[str, str]] = Counter()
    for result, (body, output) in zip(run.results, texts, strict=True):
        classname, name = _classname(result.case.file), one_line(result.case.name).replace("\t", " ") or "(no name)"
        # GitLab silently drops a testcase whose names it has seen.
        names[classname, name] += 1
        if names[classname, name] > 1:
            name += f" ({names[classname, name]})"
        file = one_line(result.case.file) if run.junit_file_attribute else None
        case = TestCase(name, classname, result.seconds, cut(output, limit), file=file)
        _add_outcome(case, result, cut(body, limit))
        by_file.setdefault(result.case.file, []).append(case)
    root = ET.Element("testsuites", name="specrunner", time=f"{run.seconds:.3f}")
    for file, cases in by_file.items():
        root.append(suite := TestSuite(one_line(file), cases, timestamp=run.started).build_xml_doc())
        del suite.attrib["disabled"]
        for element in (suite, *suite):
            element.set("time", f"{float(element.get('time', 0)):.3f}")
    for total in ("tests", "failures", "errors"):
        root.set(total, str(sum(int(suite.attrib[total]) for suite in root)))
    ET.indent(root)
    return ET.tostring(root, encoding="unicode").encode()


def _add_outcome(case: TestCase, result: Result, body: str) -> None:
    # junit-xml writes a failure with no text as a pass.
    message = headline(result) or result.outcome
    if result.status == "failed":
        case.add_failure_info(message, body)
    elif result.status == "error":
        case.add_error_info(message, body)
    elif result.status == "skipped":
        case.add_skipped_info(f"Tolerated by the pass rate: {message}" if result.tolerated else message, body)


def _classname(file: str) -> str:
    """Jenkins splits it at the last dot, into a package and a class."""
    parts = [part.replace(".", "_") for part in os.path.splitext(file)[0].split("/") if part not in ("", "..")]
    return re.sub(r"\s", " ", one_line(".".join(parts)))
