"""Which requests count as the one that was recorded."""

import base64
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specrunner import masking
from specrunner.harness.event_log import EventLog, StopTest
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.recording.comparison import normalizers
from specrunner.harness.recording.made_ids import MadeIds
from specrunner.harness.recording.recorder import Recorder
from specrunner.harness.recording.replay import Replay
from specrunner.load.recordings import parse_recording
from specrunner.load.yaml_writer import dump_yaml
from specrunner.spec.test import Plan
from specrunner.transcript import Message, ModelCall, ToolOutline

OLD_ID, NEW_ID = uuid.UUID("0b9e4c1e-5a53-4d0e-9d55-0c4f6f1a7e11"), uuid.UUID("7f3a2b10-1c2d-4e5f-8a9b-123456789abc")
OTHER_ID = uuid.UUID("c2d4e6f8-0a1b-4c3d-8e5f-60718293a4b5")
START, SECONDS = datetime(2026, 3, 13, 12, 59, 52, 123456, UTC), 20
SEEDED = settings(derandomize=True, max_examples=150, deadline=None)


def request(*texts, model="gpt", description="Books a seat.", **more):
    messages = tuple(text if isinstance(text, Message) else Message("user", text) for text in texts)
    return Request(ModelCall(model, messages), tools={"book": ToolOutline("book", description, {})}, **more)


def made(values):
    ids = MadeIds()
    for value in values:
        ids.add(value)
    return ids


def replay_of(*exchanges, role="agent", ignored=(), then=(), now=(), version=2):
    """`then` and `now` are what the two runs drew."""
    plan, log = Plan.model_construct(replay_ignore=list(ignored)), EventLog(print)
    recorder = Recorder(plan, made(then))
    recorder.clock = {"now": START.isoformat(), "imported": START.isoformat()}
    for sent, said in exchanges:
        recorder.add("agent", sent, Reply(said))
    recording = parse_recording("r.yaml", dump_yaml(recorder.as_recording("t", True, SECONDS) | {"version": version}))
    normalizer = normalizers(recording, plan, made(now), float)[role == "judge"]
    return Replay(recording.responses, role, None, normalizer, log), log


def fits(recorded, sent, **options):
    try:
        return replay_of((request(recorded), "ok"), **options)[0].answer(request(sent)).text == "ok"
    except StopTest:
        return False


def test_requests_are_found_in_any_order_and_by_all_that_they_hold():
    replay, log = replay_of((request("a"), "first"), (request("a", "b"), "second"))

    assert [replay.answer(each).text for each in (request("a", "b"), request("a"))] == ["second", "first"]
    replay.finish()
    assert log.faults == []


WAYS_TO_WRITE_AN_ID = [
    lambda drawn: str(uuid.UUID(bytes=drawn, version=4)),
    lambda drawn: uuid.UUID(bytes=drawn, version=4).hex,
    lambda drawn: f"ORD-{uuid.UUID(bytes=drawn, version=4).hex[:8].upper()}-a",
    lambda drawn: f"INV{drawn.hex()[:6]}",
    lambda drawn: str(uuid.UUID(bytes=drawn, version=4))[-12:],
    lambda drawn: str(uuid.UUID(bytes=drawn, version=4).int)[:10],
    lambda drawn: drawn.hex()[:4],
    lambda drawn: base64.urlsafe_b64encode(drawn).decode().rstrip("="),
    lambda drawn: base64.b64encode(drawn).decode(),
]
PLACES = st.sampled_from(["Ticket {}.", '{{"id": "{}"}}', "https://shop.test/orders/{}/items", "report_{}.pdf"])


@SEEDED
@given(st.integers().map(Random), st.sampled_from(WAYS_TO_WRITE_AN_ID), PLACES)
def test_an_id_may_differ_only_if_both_runs_made_theirs(random, write, place):
    old, new = random.randbytes(16), random.randbytes(16)
    then, now = place.format(write(old)), place.format(write(new))
    replay, _ = replay_of((request(then), f"Closed {write(old)}"), then=[old], now=[new])

    assert replay.answer(request(now)).text == f"Closed {write(new)}"
    assert not fits(then, now, then=[old]) and not fits(then, now, now=[new])


def test_an_id_stays_the_same_id():
    drawn = {"then": [OLD_ID], "now": [NEW_ID, OTHER_ID]}
    assert not fits(f"{OLD_ID} {OLD_ID}", f"{NEW_ID} {OTHER_ID}", **drawn)
    assert not fits(f"{OLD_ID} {OTHER_ID}", f"{NEW_ID} {NEW_ID}", then=[OLD_ID, OTHER_ID], now=[NEW_ID])

    replay, _ = replay_of((request(f"Pay {OLD_ID}"), "ok"), (request(f"Pay {OLD_ID}"), "ok"), **drawn)
    replay.answer(request(f"Pay {NEW_ID}"))
    with pytest.raises(StopTest, match="is sent something else"):
        replay.answer(request(f"Pay {OTHER_ID}"))


@pytest.mark.parametrize("pattern", ["5a53", "456789", r"\d{3}", "Ticket:"])
def test_an_id_may_differ_where_redact_fits_a_piece_of_it_or_what_is_before_it(pattern):
    masking.redact([], [pattern])
    drawn = {"then": [OLD_ID], "now": [NEW_ID]}

    assert fits(f"Ticket:{OLD_ID}/open", f"Ticket:{NEW_ID}/open", **drawn)
    assert not fits(f"Ticket:{OLD_ID}/open", f"Ticket:{NEW_ID}/shut", **drawn)


def test_a_time_is_one_even_if_its_digits_were_drawn():
    assert fits("log_20260313_125953.txt", "log_20260313_125958.txt", then=[125953])


WAYS_TO_WRITE_A_TIME = [
    datetime.isoformat,
    repr,
    datetime.timestamp,
    lambda moment: int(moment.timestamp()),
    lambda moment: int(moment.timestamp() * 1000),
    *(
        f"{{:{form}}}".format
        for form in ("%c", "%a %H:%M", "%d %I:%M:%S", "%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%F_%H-%M-%S", "%d일 %H시 %M분")
    ),
]
DURING_THE_TEST = st.floats(0, SECONDS).map(lambda seconds: START + timedelta(seconds=seconds))


@SEEDED
@given(
    DURING_THE_TEST,
    DURING_THE_TEST,
    st.sampled_from(WAYS_TO_WRITE_A_TIME),
    st.sampled_from([0, 30, -1440, 7 * 1440]),
    st.sampled_from([3, 60, 1440, -1440]),
)
def test_a_time_may_differ_only_as_much_as_the_clocks_do(old, new, write, ahead, moved):
    then, now = (each + timedelta(minutes=ahead) for each in (old, new))

    assert fits(f"At {write(then)}.", f"At {write(now)}.")
    assert not fits(f"At {write(then)}.", f"At {write(now + timedelta(minutes=moved))}.")


@pytest.mark.parametrize(
    ("then", "now", "is_alike", "was_alike"),
    [
        ("Book 2030-03-25", "Book 2030-03-26", False, True),
        ("Meet at 14:00", "Meet at 14:05", False, True),
        ("Call 1712345678", "Call 1712345679", False, True),
        (f"Account {OLD_ID}", f"Account {NEW_ID}", False, True),
        ("Pay to 0x52908400098527", "Pay to 0x8617e340b3d01f", False, True),
        ("<Cart object at 0x7f3a2b101c20>", "<Cart object at 0x7f11aa223340>", True, True),
        ("Seat 1A", "Seat 1B", False, False),
    ],
)
def test_only_version_1_goes_by_looks(then, now, is_alike, was_alike):
    assert (fits(then, now), fits(then, now, version=1)) == (is_alike, was_alike)


def test_a_judge_of_version_1_is_not_sent_another_date():
    assert not fits("Booked for 2001-03-04", "Booked for 2001-03-05", role="judge", version=1)


@pytest.mark.parametrize("version", [1, 2])
def test_text_named_by_replay_ignore_may_differ(version):
    replay, _ = replay_of((request("Build B-17"), "Built B-17"), ignored=[r"B-\d+"], version=version)

    assert replay.answer(request("Build B-20")).text == "Built B-20"


RESULT = Message("tool", "booked", "book")


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (request("Seat 1B", RESULT), "is sent something else"),
        (request("Seat 1A", RESULT, "And a meal"), "is sent something else"),
        (request(Message("user", "Seat 1A", "ann"), RESULT), "is sent something else"),
        (request("Seat 1A", replace(RESULT, content="full")), "the tool book gives another result"),
        (request("Seat 1A", RESULT, model="claude"), "is another one"),
        (request("Seat 1A", RESULT, description="Cancels a seat."), "is offered other tools"),
        (request("Seat 1A", RESULT, json_schema={}), "another format"),
        (request("Seat 1A", RESULT, options={"reasoning": {"effort": "low"}}), "has other settings"),
        (request("Seat 1A", RESULT, attachments=("sha256:1",)), "another image or file"),
    ],
)
def test_a_changed_request_is_stale(changed, words):
    replay, log = replay_of((request("Seat 1A", RESULT), "ok"))

    with pytest.raises(StopTest, match=words):
        replay.answer(changed)
    assert [fault.kind for fault in log.faults] == ["stale"]


def test_who_is_asking_is_no_setting():
    replay, _ = replay_of((request("a", options={"user": "ann", "metadata": {"host": "a"}, "seed": None}), "ok"))

    assert replay.answer(request("a", options={"user": "ci"})).text == "ok"


def test_one_call_too_many_or_too_few_is_stale():
    replay, log = replay_of((request("a"), "ok"))
    replay.finish()
    assert "1 call fewer" in log.faults[0].cause

    replay.answer(request("a"))
    with pytest.raises(StopTest, match="more calls"):
        replay.answer(request("a"))
