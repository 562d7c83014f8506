from specrunner.checks.check import Findings, check
from specrunner.matchers.model import OneOrMany
from specrunner.result import Finding
from specrunner.transcript import Ending, Transcript

GOOD_ENDINGS = ["goal_reached", "agent_finished"]


@check(example="[goal_reached, agent_gave_up]")
def ended(expected: OneOrMany[Ending], seen: Transcript) -> Findings:
    """How a simulated user's conversation may end. By default goal_reached or agent_finished."""
    if seen.ended is None:
        yield Finding("no conversation with a simulated user came to an end")
    elif seen.ended not in expected:
        yield Finding(f"the conversation ended as {seen.ended}", (), " or ".join(expected), seen.ended)
