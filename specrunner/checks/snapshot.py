from specrunner.checks.check import Findings, check
from specrunner.failures import SnapshotTaken
from specrunner.matchers.model import Yes
from specrunner.signals import Signal
from specrunner.transcript import Transcript


@check(example="true", needs=Signal.MODEL_CALLS)
def snapshot(expected: Yes, seen: Transcript) -> Findings:
    """All that the agent's own code sent and did is as in its file under _snapshots/. --update writes that file."""
    if seen.new_snapshot is not None:
        yield SnapshotTaken("the run is not as in its snapshot", entries=seen.new_snapshot)
