"""Breaks each agent of a suite in one way at a time, and sees whether the run would turn red."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice
from typing import Any

from specrunner.authoring.discover.agents import is_for_node
from specrunner.authoring.mutate import breaks
from specrunner.authoring.mutate.differences import telling_apart
from specrunner.authoring.trials import Prober, run_all
from specrunner.harness.mutation import ONLY_GUARDED, UNBROKEN, Mutation, texts_given
from specrunner.harness.probe import Probe
from specrunner.load.references import shown_reference, split_reference
from specrunner.load.test import Test
from specrunner.matchers.model import as_written
from specrunner.result import Gate, Result
from specrunner.run.gates import turns_run_red
from specrunner.run.processes.pool import Pool
from specrunner.run.runner import Runner
from specrunner.transcript import Outline, Transcript
from specrunner.worker.protocol import Job, Report

_MOST_TELLING_TESTS, _MOST_TELLING_CHECKS, _CHOICES = 3, 20, 6


@dataclass(eq=False)
class Break:
    """One way to break one agent, and what came of it."""

    agent: str
    mutation: Mutation
    tests: list[Test] = field(default_factory=list)
    """The tests that reach it."""
    nearest: list[Test] = field(default_factory=list)
    """If none does, those that come close: they offer the tool, or reach the start of the branch."""
    telling_checks: list[tuple[Test, list[dict[str, Any]]]] = field(default_factory=list)
    """For a few tests that ran otherwise under it, the checks that might show that."""
    noticed_by: Test | None = None
    tolerated: int = 0
    """How many tests failed under it, and were tolerated by a gate."""


class Unsteady(Exception):
    """A test that passed at first has failed with nothing broken."""

    def __init__(self, result: Result) -> None:
        self.result = result


class Mutator:
    """Finds the breaks that the scripted tests reach, and tries each."""

    def __init__(self, runner: Runner, tests: list[Test]) -> None:
        self._runner, self._misses = runner, Counter[Gate]()
        self.all_tests = tests
        self.tests = [test for test in tests if test.is_gated and test.is_scripted]
        self.failing: set[str] = set()
        """The ids of the tests that fail with nothing broken, and that a gate tolerates."""
        # A recorded verdict is out of date after any break, which would pass for noticing it.
        runner.asks_judges = False
        self.breaks: list[Break] = []
        self.untried: list[Break] = []
        self.reruns = 0
        self._by_key: dict[tuple[str, Mutation], Break] = {}
        self._built: dict[str, str] = {}
        self._is_for_node = cache(is_for_node)
        """Only the routes of graphs in Python can be broken."""
        self._steady: set[str] = set()
        self._seen: dict[str, Transcript] = {}
        self._outlines: dict[str, Outline] = {}
        self._signals: dict[tuple[str, str], bool] = {}
        self._own_tools: dict[str, tuple[str, set[str]]] = {}

    def baseline(self) -> list[Result]:
        """Run the tests unbroken, to find the breaks. Gives the failures, if they make the run red."""
        runner, firsts = self._runner, {self._agent_of(test): test for test in self.tests}
        runner.keeps_transcripts = True

        def job(test: Test, outlines: bool) -> Job | Report:
            made = runner.job(test, UNBROKEN)
            return replace(made, outlines=outlines) if isinstance(made, Job) else made

        trials = [(test, firsts[self._agent_of(test)] is test) for test in self.tests]
        failed, is_red = {}, False
        for index, report in run_all(runner, trials, job):
            test = self.tests[index]
            result = runner.result(test, report)
            is_red |= turns_run_red(result, self._misses)
            if report.outline and not test.setup.is_tool:
                self._outlines[self._agent_of(test)] = report.outline
                self._own_tools[self._agent_of(test)] = _file_of(test), {tool.name for tool in report.outline.tools}
            if result.outcome != "passed":
                failed[test.case.id] = result
            elif result.transcript:
                self._seen[test.case.id] = result.transcript
        if is_red:
            return [failed[test.case.id] for test in self.tests if test.case.id in failed]
        self.failing = set(failed)
        passing = (test for test in self.tests if test.case.id in self._seen)
        ordered = sorted(passing, key=_rank)
        self._gather(ordered)
        self._gather_of_whole(
            [test for test in ordered if not (test.setup.is_tool or self._is_for_node(test.setup.target))]
        )
        self._leave_out_unguarded(ordered)
        checks = {test.case.id: str(as_written(test.plan.every_expect())) for test in ordered}
        for each in self._by_key.values():
            each.tests.sort(key=lambda test: (_rank(test), not breaks.may_notice(checks[test.case.id], each.mutation)))
        self.breaks = sorted(
            (each for each in self._by_key.values() if not self._is_void(each)), key=lambda each: each.agent
        )
        return []

    def _gather(self, tests: list[Test]) -> None:
        for test in tests:
            for mutation in breaks.reached(self._seen[test.case.id], texts_given(test.plan)):
                if mutation.opens_new_ways and self._is_for_node(test.setup.target):
                    continue
                for agent in self._served_by(test, mutation.target):
                    self._break(agent, mutation).tests.append(test)
                    if mutation.kind == "withhold_tool" and mutation.target in self._own_tools.get(agent, ("", ()))[1]:
                        # If no test runs the tool, nothing would notice its failing.
                        for each in breaks.of_tool(mutation.target):
                            self._break(agent, each).nearest.append(test)

    def _gather_of_whole(self, tests: list[Test]) -> None:
        """Branches and guards, which are known only from the outline and all of an agent's tests."""
        by_agent: dict[str, list[tuple[Test, set[tuple[str, str]]]]] = defaultdict(list)
        for test in tests:
            by_agent[self._agent_of(test)].append((test, set(self._seen[test.case.id].edges)))
        for agent, runs in by_agent.items():
            outline = self._outlines.get(agent, Outline())
            for mutation in breaks.branches(outline, {edge for _, edges in runs for edge in edges}):
                found = self._break(agent, mutation)
                found.tests = [test for test, edges in runs if (mutation.target, mutation.detail) in edges]
                found.nearest = [test for test, edges in runs if any(mutation.target == start for start, _ in edges)]
            for name in outline.guards:
                self._break(agent, Mutation("skip_guard", name)).tests = [test for test, _ in runs]

    def _leave_out_unguarded(self, tests: list[Test]) -> None:
        """A break that opens new ways is tried only in tests that need no real service, program or file."""
        opening = {key: each for key, each in self._by_key.items() if each.mutation.opens_new_ways}
        used = {test.case.id for each in opening.values() for test in each.tests}
        trials = [(test, ONLY_GUARDED) for test in tests if test.case.id in used and not test.setup.allow_hosts]
        reports = run_all(self._runner, trials, self._runner.job)
        safe = {trials[index][0].case.id for index, report in reports if not report.findings}
        for key, each in opening.items():
            is_reached, each.tests = bool(each.tests), [test for test in each.tests if test.case.id in safe]
            if is_reached and not each.tests:
                self.untried.append(self._by_key.pop(key))

    def _served_by(self, test: Test, tool: str) -> list[str]:
        """A tool test speaks for the agents in the tool's own file that have it, or else for the only one that does."""
        if not test.setup.is_tool:
            return [self._agent_of(test)]
        owners = {agent: file for agent, (file, tools) in self._own_tools.items() if tool in tools}
        beside = [agent for agent, file in owners.items() if file == _file_of(test)]
        return beside or (list(owners) if len(owners) == 1 else [self._agent_of(test)])

    def _agent_of(self, test: Test) -> str:
        """An agent that is built in YAML has no name, so it goes by the first test of it."""
        if test.setup.built:
            return self._built.setdefault(test.setup.built, f"the agent of {test.case.file}:{test.case.line}")
        return test.case.agent or shown_reference(test.setup.target)

    def _break(self, agent: str, mutation: Mutation) -> Break:
        return self._by_key.setdefault((agent, mutation), Break(agent, mutation))

    def try_each(self) -> Iterator[Break]:
        """Each break when its verdict is in."""
        runner = self._runner
        runner.keeps_transcripts = True
        misses = {each: self._misses.copy() for each in self.breaks}
        waiting, start, size = self.breaks, 0, 1
        # Most breaks are noticed by one of their first tests, so the rounds start small.
        while waiting:
            trials = [(test, each) for each in waiting for test in each.tests[start : start + size]]
            reports = dict(run_all(runner, trials, lambda test, each: runner.job(test, each.mutation)))
            self.reruns += len(trials)
            self._judge(
                [(*trial, runner.result(trial[0], reports[index])) for index, trial in enumerate(trials)], misses
            )
            start, size = start + size, size * 4
            yield from (each for each in waiting if each.noticed_by or len(each.tests) <= start)
            waiting = [each for each in waiting if not each.noticed_by and len(each.tests) > start]
        # A node that does nothing at all is no fault of the tests, unless it is meant to guard something.
        self.breaks = [each for each in self.breaks if not _is_an_idle_node(each)]

    def _judge(self, results: list[tuple[Test, Break, Result]], misses: dict[Break, Counter[Gate]]) -> None:
        failures: dict[Break, list[Test]] = defaultdict(list)
        for test, each, result in results:
            if result.outcome == "passed":
                self._note_differences(each, test, result)
            else:
                failures[each].append(test)
        while firsts := [(tests.pop(0), each) for each, tests in failures.items() if tests and not each.noticed_by]:
            for (test, each), result in zip(firsts, self._against_control(firsts), strict=True):
                if turns_run_red(result, misses[each]):
                    each.noticed_by = test
                elif result.outcome != "passed":
                    each.tolerated += 1

    def _note_differences(self, each: Break, test: Test, result: Result) -> None:
        if result.transcript and len(each.telling_checks) < _MOST_TELLING_TESTS:
            checks = list(islice(telling_apart(self._seen[test.case.id], result.transcript), _MOST_TELLING_CHECKS))
            each.telling_checks += [(test, checks)] if checks else []

    def _against_control(self, failures: list[tuple[Test, Break]]) -> list[Result]:
        """Each test under its break once more, alone, and straight after it has passed without it."""
        trials: list[tuple[Test, Mutation | None]] = []
        for test, each in failures:
            # Twice at first, as a test may trip over what its last run left behind, and clear that away as it does.
            trials += [(test, None)] * (1 if test.case.id in self._steady else 2) + [(test, each.mutation)]
            self._steady.add(test.case.id)
        alone = replace(self._runner, pool=Pool(self._runner.pool.hosts, 1, 1))
        reports = dict(run_all(alone, trials, alone.job))
        results = [(each, self._runner.result(test, reports[index])) for index, (test, each) in enumerate(trials)]
        for mutation, result in results:
            if mutation is None and result.outcome != "passed":
                raise Unsteady(result)
        return [result for mutation, result in results if mutation]

    def probes_for(self, unreached: Break) -> Iterator[tuple[Test, Probe, Result]]:
        """Runs in which the model may reach it, each from one of the user's tests."""
        near = [test for test in unreached.nearest if test.plan.fixed_turns()]
        if not (base := next((test for test in near if test.plan.input), near[0] if near else None)):
            return
        if unreached.mutation.kind == "skip_branch":
            offered = dict.fromkeys(name for call in self._seen[base.case.id].model_calls for name in call.tools)
            probes = [*(Probe(choice=each) for each in range(_CHOICES)), *(Probe((name,)) for name in offered)]
        else:
            probes = [Probe((unreached.mutation.target,), choice) for choice in range(_CHOICES)]
        for probe in probes:
            yield base, probe, Prober(self._runner).play([(base, probe)])[0]

    def _is_void(self, each: Break) -> bool:
        """The agent acts on the request itself, as on a tool named Done, and the tool's code is never run."""
        if each.tests or each.mutation.kind == "skip_branch":
            return False
        name = each.mutation.target
        if (each.agent, name) not in self._signals:
            results = (result for _, _, result in self.probes_for(each))
            seen = next(filter(partial(_has_asked_for, name), results), None)
            self._signals[each.agent, name] = seen is not None and _is_only_a_signal(name, seen)
        return self._signals[each.agent, name]


def _rank(test: Test) -> tuple[bool, bool]:
    """A test under no gate can turn the run red by itself, so those come first."""
    return test.setup.is_tool, bool(test.case.gates)


def _is_an_idle_node(each: Break) -> bool:
    is_unseen = not (each.noticed_by or each.tolerated or each.telling_checks)
    return is_unseen and each.mutation.kind == "skip_node" and not breaks.is_guard(each.mutation.target)


def _has_asked_for(name: str, result: Result) -> bool:
    return bool(result.transcript and any(call.name == name for call in result.transcript.tool_calls))


def _is_only_a_signal(name: str, result: Result) -> bool:
    seen = result.transcript
    if not seen or seen.pauses or any(each.kind == "error" for each in result.findings):
        return False
    return name not in {each.name for each in seen.tool_runs} | {each.name for each in seen.messages}


def _file_of(test: Test) -> str:
    return split_reference(test.setup.target).where
