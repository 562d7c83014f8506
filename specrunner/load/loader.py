"""Loads spec files, each with the project file above it."""

import os
from dataclasses import dataclass, field
from functools import cache

from specrunner.load.find import project_file
from specrunner.load.inheritance import as_shared, overlay
from specrunner.load.spec_file import SpecFileBuilder, split_settings
from specrunner.load.test import Test
from specrunner.load.validation import check_against_schema, validated
from specrunner.load.variables import has_placeholder
from specrunner.load.yaml_mistakes import not_a_mapping
from specrunner.load.yaml_reader import read_yaml
from specrunner.result import Case, Finding, Result
from specrunner.source import Fatal, Misread, Problem, place_of, shown_path
from specrunner.spec.test import ProjectHeader
from specrunner.tree import Map


@dataclass
class LoadedFile:
    """A file's tests, or why it has none."""

    tests: list[Test]
    invalid: Result | None
    sources: set[str]
    """All the files that went into it."""


@dataclass
class _Project:
    settings: Map = field(default_factory=Map.of)
    problems: list[Problem] = field(default_factory=list)
    text: str = ""


class Loader:
    """Loads specs. Unless `runnable`, it only checks and names tests: that is quicker."""

    def __init__(self, runnable: bool = True) -> None:
        self._runnable = runnable
        self._project_file = cache(project_file)
        self._project = cache(self._read_project)
        self.junit_file_attribute = True

    def load(self, path: str, text: str | None = None) -> LoadedFile:
        """With `text`, that is loaded as if it were in the file, which need not exist."""
        project_path = self._project_file(os.path.dirname(path))
        project = self._project(project_path)
        problems = list(project.problems)
        documents, text = read_yaml(path, problems, text=text)
        if not documents and not problems:
            problems.append(not_a_mapping(path, None, "a spec"))
        templated = has_placeholder([text, project.text])
        builder = SpecFileBuilder(path, problems, templated, self._runnable)
        # Without the project's settings, every test would seem to lack its agent and its variables.
        if project.problems and not project.settings:
            documents = []
        try:
            for document, span in documents:
                if isinstance(document, Map):
                    builder.add_document(document, span, project.settings)
                else:
                    problems.append(not_a_mapping(path, span, "a spec"))
        except Fatal as problem:
            problems.append(problem)
        sources = {path, *builder.datasets, *filter(None, [project_path])}
        if problems:
            return LoadedFile([], invalid_file(path, problems), sources)
        return LoadedFile(builder.tests, None, sources)

    def _read_project(self, path: str | None) -> _Project:
        project = _Project()
        if path is None:
            return project
        documents, project.text = read_yaml(path, project.problems)
        for document, span in documents:
            if not isinstance(document, Map):
                project.problems.append(not_a_mapping(path, span, "specrunner.yaml"))
                continue
            settings, rest = split_settings(document, span, project.problems, "project")
            header = validated(ProjectHeader, rest, span, project.problems, "project")
            if header and header.junit and not header.junit.file_attribute:
                self.junit_file_attribute = False
            if not project.problems:
                check_against_schema("project", document, span, project.problems)
            project.settings = as_shared(overlay(project.settings, settings))
        return project


def invalid_file(path: str, problems: list[Problem]) -> Result:
    misread: dict[tuple[str, int], Problem] = {}
    for problem in sorted((each for each in problems if isinstance(each, Misread)), key=lambda each: each.span[:3]):
        misread.setdefault(problem.span[:2], problem)
    distinct = {(each.span, each.cause): each for each in reversed(problems) if each.span[:2] not in misread}
    ordered = sorted([*misread.values(), *distinct.values()], key=lambda each: (each.span[0] != path, each.span))
    findings = tuple(Finding(each.cause, hint=each.hint, kind="error", place=place_of(each.span)) for each in ordered)
    return Result(Case(shown_path(path), "(invalid spec)"), "invalid", findings)
