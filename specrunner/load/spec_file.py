"""Turns the documents of one spec file into tests."""

import os
import pickle
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import Any

from specrunner.checks import CHECKS
from specrunner.load.error_messages import meant
from specrunner.load.examples import example_of
from specrunner.load.inheritance import as_shared, overlay, with_whole_turns
from specrunner.load.rules import NO_AGENT, violations
from specrunner.load.test import Setup, Test, resolve_references, shown_agent
from specrunner.load.validation import check_against_schema, validated
from specrunner.load.variables import Scope, has_placeholder, names_used
from specrunner.load.variants import MAX_TESTS, Variant, by_row, refuse_misspelt_columns, row_place, rows_of, variants
from specrunner.matchers.operators import nfc
from specrunner.phrasing import suggestion
from specrunner.result import Case, Gate
from specrunner.source import Fatal, Problem, Span, place_of, shown_path
from specrunner.spec.test import SHARED_RESPONSES, FileHeader, Multiplication, Plan, Shared, SpecFile
from specrunner.tree import KEY, Map, Seq, locate

TIMEOUT = 30
TIMEOUT_WITH_REAL_MODEL = 120
_MAX_BAD_ROWS = 100
_SHARED = frozenset(Shared.model_fields)
_MULTIPLYING = frozenset(Multiplication.model_fields)
_ONCE = Multiplication.model_construct()


def _split(mapping: Map, keys: frozenset[str]) -> tuple[Map, Map]:
    chosen, rest = Map.of(), Map.of()
    for key in mapping:
        (chosen if key in keys else rest).take(key, mapping)
    return chosen, rest


def split_settings(document: Map, span: Span, problems: list[Problem], level: str) -> tuple[Map, Map]:
    """A document's settings, checked here in case no test uses them, and its other keys."""
    settings, rest = _split(document, _SHARED)
    if "responses" in rest:
        settings[SHARED_RESPONSES], settings.spans[SHARED_RESPONSES] = rest.pop("responses"), rest.spans["responses"]
    validated(Plan, Map.of({**settings, "name": "-"}, settings.spans), span, problems, level, filled=False)
    return settings, rest


class SpecFileBuilder:
    def __init__(self, path: str, problems: list[Problem], templated: bool, runnable: bool) -> None:
        self.tests: list[Test] = []
        self.datasets: set[str] = set()
        self._path, self._shown = path, shown_path(path)
        self._problems, self._templated, self._runnable = problems, templated, runnable
        self._names: dict[str, Span] = {}
        self._lacks_agent = False
        self._setups: dict[Setup, tuple[Setup, str]] = {}

    def add_document(self, document: Map, span: Span, project: Map) -> None:
        first = len(self.tests)
        settings, rest = split_settings(document, span, self._problems, "spec")
        definitions = rest.pop("tests", None)
        shared = as_shared(overlay(project, settings))
        header = validated(FileHeader, self._fill(rest, span, shared, {}, self._problems), span, self._problems, "spec")
        misspelt = set() if header else {meant(key, SpecFile.model_fields) for key in list(rest)[:20]}
        self._lacks_agent = "agent" in misspelt
        if definitions is None and "tests" in misspelt:
            return
        if not isinstance(definitions, Seq) or not definitions:
            cause = "tests is missing" if definitions is None else "tests takes a list of at least one test"
            hint = "Start each test with a dash: - name: ... If this file is no spec, start its name with _."
            self._problems.append(Problem(cause, locate(document, span, ("tests", KEY)), hint))
            return
        for definition, test_span in zip(definitions, definitions.spans, strict=True):
            try:
                self._add_definition(definition, test_span, shared)
            except Fatal:
                raise
            except Problem as problem:
                self._problems.append(problem)
        self._find_misplaced_checks(document, [document, project])
        if not self._problems:
            check_against_schema("spec", document, span, self._problems)
        if header and header.pass_rate:
            name = header.name or os.path.splitext(os.path.basename(self._path))[0]
            self._gate(first, name, header.pass_rate, locate(document, span, ("pass_rate",)))

    def _fill(self, tree: Map, span: Span, scope: Map, row: dict[str, Any], problems: list[Problem]) -> Any:
        if not self._templated:
            return tree
        variables = scope.get("vars")
        return Scope(variables if isinstance(variables, Map) else Map.of(), row, problems).fill(tree, span)

    def _add_definition(self, definition: Any, span: Span, shared: Map) -> None:
        if not isinstance(definition, Map):
            raise Problem("a test is a mapping, with a name", span)
        whole = with_whole_turns(overlay(self._with_template(definition, span, shared), definition))
        self._find_misplaced_checks(definition, [whole])
        multiplying, tree = _split(whole, _MULTIPLYING)
        unfilled = Map.of({key: tree.pop(key) for key in ("vars", "templates") if key in tree}, tree.spans)
        if unfilled.keys() & definition.keys():
            split_settings(_split(definition, frozenset(unfilled))[0], span, self._problems, "test")
        how = self._multiplication(multiplying, span, whole)
        if how is None:
            validated(Plan, tree, span, self._problems, filled=False)
            return
        wanted = names_used([tree, unfilled.get("vars")]) if how.cases else set()
        rows = rows_of(how, whole, span, wanted, self.datasets)
        if isinstance(defaults := unfilled.get("vars"), Map):
            refuse_misspelt_columns(rows, wanted, wanted & defaults.keys())
        first = len(self.tests)
        packed_tree = pickle.dumps(whole if multiplying else tree) if self._runnable else b""
        made, tried = [], set()
        found: list[tuple[Problem, Span | None]] = []
        for count, variant in enumerate(variants(how, rows, MAX_TESTS - first, locate(whole, span, ("name",)))):
            problems: list[Problem] = []
            if plan := self._plan(tree, span, whole, variant, problems):
                made.append((self._test(plan, tree, span, variant, packed_tree), variant))
            tried.add(variant.row)
            found += [(problem, variant.row) for problem in problems]
            if count - len(made) >= _MAX_BAD_ROWS:
                break
        self._problems += by_row(found, len(tried))
        if not made and not multiplying and isinstance(name := tree.get("name"), str) and not has_placeholder(name):
            self._reserve_name(name, locate(tree, span, ("name",)))
        self._name_and_add(made, tree, span, how.repeat)
        if how.pass_rate and made:
            name = str(tree["name"]) if len(made) > 1 else made[0][0].case.name
            self._gate(first, name, how.pass_rate, locate(whole, span, ("pass_rate",)))

    def _with_template(self, definition: Map, span: Span, shared: Map) -> Map:
        if not isinstance(name := definition.get("use"), str):
            return shared
        templates = overlay(shared, definition).get("templates")
        templates = templates if isinstance(templates, Map) else Map.of()
        if name not in templates:
            hint = suggestion(name, templates, "The templates")
            raise Problem(f"there is no template named {name}", locate(definition, span, ("use",)), hint)
        if not isinstance(templates[name], Map):
            return shared
        self._find_misplaced_checks(templates[name], [templates[name], definition, shared])
        return overlay(shared, templates[name])

    def _multiplication(self, keys: Map, span: Span, whole: Map) -> Multiplication | None:
        if not keys:
            return _ONCE
        known = len(self._problems)
        rows, rest = _split(keys, frozenset(["cases"] if isinstance(keys.get("cases"), Seq) else []))
        filled = overlay(rows, self._fill(rest, span, whole, {}, self._problems))
        return validated(Multiplication, filled, span, self._problems) if len(self._problems) == known else None

    def _plan(self, tree: Map, span: Span, whole: Map, variant: Variant, problems: list[Problem]) -> Plan | None:
        filled = self._fill(tree, span, whole, variant.values, problems)
        plan = validated(Plan, filled, span, problems, filled=not problems)
        for violation in violations(filled):
            # One line at the top of the file cures that for every test, so it is said once.
            if not (violation is NO_AGENT and self._lacks_agent):
                problems.append(Problem(violation.cause, locate(filled, span, violation.at), violation.hint))
            self._lacks_agent |= violation is NO_AGENT
            plan = None
        return None if problems else plan

    def _test(self, plan: Plan, tree: Map, span: Span, variant: Variant, packed_tree: bytes) -> Test:
        plan.stream = plan.stream or plan.checks("streamed")
        plan.live = plan.live or plan.deployed_at is not None
        made = resolve_references(plan, tree, span)
        if made not in self._setups:
            self._setups[made] = (made, shown_agent(made))
        setup, agent = self._setups[made]
        line = locate(tree, span, ("name",))[1] + 1
        tags = tuple(dict.fromkeys(plan.tags))
        case = Case(self._shown, plan.name, plan.name, line, tags, agent, variant.row and row_place(variant.row))
        real = plan.needs_real_model and not plan.tool
        timeout = plan.timeout or (TIMEOUT_WITH_REAL_MODEL if real else TIMEOUT)
        packed_plan = pickle.dumps(plan) if self._runnable else b""
        scripted = not (plan.live or plan.user)
        return Test(
            case,
            setup,
            self._path,
            span,
            timeout,
            plan.skip,
            real,
            packed_plan,
            packed_tree,
            scripted,
            variant.digest,
            plan.has_snapshot,
            plan.known_bug,
        )

    def _name_and_add(self, made: list[tuple[Test, Variant]], tree: Map, span: Span, repeat: int) -> None:
        named_at = locate(tree, span, ("name",))
        uses = Counter(test.case.name for test, _ in made)
        for test, variant in made:
            if example := example_of(variant.values, tree["name"], variant.label):
                test = replace(test, example=example)
            name = test.case.name
            if variant.label and (uses[name] > 1 or name == tree["name"]):
                name = f"{name} [{variant.label}]"
            for run in range(1, repeat + 1):
                full = f"{name} [run {run}]" if repeat > 1 else name
                if not self._reserve_name(full, named_at):
                    return
                if full == test.case.name:
                    self.tests.append(test)
                else:
                    case = replace(test.case, name=full, trial=name if repeat > 1 else None)
                    self.tests.append(replace(test, case=case))

    def _reserve_name(self, name: str, span: Span) -> bool:
        key = " ".join(nfc(name).split())
        if key in self._names:
            cause = f"the name {name} is already that of the test on line {self._names[key][1] + 1}"
            self._problems.append(Problem(cause, span, "CI servers drop tests that share a name."))
            return False
        self._names[key] = span
        return True

    def _gate(self, first: int, name: str, threshold: Fraction, span: Span) -> None:
        members = self.tests[first:]
        name = f"{name} (pass rate)"
        size = len([test for test in members if test.is_gated])
        gate = Gate(self._shown, name, str(threshold), size, place_of(span))
        self._reserve_name(name, span)
        self.tests[first:] = [
            test if not test.is_gated else replace(test, case=replace(test.case, gates=(*test.case.gates, gate)))
            for test in members
        ]

    def _find_misplaced_checks(self, holder: Map, readers: list[Any]) -> None:
        variables = holder.get("vars")
        if isinstance(variables, Map) and (suspects := variables.keys() & {*CHECKS, "expect", "responses"}):
            for name in suspects - names_used(readers):
                cause = f"{name} stands under vars, where nothing uses it"
                hint = "If it is meant as a check or a script, move it out of vars. If not, use it as "
                self._problems.append(Problem(cause, variables.spans[name][0], f"{hint}{{{{ {name} }}}}."))
