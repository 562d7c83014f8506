"""Each protocol's replies, held to its SDK's own types and to what it reads back."""

import json
import re
from dataclasses import replace

import anthropic.types
import botocore.eventstream
import botocore.session
import botocore.validate
import google.genai.types
import ollama
import openai.types.chat
import openai.types.responses
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from specrunner.harness.model.exchange import Reply
from specrunner.providers.wire import PROTOCOLS
from specrunner.transcript import ToolCall

HI = [{"role": "user", "content": "Hi"}]
REQUESTS = {
    "openai_chat": ("/chat/completions", {"model": "m", "messages": HI}),
    "openai_responses": ("/responses", {"model": "m", "input": HI}),
    "anthropic": ("/messages", {"model": "m", "messages": HI, "max_tokens": 9}),
    "gemini": ("/models/m:generateContent", {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}),
    "bedrock_converse": ("/model/m/converse", {"messages": [{"role": "user", "content": [{"text": "Hi"}]}]}),
    "bedrock_anthropic": ("/model/m/invoke", {"messages": HI, "max_tokens": 9}),
    "ai_gateway": ("/language-model/m", {"prompt": HI}),
    "ollama": ("/api/chat", {"model": "m", "messages": HI, "stream": False}),
}
TYPES = {
    "openai_chat": (openai.types.chat.ChatCompletion, openai.types.chat.ChatCompletionChunk),
    "openai_responses": (openai.types.responses.Response, openai.types.responses.ResponseStreamEvent),
    "anthropic": (anthropic.types.Message, anthropic.types.RawMessageStreamEvent),
    "gemini": (google.genai.types.GenerateContentResponse,) * 2,
    "ollama": (ollama.ChatResponse,) * 2,
}
CALLS = (ToolCall("pay", {"to": '한 "shop"', "sum": 5}, "call_1"), ToolCall("stop", {}, "call_2"))
REPLIES = [
    Reply("Two words"),
    Reply("", CALLS),
    Reply("Let me see.", CALLS, reasoning="I wonder why."),
    Reply("Cut", finish="length"),
    Reply(refusal="I cannot."),
]
each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda each: each.protocol)


def call_in(protocol):
    path, body = REQUESTS[protocol.protocol]
    return protocol(re.search(f"(?:{protocol.path})$", f"https://a.test{path}"), body, {})


def written(protocol):
    call = call_in(protocol)
    return call, [call.write(reply, "1", 7, 5) for reply in REPLIES]


@pytest.mark.parametrize("protocol", [each for each in PROTOCOLS if each.protocol in TYPES], ids=lambda p: p.protocol)
def test_the_sdks_types_take_every_reply_and_event(protocol):
    call, wholes = written(protocol)
    of_whole, of_event = map(TypeAdapter, TYPES[protocol.protocol])

    for whole in wholes:
        assert of_whole.validate_python(whole)
        assert all(map(of_event.validate_python, map(dict, call.split(whole))))


def test_botocore_takes_every_reply_and_frame():
    call, wholes = written(next(each for each in PROTOCOLS if each.protocol == "bedrock_converse"))
    service, check = (
        botocore.session.get_session().get_service_model("bedrock-runtime"),
        botocore.validate.ParamValidator(),
    )

    for whole in wholes:
        frames = botocore.eventstream.EventStreamBuffer()
        frames.add_data(call.pack(call.split(whole), True))
        events = [{frame.headers[":event-type"]: json.loads(frame.payload)} for frame in frames]
        assert events == list(call.split(whole))
        for data, shape in [(whole, "ConverseResponse"), *((each, "ConverseStreamOutput") for each in events)]:
            assert check.validate(data, service.shape_for(shape)).generate_report() == ""


texts = st.text(max_size=30)
arguments = st.dictionaries(texts, texts | st.integers() | st.lists(st.booleans(), max_size=2), max_size=3)
replies = st.builds(
    Reply,
    texts,
    st.lists(arguments, max_size=3).map(lambda each: tuple(ToolCall("t", a, f"c{n}") for n, a in enumerate(each))),
    finish=st.sampled_from([None, "length"]),
    reasoning=st.none() | texts.filter(bool),
)


@each_protocol
@settings(max_examples=40)
@given(reply=replies)
def test_a_reply_is_read_back_as_it_was_written_whole_or_streamed(protocol, reply):
    call = call_in(protocol)
    whole = call.write(reply, "1", 7, 5)

    streamed = call.join(call.unpack(call.pack(call.split(whole), True)))

    assert call.read(whole) == call.read(streamed) == replace(reply, usage=(7, 5))


@each_protocol
def test_an_error_is_read_back_from_a_body_or_a_stream(protocol):
    call = call_in(protocol)

    [event] = call.unpack(call.pack([call.error_event(429, None, "Slow down")], False))

    assert call.error_in(event)[1] == call.error_in(call.error(429, None, "Slow down"))[1] == "Slow down"
    assert not any(map(call.error_in, call.split(call.write(REPLIES[2], "1", 7, 5))))
