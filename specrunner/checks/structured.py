from specrunner.checks.check import Findings, check
from specrunner.matchers.data import Data, data_miss
from specrunner.result import Finding
from specrunner.transcript import Transcript


@check(example="{city: Seoul, degrees: {$min: 20}}")
def structured(expected: Data, seen: Transcript) -> Findings:
    """The agent's structured response: a graph's structured_response, or the data that any other agent returns."""
    if seen.structured is None:
        yield Finding("the agent gave no structured response", hint="If the graph keeps it elsewhere, check state.")
    elif miss := data_miss(expected, seen.structured):
        yield miss.finding("the structured response")
