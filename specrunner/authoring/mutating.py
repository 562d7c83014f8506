"""Breaks each agent of a suite in one way at a time, and sees whether the run would turn red."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from specrunner.authoring import breaks, drafting
from specrunner.authoring.trials import Trials
from specrunner.harness.mutation import Mutation
from specrunner.harness.probe import CHOICES, Probe
from specrunner.load.references import shown_reference
from specrunner.load.test import Test
from specrunner.matchers.model import as_written
from specrunner.result import Gate, Result
from specrunner.run.processes.hosts import Stopped
from specrunner.run.runner import Runner
from specrunner.worker.protocol import Job, Report


@dataclass(eq=False)
class Break:
    """`tests` reach it. `check` would notice it in the first of them or, if there is none, `new_test` would."""

    agent: str
    mutation: Mutation
    tests: list[Test] = field(default_factory=list)
    check: dict[str, Any] = field(default_factory=dict)
    new_test: tuple[Test, dict[str, Any]] | None = None
    noticed_by: Test | None = None
    tolerated: int = 0


class Misses:
    """Counts failures under each pass-rate gate, since one that a gate puts up with leaves the run green."""

    def __init__(self, earlier: "Misses | None" = None) -> None:
        self._counts: Counter[Gate] = Counter(earlier._counts if earlier else ())

    def turn_red(self, result: Result) -> bool:
        if result.outcome == "passed":
            return False
        gates = result.case.gates
        self._counts.update(gates)
        is_missed = any(1 - Fraction(self._counts[gate], gate.size) < Fraction(gate.threshold) for gate in gates)
        return result.outcome != "failed" or not gates or is_missed


class Mutator:
    def __init__(self, runner: Runner, tests: list[Test]) -> None:
        self._runner, self._misses = runner, Misses()
        self.tests = [test for test in tests if not test.skip and not test.real_models]
        self.breaks: list[Break] = []
        self.reruns = 0
        self._by_key: dict[tuple[str, Mutation], Break] = {}
        self._built: dict[str, str] = {}
        self._own_tools: dict[str, tuple[str, set[str]]] = {}

    def baseline(self) -> list[Result]:
        """Run the tests unbroken, to find the breaks. Gives the failures, if they make the run red."""
        runner, firsts = self._runner, {self._agent_of(test): test for test in self.tests}
        runner.keeps_transcripts = True

        def job(test: Test) -> Job | Report:
            made = runner.job(test)
            return replace(made, outlines=firsts[self._agent_of(test)] is test) if isinstance(made, Job) else made

        reached, failed, is_red = {}, {}, False
        for test, report in runner.pool.run([runner.task(test, test, job) for test in self.tests]):
            result = runner.result(test, report)
            is_red |= self._misses.turn_red(result)
            if report.outline and not test.setup.is_tool:
                self._own_tools[self._agent_of(test)] = _file_of(test), {tool.name for tool in report.outline.tools}
            if result.outcome != "passed":
                failed[test.case.id] = result
            elif result.transcript:
                reached[test.case.id] = breaks.reached(result.transcript, test.setup.is_tool)
        if runner.pool.hosts.is_stopped:
            raise Stopped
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
        misses = {each: Misses(self._misses) for each in self.breaks}
        waiting, start, size = self.breaks, 0, 1
        # Most breaks are noticed by one of their first tests, so the rounds start small.
        while waiting:
            pairs = [(each, test) for each in waiting for test in each.tests[start : start + size]]
            for (each, test), report in runner.pool.run([runner.task(pair[1], pair, self._job) for pair in pairs]):
                if each.noticed_by is None:
                    self.reruns += 1
                    result = runner.result(test, report)
                    each.noticed_by = test if misses[each].turn_red(result) else None
                    each.tolerated += result.outcome != "passed"
            if runner.pool.hosts.is_stopped:
                raise Stopped
            start, size = start + size, size * 4
            yield from (each for each in waiting if each.noticed_by or len(each.tests) <= start)
            waiting = [each for each in waiting if not each.noticed_by and len(each.tests) > start]

    def _job(self, pair: tuple[Break, Test]) -> Job | Report:
        return Report() if pair[0].noticed_by else self._runner.job(pair[1], pair[0].mutation)

    def _probe_unreached(self) -> None:
        """Have the model ask for each tool that no test runs, starting from a test that offers it."""
        for garbling in [each for each in self._by_key.values() if not each.tests]:
            agent, name = garbling.agent, garbling.mutation.target
            if garbling.mutation.kind != "garble_result":
                continue
            offering = self._by_key[agent, Mutation("withhold_tool", name)].tests
            base = next((test for test in offering if test.plan.input), offering[0])
            probes = [Probe(name, choice) for choice in CHOICES]
            results = Trials(self._runner).play([(base, probe) for probe in probes])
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
    return {
        "name": f"Uses {name}",
        "input": as_written(plan.input),
        "tool_mocks": {run.name: {"returns": probe.result_of(run.name)} for run in seen.tool_runs},
        "responses": drafting.responses(seen),
        "expect": {
            "executed": {
                "mode": "superset",
                "tools": [{"name": run.name, "result": probe.result_of(name)} for run in runs],
            }
        },
    }


def _file_of(test: Test) -> str:
    return test.setup.target.rpartition(":")[0]
