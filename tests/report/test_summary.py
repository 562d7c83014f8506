"""The last two lines of a run."""

import pytest

from specrunner.report.summary import conclusion, tally
from specrunner.result import Case, Result, Shard
from tests.support.made_up_runs import run_of


@pytest.mark.parametrize(
    ("tests", "gates", "shard", "sentence", "counts"),
    [
        ("passed skipped", "passed", None, "The run passed.", "1 passed, 1 skipped, 1 gate passed"),
        ("failed error", "failed", None, "The run failed.", "1 failed, 1 error, 1 gate failed"),
        ("passed invalid", "", None, "The run failed.", "1 passed, 1 invalid spec"),
        ("passed", "failed failed", None, "The run failed, because of 2 gates.", "1 passed, 2 gates failed"),
        ("passed not_run", "", None, "The run did not pass, because it was stopped early.", "1 passed, 1 not run"),
        ("skipped", "", None, "The run did not pass, because no test ran.", "1 skipped"),
        ("", "", None, "The run did not pass, because no test ran.", "No tests"),
        ("passed", "skipped", Shard(1, 2, ""), "Shard 1 of 2 passed.", "1 passed, 1 gate not judged"),
    ],
)
def test_gates_are_counted_apart_and_the_outcome_is_said_in_words(tests, gates, shard, sentence, counts):
    tests, gates = (tuple(Result(Case("a.yaml", "a"), each) for each in it.split()) for it in (tests, gates))

    run = run_of(tests, gates=gates, shard=shard)

    assert (conclusion(run).sentence, tally(run)) == (sentence, counts)
