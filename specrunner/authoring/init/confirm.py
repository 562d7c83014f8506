"""Runs a starter until each of its tests has passed every time, or has become a draft."""

from typing import Any

from specrunner.authoring.init.starter import Starter, StarterTest
from specrunner.authoring.trials import Prober
from specrunner.harness.probe import Probe
from specrunner.load.loader import Loader
from specrunner.load.test import Test
from specrunner.result import Finding, Result
from specrunner.tree import KeyPath

# An agent may choose its way at random, and a check that holds only by luck must not stay.
_MOST_RUNS = 10
# A first run is the slowest by far. Only an agent that needs a new worker for each test stays that slow.
_SECONDS_FOR_MORE_RUNS, _SECONDS_IN_NEW_WORKERS = 60, 5
_ROUNDS = 5


def confirm(starter: Starter, prober: Prober, path: str) -> list[Test]:
    """Gives the tests as they load from `path`."""
    waiting = starter.passing
    for rounds_left in reversed(range(_ROUNDS)):
        loaded = Loader().load(path, starter.text)
        if loaded.invalid:
            for test in starter.passing:
                test.make_draft(loaded.invalid.findings[0])
            return []
        pairs = [pair for pair in zip(starter.tests, loaded.tests, strict=True) if any(pair[0] is t for t in waiting)]
        waiting = []
        for (test, _), findings in zip(pairs, _findings(pairs, prober), strict=True):
            if findings and rounds_left and _loosened(test, findings):
                waiting.append(test)
            elif findings:
                test.make_draft(findings[0])
        if not waiting:
            break
    return Loader().load(path, starter.text).tests


def _findings(pairs: list[tuple[StarterTest, Test]], prober: Prober) -> list[list[Finding]]:
    """Each test is held to the snapshot of its trial run, and a quick one runs many times."""
    snapshots, tests = prober.runner.snapshots, [test for _, test in pairs]

    def play(some: list[Test]) -> list[Result]:
        return prober.play([(test, Probe(keeps_script=True)) for test in some])

    for drafted, test in pairs:
        snapshots.is_new(test, drafted.trial.snapshot)
    results = play(tests)
    found = [list(result.findings) for result in results]
    for index, test in enumerate(tests):
        # What a script makes the agent send may differ a little from the trial run, as in the ids of tool calls.
        if any(finding.change for finding in found[index]):
            snapshots.forget(test)
            found[index] = [finding for _ in range(2) for finding in play([test])[0].findings]
    seconds = _SECONDS_IN_NEW_WORKERS if prober.needs_new_workers else _SECONDS_FOR_MORE_RUNS
    times = min(_MOST_RUNS - 1, int(seconds / (sum(result.seconds for result in results) or 1)))
    for index, result in enumerate(play(tests * times)):
        found[index % len(tests)] += result.findings
    return found


def _loosened(test: StarterTest, findings: list[Finding]) -> bool:
    """Drop each check that does not hold. A test whose snapshot is not steady gets other checks in its place."""
    if any(finding.kind != "check" or finding.at[:1] != ("expect",) for finding in findings):
        return False
    if unsteady := next((each for each in findings if each.at[1] == "snapshot"), None):
        test.give_up_snapshot(unsteady)
        return True
    before, parts = test.keys["expect"], {_part_at(finding.at[1:]) for finding in findings}
    test.keys["expect"] = _without(before, parts, ()) or {"model_calls": len(test.trial.seen.model_calls)}
    return bool(test.keys["expect"] != before)


def _part_at(at: KeyPath) -> KeyPath:
    """The least that can go and leave a valid check: one phrase of a prompt, one key of the state, or all of it."""
    if at[0] == "sent":
        return at[:5] if at[3:4] == ("contains",) else at[:3]
    return at[:2] if at[0] == "state" else at[:1]


def _without(value: Any, parts: set[KeyPath], at: KeyPath) -> Any:
    if not any(part[: len(at)] == at for part in parts):
        return value
    if at in parts or not isinstance(value, dict | list):
        return None
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {key: rest for key, each in entries if (rest := _without(each, parts, (*at, key))) is not None}
    if kept.keys() <= {"call", "node"}:
        return None
    return kept if isinstance(value, dict) else list(kept.values())
