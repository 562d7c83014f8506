"""Which requests count as the one that was recorded."""

import pytest

from specrunner.harness.event_log import EventLog, StopTest
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.harness.recording.recorder import Recorder
from specrunner.harness.recording.replay import Replay
from specrunner.load.validation import validated
from specrunner.source import line_span
from specrunner.spec.recording import Recording
from specrunner.transcript import Message, ModelCall, ToolOutline
from specrunner.tree import as_typed

OLD_ID, NEW_ID = "0b9e4c1e-5a53-4d0e-9d55-0c4f6f1a7e11", "7f3a2b10-1c2d-4e5f-8a9b-123456789abc"


def request(*texts, model="gpt", description="Books a seat."):
    messages = tuple(Message("user", text) for text in texts)
    return Request(ModelCall(model, messages), tools={"book": ToolOutline("book", description, {})})


def replay_of(*exchanges, role="agent", ignored=()):
    recorder, log = Recorder(Normalizer(ignored)), EventLog(print)
    for sent, said in exchanges:
        recorder.add("agent", sent, Reply(said))
    recording = validated(Recording, as_typed(recorder.as_recording("t", passed=True)), line_span(""), [])
    return Replay(recording.responses, role, Normalizer(ignored), log), log


def test_requests_are_found_in_any_order_and_by_all_that_they_hold():
    replay, log = replay_of((request("a"), "first"), (request("a", "b"), "second"))

    assert [replay.answer(each).text for each in (request("a", "b"), request("a"))] == ["second", "first"]
    replay.finish()
    assert log.faults == []


def test_an_id_made_in_this_run_takes_the_place_of_the_recorded_one():
    replay, _ = replay_of((request(f"Ticket {OLD_ID}"), f"Closed {OLD_ID}"))

    assert replay.answer(request(f"Ticket {NEW_ID}")).text == f"Closed {NEW_ID}"


def test_text_named_by_replay_ignore_may_differ():
    replay, _ = replay_of((request("Build B-17"), "ok"), ignored=[r"B-\d+"])

    assert replay.answer(request("Build B-20")).text == "ok"


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (request("Seat 1B"), "is sent something else"),
        (request("Seat 1A", "And a meal"), "is sent something else"),
        (request("Seat 1A", model="claude"), "is another one"),
        (request("Seat 1A", description="Cancels a seat."), "is offered other tools"),
    ],
)
def test_a_changed_request_is_stale(changed, words):
    replay, log = replay_of((request("Seat 1A"), "ok"))

    with pytest.raises(StopTest, match=words):
        replay.answer(changed)
    assert [fault.kind for fault in log.faults] == ["stale"]


def test_a_judge_is_not_sent_another_date():
    replay, _ = replay_of((request("Booked for 2001-03-04"), "met"), role="judge")

    with pytest.raises(StopTest, match="other dates"):
        replay.answer(request("Booked for 2001-03-05"))


def test_one_call_too_many_or_too_few_is_stale():
    replay, log = replay_of((request("a"), "ok"))
    replay.finish()
    assert "1 call fewer" in log.faults[0].cause

    replay.answer(request("a"))
    with pytest.raises(StopTest, match="more calls"):
        replay.answer(request("a"))
