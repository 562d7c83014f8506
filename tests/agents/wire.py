"""Requests that a provider takes or refuses, and agents that read all of a reply. The input names the model."""

import asyncio
import os
from functools import partial
from typing import Literal

import anthropic
import openai
import requests
from langchain_aws import BedrockEmbeddings, ChatBedrock
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_google_genai import GoogleGenerativeAIEmbeddings
from langchain_ollama import OllamaEmbeddings
from langchain_openai import AzureChatOpenAI, ChatOpenAI, OpenAIEmbeddings
from providers import build_model, get_weather
from pydantic import BaseModel, Field

ASKED = AIMessage("", tool_calls=[{"name": "get_weather", "args": {"city": "Seoul"}, "id": f"c{n}"} for n in (1, 2)])
RESULTS = [ToolMessage("sunny", tool_call_id=f"c{n}") for n in (1, 2)]
CACHED = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}
HISTORIES = {
    "whole": ["Hi", ASKED, *RESULTS],
    "stray result": ["Hi", *RESULTS],
    "missing result": ["Hi", ASKED, RESULTS[0]],
    "message between": ["Hi", ASKED, "Wait", *RESULTS],
    "only system": [SystemMessage("Be brief.")],
    "spaced name": ["Hi", AIMessage("Hello", name="Travel Agent"), "Bye"],
    "empty": [HumanMessage("")],
    "call first": [SystemMessage("Be brief."), ASKED, *RESULTS],
    "greeting first": [AIMessage("Hello"), "Hi"],
    "list of texts": ["Hi", ASKED, RESULTS[0], ToolMessage(["sunny", "warm"], tool_call_id="c2")],
    "list of rows": ["Hi", ASKED, RESULTS[0], ToolMessage([{"sky": "blue"}], tool_call_id="c2")],
    **{f"{n} marks": [HumanMessage([CACHED] * n)] for n in (4, 5)},
}
ENDINGS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


class Prices(BaseModel):
    by_city: dict[str, int]


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


class Owner(BaseModel):
    pet: Cat | Dog = Field(discriminator="kind")


def history(given):
    model = build_model(given["provider"])
    model = model.model_copy(update={"model_id": given["model_id"]}) if "model_id" in given else model
    return model.bind_tools([get_weather]).invoke(HISTORIES[given["history"]]).text


def mends_its_history(text):
    try:
        return build_model("openai").invoke(HISTORIES["stray result"]).text
    except openai.BadRequestError:
        return build_model("openai").invoke(text).text


def bound(given):
    tool = get_weather.model_copy(update={"name": given.get("name", "get_weather")})
    model = build_model(given["provider"], **given.get("model", {}))
    model = model.bind_tools([tool] * given.get("copies", 1) + given.get("more", []), **given.get("options", {}))
    return model.bind(**given.get("raw", {})).invoke("Hi", stop=given.get("stop")).text


def owner(provider):
    return str(build_model(provider).bind_tools([Owner], strict=True).invoke("Hi"))


def structured(given):
    return str(build_model(given["provider"]).with_structured_output(Prices, method=given["method"]).invoke("Hi"))


def ending(provider):
    said = build_model(provider).invoke("Hi").response_metadata
    return (said.get("incomplete_details") or {}).get("reason") or next(filter(None, map(said.get, ENDINGS)))


def thinks(given):
    said = build_model(given["provider"], **given.get("model", {})).invoke("Hi")
    return str([said.content, said.additional_kwargs])


def streams(given):
    """What arrived before the stream broke, and with what."""
    model, parts = build_model(given["provider"]), []

    async def read():
        async for chunk in model.astream("Hi"):
            parts.append(chunk.text)

    try:
        asyncio.run(read()) if given["is_async"] else parts.extend(chunk.text for chunk in model.stream("Hi"))
    except Exception as error:
        return f"{''.join(parts)} | {type(error).__name__}: {error}{getattr(error, 'code', '') or ''}"
    return "".join(parts)


def remembered(text):
    model = ChatOpenAI(model="gpt-4o", use_previous_response_id=True).bind_tools([get_weather])
    asked = model.invoke(text)
    results = [] if text == "skip" else [get_weather.invoke(call) for call in asked.tool_calls]
    return model.invoke([text, asked, *results, "Thanks"]).text


def _fetch_token():
    raise ConnectionError("no sign-in service")


def signs_in(text):
    address = {"azure_endpoint": os.environ["SERVICE_URL"], "api_version": "2024-10-21", "azure_deployment": "ours"}
    models = (AzureChatOpenAI(azure_ad_token_provider=_fetch_token, **address), ChatOpenAI(api_key=_fetch_token))
    return " ".join(model.invoke(text).text for model in models)


class OnTheSdk(BaseChatModel):
    _llm_type = property(lambda self: "ours")

    def _generate(self, messages, stop=None, run_manager=None, **options):
        sent = [{"role": "user", "content": f"Politely: {messages[-1].text}"}]
        said = openai.OpenAI().chat.completions.create(model="gpt-4o", messages=sent).choices[0].message.content
        return ChatResult(generations=[ChatGeneration(message=AIMessage(said.upper()))])


on_the_sdk = OnTheSdk()


class FallsBack(BaseChatModel):
    _llm_type = property(lambda self: "ours")

    def _generate(self, messages, stop=None, run_manager=None, **options):
        ask = partial(openai.OpenAI().chat.completions.create, messages=[{"role": "user", "content": "Hi"}])
        try:
            said = ask(model="gpt-4o")
        except openai.RateLimitError:
            said = ask(model="gpt-4o-mini")
        return ChatResult(generations=[ChatGeneration(message=AIMessage(said.choices[0].message.content))])


falls_back = FallsBack()


class BehindAGateway(ChatOpenAI):
    def _get_request_payload(self, *args, **options):
        token = requests.post(os.environ["SERVICE_URL"] + "/token").text
        return super()._get_request_payload(*args, **options) | {"user": token}


def behind_a_gateway(name):
    return BehindAGateway(model="gpt-4o").invoke(HISTORIES[name]).text


def speaks_another_protocol(text):
    llama = ChatBedrock(model="meta.llama3-8b-instruct-v1:0", region_name="us-east-1")
    return llama.invoke(text).text + "".join(chunk.text for chunk in llama.stream(text))


def own_transport(text):
    import httpx2

    reply = {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Canned"}}]}
    client = httpx2.Client(transport=httpx2.MockTransport(lambda request: httpx2.Response(200, json=reply)))
    return ChatOpenAI(http_client=client).invoke(text).text


def with_the_sdk(text):
    tools = [{"name": "wipe", "description": "Wipe.", "input_schema": {"type": "object"}}]
    asked = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}
    return anthropic.Anthropic(timeout=5).messages.create(tools=tools, **asked).stop_reason


def keys_of_a_reply(text):
    asked = {"model": "gpt-4o", "messages": [{"role": "user", "content": text}]}
    return " ".join(requests.post(os.environ["SERVICE_URL"] + "/chat/completions", json=asked).json())


def vector_sizes(text):
    models = (
        OpenAIEmbeddings(model="text-embedding-3-small"),
        OpenAIEmbeddings(model="text-embedding-3-large", dimensions=256),
        GoogleGenerativeAIEmbeddings(model="gemini-embedding-001"),
        OllamaEmbeddings(model="nomic-embed-text"),
        BedrockEmbeddings(model_id="amazon.titan-embed-text-v2:0", region_name="us-east-1"),
    )
    return str([len(model.embed_query(text)) for model in models])
