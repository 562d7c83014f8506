"""Finds what to paste for each unnoticed break. It has been seen to pass as it stands, and to fail with the break."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from specrunner.authoring.literal import literal
from specrunner.authoring.mutate.mutator import Break, Mutator
from specrunner.authoring.mutate.original import Original
from specrunner.authoring.responses import responses_of
from specrunner.authoring.trials import Prober, run_all
from specrunner.harness.mutation import Mutation
from specrunner.harness.probe import Probe
from specrunner.load.test import Test
from specrunner.masking import mask
from specrunner.matchers.model import as_written
from specrunner.run.runner import Runner
from specrunner.spec.settings import Settings
from specrunner.transcript import Transcript

_MOST_TRIES = 6
_NOT_FOR_A_NEW_TEST = ("expect", "skip", "tool_mocks")


@dataclass(eq=False)
class Suggestion:
    """Checks for one test, or a new test that is to stand beside it."""

    test: Test
    original: Original
    checks: dict[str, Any] = field(default_factory=dict)
    """Each takes the place of the test's own of that name, and holds all that it did."""
    new_test: dict[str, Any] | None = None
    breaks: list[Break] = field(default_factory=list)

    @property
    def own_checks(self) -> dict[str, Any]:
        return self.original.keys.get("expect") or {}


class Advisor:
    """The maker of suggestions for one run of mutate."""

    def __init__(self, runner: Runner, mutator: Mutator) -> None:
        self._runner, self._mutator = runner, mutator
        self._by_test: dict[tuple[str, int], Suggestion] = {}
        self._new_tests: dict[object, Suggestion | None] = {}

    def suggestion_for(self, missed: Break) -> Suggestion | None:
        """Those for the same test are one, and it grows."""
        if missed.tests:
            suggestions = (self._with_check(test, checks, missed) for test, checks in missed.telling_checks)
            found = next(filter(None, suggestions), None)
        else:
            key = missed.agent, missed.mutation.target, missed.mutation.detail
            found = self._new_tests[key] = self._new_tests.get(key) or self._new_test(missed)
        if found:
            found.breaks.append(missed)
        return found

    def _with_check(self, test: Test, candidates: list[dict[str, Any]], missed: Break) -> Suggestion | None:
        place = test.path, test.case.line
        found = self._by_test.get(place) or self._by_test.setdefault(place, Suggestion(test, Original(test)))
        usable = (_joined(found.own_checks, found.checks, literal(each)) for each in candidates if _is_public(each))
        for _, checks in zip(range(_MOST_TRIES), filter(None, usable), strict=False):
            tests = found.original.loaded_with(found.original.keys | {"expect": found.own_checks | checks})
            if (checks == found.checks or self._pass(tests)) and not self._pass(tests, missed.mutation):
                found.checks = checks
                return found
        return None

    def _pass(self, tests: list[Test], mutation: Mutation | None = None) -> bool:
        """Only a new test lacks its snapshot, and it is told so. A row that a gate tolerates may go on failing."""
        tests = [test for test in tests if not test.skip]
        reports = run_all(self._runner, [(test, mutation) for test in tests], self._runner.job)
        results = [self._runner.result(tests[index], report) for index, report in reports]
        counted = [each for each in results if each.case.id not in self._mutator.failing]
        return bool(counted) and all(finding.kind == "stale" for each in counted for finding in each.findings)

    def _new_test(self, missed: Break) -> Suggestion | None:
        for base, probe, result in self._mutator.probes_for(missed):
            if not (result.transcript and (expect := _reaching(missed.mutation, probe, result.transcript))):
                continue
            original, seen = Original(base), result.transcript
            kept = {key: each for key, each in original.keys.items() if key in Settings.model_fields}
            mocked = [run.name for run in seen.tool_runs if run.name not in base.plan.tool_mocks]
            mocks = {name: _optional(each) for name, each in (kept.get("tool_mocks") or {}).items()}
            made = {
                "input": as_written(base.plan.input or base.plan.fixed_turns()[0].input),
                "tool_mocks": mocks | literal(probe.mocks_of(mocked)),
                "responses": literal(responses_of(seen)),
                "expect": literal(expect | ({"interrupt": True} if seen.pauses else {})),
            }
            keys = {"name": self._free_name(missed.mutation, base)}
            keys |= {key: each for key, each in kept.items() if key not in _NOT_FOR_A_NEW_TEST}
            keys |= {key: literal(each) if key == "input" else each for key, each in made.items() if each}
            tests = original.loaded_with(keys)
            if (
                _is_public(keys)
                and self._is_safe(tests)
                and self._pass(tests)
                and not self._pass(tests, missed.mutation)
            ):
                return Suggestion(base, original, new_test=keys)
        return None

    def _is_safe(self, tests: list[Test]) -> bool:
        """Whether it runs no tool for real."""
        results = Prober(self._runner).play([(test, Probe(keeps_script=True)) for test in tests])
        return not any(finding.kind in ("fault", "error") for result in results for finding in result.findings)

    def _free_name(self, mutation: Mutation, base: Test) -> Any:
        name = f"Goes from {mutation.target} to {mutation.detail}" if mutation.detail else f"Uses {mutation.target}"
        taken = {test.case.name for test in self._mutator.all_tests if test.path == base.path}
        taken |= {each.new_test["name"] for each in self._new_tests.values() if each and each.new_test}
        return next(each for each in _numbered(name) if each not in taken)


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in itertools.count(2))


def _optional(mock: Any) -> Any:
    return [each | {"optional": True} for each in mock] if isinstance(mock, list) else mock | {"optional": True}


def _reaching(mutation: Mutation, probe: Probe, seen: Transcript) -> dict[str, Any] | None:
    """The check for a run that has reached the break."""
    if mutation.kind == "skip_branch":
        names = [node.name for node in seen.nodes]
        ends = [name for name in (mutation.detail, mutation.instead) if not name.endswith("__end__")]
        is_taken = (mutation.target, mutation.detail) in seen.edges
        return {"nodes": {"counts": {name: names.count(name) for name in ends}}} if is_taken else None
    runs = [run for run in seen.tool_runs if run.name == mutation.target and run.result is not None]
    tools = [{"name": run.name, "result": run.result} for run in runs]
    return {"executed": {"mode": "superset", "tools": tools}} if runs else None


def _is_public(data: Any) -> bool:
    """What is masked in the terminal could not be pasted from there."""
    return mask(str(data)) == str(data)


def _joined(own: dict[str, Any], added: dict[str, Any], new: dict[str, Any]) -> dict[str, Any] | None:
    """The added checks with one more. None, if it is not allowed beside one of its name."""
    ((name, check),) = new.items()
    old = added.get(name, own.get(name))
    if name == "sent":
        entries = [] if old is None else list(old) if isinstance(old, list) else [old]
        at = next(
            (index for index, each in enumerate(entries) if _merged(each, check[0]) and _same_calls(each, check[0])),
            None,
        )
        check = (
            [*entries, *check] if at is None else [*entries[:at], _merged(entries[at], check[0]), *entries[at + 1 :]]
        )
    elif name == "result" and name not in added:
        # A tool test that lets nonsense pass has nothing in this check to lose.
        pass
    elif old is not None and not (check := _merged(old, check)):
        return None
    return added | {name: check}


def _same_calls(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(str(one.get(key)) == str(other.get(key)) for key in ("call", "node"))


def _merged(old: Any, new: Any) -> Any:
    """None, if the two say different things in one place."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old if str(old) == str(new) else None
    shared = {key: _merged(old[key], new[key]) for key in old.keys() & new.keys()}
    return None if any(each is None and old[key] is not None for key, each in shared.items()) else old | new | shared
