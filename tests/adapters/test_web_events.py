"""Reading server-sent events."""

from hypothesis import given
from hypothesis import strategies as st

from specrunner.adapters.web.responses import events_in

line = st.text(st.characters(exclude_characters="\r\n"), max_size=5)


@given(st.lists(st.lists(line, min_size=1, max_size=3), max_size=4), st.sampled_from(["\n", "\r\n", "\r"]))
def test_events_are_read_as_they_were_sent(events, end):
    sent = "".join(f": ping{end}" + "".join(f"data: {each}{end}" for each in lines) + end for lines in events)

    read = events_in("text/event-stream; charset=utf-8", sent + "data: last")

    assert [each.text for each in read] == ["\n".join(lines) for lines in events] + ["last"]
