"""Breaks each agent of a suite in one way at a time, and sees whether the run would turn red."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from specrunner.authoring.mutate import breaks
from specrunner.authoring.responses import responses_of
from specrunner.authoring.trials import Prober, run_all
from specrunner.harness.mutation import Mutation
from specrunner.harness.probe import CHOICES, Probe
from specrunner.load.references import shown_reference, split_reference
from specrunner.load.test import Test
from specrunner.matchers.model import as_written
from specrunner.result import Gate, Result
from specrunner.run.gates import turns_run_red
from specrunner.run.runner import Runner
from specrunner.worker.protocol import Job, Report


@dataclass(eq=False)
class Break:
    """One way to break one agent, and what came of it."""

    agent: str
    mutation: Mutation
    tests: list[Test] = field(default_factory=list)
    """The tests that reach it."""
    check: dict[str, Any] = field(default_factory=dict)
    """Would notice it in the first of those tests."""
    new_test: tuple[Test, dict[str, Any]] | None = None
    """If no test reaches it: the test to take settings from, and a new one that would notice it."""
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
        self.tests = [test for test in tests if not test.skip and test.is_scripted]
        # A recorded verdict is out of date after any break, which would pass for noticing it.
        runner.asks_judges = False
        self.breaks: list[Break] = []
        self.reruns = 0
        self._by_key: dict[tuple[str, Mutation], Break] = {}
        self._built: dict[str, str] = {}
        self._steady: set[str] = set()
        self._own_tools: dict[str, tuple[str, set[str]]] = {}

    def baseline(self) -> list[Result]:
        """Run the tests unbroken, to find the breaks. Gives the failures, if they make the run red."""
        runner, firsts = self._runner, {self._agent_of(test): test for test in self.tests}
        runner.keeps_transcripts = True

        def job(test: Test, outlines: bool) -> Job | Report:
            made = runner.job(test)
            return replace(made, outlines=outlines) if isinstance(made, Job) else made

        trials = [(test, firsts[self._agent_of(test)] is test) for test in self.tests]
        reached, failed, is_red = {}, {}, False
        for index, report in run_all(runner, trials, job):
            test = self.tests[index]
            result = runner.result(test, report)
            is_red |= turns_run_red(result, self._misses)
            if report.outline and not test.setup.is_tool:
                self._own_tools[self._agent_of(test)] = _file_of(test), {tool.name for tool in report.outline.tools}
            if result.outcome != "passed":
                failed[test.case.id] = result
            elif result.transcript:
                reached[test.case.id] = breaks.reached(result.transcript, test.setup.is_tool)
        if is_red:
            return [failed[test.case.id] for test in self.tests if test.case.id in failed]
        self._gather(reached)
        self._probe_unreached()
        self.breaks = sorted(self._by_key.values(), key=lambda each: each.agent)
        return []

    def _gather(self, reached: dict[str, dict[Mutation, dict[str, Any]]]) -> None:
        # A test under no gate can turn the run red by itself, so those come first.
        ordered = sorted(self.tests, key=lambda test: (test.setup.is_tool, bool(test.case.gates)))
        for test in ordered:
            for mutation, check in reached.get(test.case.id, {}).items():
                for agent in self._served_by(test, mutation.target):
                    found = self._break(agent, mutation)
                    found.tests.append(test)
                    found.check = found.check or check
                    if mutation.kind == "withhold_tool" and mutation.target in self._own_tools.get(agent, ("", ()))[1]:
                        # If no test runs the tool, nothing would notice its failing.
                        for each in breaks.of_tool(mutation.target):
                            self._break(agent, each)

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
        runner.keeps_transcripts = False
        misses = {each: self._misses.copy() for each in self.breaks}
        waiting, start, size = self.breaks, 0, 1
        # Most breaks are noticed by one of their first tests, so the rounds start small.
        while waiting:
            trials = [(test, each) for each in waiting for test in each.tests[start : start + size]]
            reports = dict(run_all(runner, trials, lambda test, each: runner.job(test, each.mutation)))
            for index, (test, each) in enumerate(trials):
                if each.noticed_by is None:
                    self.reruns += 1
                    result = runner.result(test, reports[index])
                    if result.outcome != "passed":
                        result = self._against_control(test, each.mutation)
                    if turns_run_red(result, misses[each]):
                        each.noticed_by = test
                    elif result.outcome != "passed":
                        each.tolerated += 1
            start, size = start + size, size * 4
            yield from (each for each in waiting if each.noticed_by or len(each.tests) <= start)
            waiting = [each for each in waiting if not each.noticed_by and len(each.tests) > start]

    def _against_control(self, test: Test, mutation: Mutation) -> Result:
        """The test under the break once more, alone, and straight after it has passed without it."""
        # Twice the first time, as a test may trip over what its last run left behind, and clear that away as it does.
        for _ in range(1 if test.case.id in self._steady else 2):
            if (control := self._run_alone(test, None)).outcome != "passed":
                raise Unsteady(control)
        self._steady.add(test.case.id)
        return self._run_alone(test, mutation)

    def _run_alone(self, test: Test, mutation: Mutation | None) -> Result:
        [(_, report)] = run_all(self._runner, [(test, mutation)], self._runner.job)
        return self._runner.result(test, report)

    def _probe_unreached(self) -> None:
        """Have the model ask for each tool that no test runs, starting from a test that offers it."""
        for garbling in [each for each in self._by_key.values() if not each.tests]:
            agent, name = garbling.agent, garbling.mutation.target
            if garbling.mutation.kind != "garble_result":
                continue
            offering = self._by_key[agent, Mutation("withhold_tool", name)].tests
            base = next((test for test in offering if test.plan.input), offering[0])
            probes = [Probe(name, choice) for choice in CHOICES]
            results = Prober(self._runner).play([(base, probe) for probe in probes])
            drafted = next(filter(None, map(functools.partial(_test_of_tool, base), probes, results)), None)
            for mutation in breaks.of_tool(name):
                self._by_key[agent, mutation].new_test = (base, drafted) if drafted else None
                if not drafted and any(_is_only_a_signal(name, result) for result in results):
                    del self._by_key[agent, mutation]


def _is_only_a_signal(name: str, result: Result) -> bool:
    """The agent acts on the request itself, as on a tool named Done, and the tool's code is never run."""
    seen = result.transcript
    if not seen or seen.pauses or any(each.kind in ("error", "aftermath") for each in result.findings):
        return False
    was_answered = name in {each.name for each in seen.tool_runs} | {each.name for each in seen.messages}
    return not was_answered and any(call.name == name for call in seen.tool_calls)


def _test_of_tool(base: Test, probe: Probe, result: Result) -> dict[str, Any] | None:
    seen, plan, name = result.transcript, base.plan, str(probe.tool)
    if not seen or seen.error or seen.pauses or plan.input is None:
        return None
    if not (runs := [run for run in seen.tool_runs if run.name == name and run.result is not None]):
        return None
    tools = [{"name": name, "result": probe.result_of(name)} for _ in runs]
    return {
        "name": f"Uses {name}",
        "input": as_written(plan.input),
        "tool_mocks": probe.mocks_of(run.name for run in seen.tool_runs),
        "responses": responses_of(seen),
        "expect": {"executed": {"mode": "superset", "tools": tools}},
    }


def _file_of(test: Test) -> str:
    return split_reference(test.setup.target).where
