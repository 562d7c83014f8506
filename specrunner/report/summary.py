"""How a whole run came out, in counts and in words. A gate is not a test, and is counted apart."""

from collections import Counter
from typing import Literal, NamedTuple

from specrunner.exit_codes import NO_TESTS
from specrunner.phrasing import counted
from specrunner.result import Run
from specrunner.run.outcome import exit_code

_TEST_LABELS = ("passed", "failed", "error", "invalid", "skipped", "not_run", "tolerated")
_NOUNS = {"error": "error", "invalid": "invalid spec"}
_GATE_WORDS = {"passed": "passed", "failed": "failed", "skipped": "not judged"}


class Conclusion(NamedTuple):
    status: Literal["passed", "failed", "skipped"]
    sentence: str


def conclusion(run: Run) -> Conclusion:
    if any(result.is_red for result in run.tests):
        return Conclusion("failed", "The run failed.")
    if run.failures:
        return Conclusion("failed", f"The run failed, because of {counted(len(run.failures), 'gate')}.")
    if any(result.outcome == "not_run" for result in run.tests):
        return Conclusion("skipped", "The run did not pass, because it was stopped early.")
    if exit_code(run) == NO_TESTS:
        return Conclusion("skipped", "The run did not pass, because no test ran.")
    if run.shard:
        return Conclusion("passed", f"Shard {run.shard.number} of {run.shard.count} passed.")
    return Conclusion("passed", "The run passed.")


def tally(run: Run) -> str:
    tests, gates = (Counter(result.label for result in results) for results in (run.tests, run.gates))
    of_tests = [
        counted(tests[label], _NOUNS[label]) if label in _NOUNS else f"{tests[label]:,} {label.replace('_', ' ')}"
        for label in _TEST_LABELS
        if tests[label]
    ]
    of_gates = [f"{counted(gates[label], 'gate')} {words}" for label, words in _GATE_WORDS.items() if gates[label]]
    return ", ".join([*(of_tests or ["No tests"]), *of_gates])
