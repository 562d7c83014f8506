"""Chooses how a run is compared with its recording."""

from collections.abc import Callable

from specrunner.harness.recording.made_ids import MadeIds
from specrunner.harness.recording.moments import Moments
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.harness.recording.version1 import Version1
from specrunner.masking import MASK
from specrunner.spec.recording import Recording
from specrunner.spec.test import Plan


def normalizers(
    recording: Recording, plan: Plan, made: MadeIds, seconds: Callable[[], float]
) -> tuple[Normalizer, Normalizer]:
    """That of the agent and the user, and that of the judge. `seconds` tells how long this run has taken."""
    if recording.version == 1 or not (clock := recording.clock):
        return Version1(plan.replay_ignore), Version1(plan.replay_ignore, minds_dates=True)
    starts = [plan.now or clock.now, *(turn.now for turn in plan.turns or () if turn.now)]
    moments = Moments(starts, lambda: max(clock.seconds, seconds()))
    shared = Normalizer(
        plan.replay_ignore, (each for each in recording.made if each and MASK not in each), made, moments
    )
    return shared, shared
