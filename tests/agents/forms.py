"""An agent in each form that a spec may name."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from operator import add
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, before_model
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import MessagesState, StateGraph, add_messages
from langgraph.prebuilt import create_react_agent
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o")


@tool
def shout(text: str) -> str:
    """Say it louder."""
    return text.upper()


def talk(state: MessagesState):
    return {"messages": [model.invoke(state["messages"])]}


def graph_of(state, node, **schemas):
    return StateGraph(state, **schemas).add_node("talk", node, input_schema=state).set_entry_point("talk")


class ModelState(BaseModel):
    messages: Annotated[list[AnyMessage], add_messages]


@dataclass
class DataState:
    messages: Annotated[list[AnyMessage], add_messages] = field(default_factory=list)


class Appended(TypedDict):
    messages: Annotated[list, add]


class Chat(TypedDict):
    history: Annotated[list, add_messages]


class WithClient(MessagesState):
    client: object


class Question(TypedDict):
    question: str


class Answer(TypedDict):
    answer: str


class Quiz(Question, Answer):
    draft: str


class OnlyAsync(AgentMiddleware):
    async def awrap_model_call(self, request, handler):
        return await handler(request)


@before_model
async def async_hook(state, runtime):
    return None


builder = graph_of(MessagesState, talk)
compiled = builder.compile()
with_own_memory = builder.compile(checkpointer=InMemorySaver())
configured = compiled.with_config(tags=["shop"])
retried = compiled.with_retry()
pydantic_state = graph_of(ModelState, lambda state: talk({"messages": state.messages}))
dataclass_state = graph_of(DataState, lambda state: talk({"messages": state.messages}))
appended_state = graph_of(Appended, talk)
other_key = graph_of(Chat, lambda state: {"history": [model.invoke(state["history"])]})
list_state = graph_of(Annotated[list, add_messages], lambda state: model.invoke(state))
unsaveable_state = graph_of(WithClient, lambda state: talk(state) | {"client": object()})
prebuilt = create_react_agent(model, [shout])
async_middleware = create_agent(model, middleware=[OnlyAsync()])
async_hooked = create_agent(model, middleware=[async_hook])
quiz = graph_of(
    Quiz,
    lambda state: {"draft": "kept", "answer": model.invoke(state["question"]).text},
    input_schema=Question,
    output_schema=Answer,
)

prompt = ChatPromptTemplate([("system", "Be brief."), ("user", "{question}")])
chain = prompt | model | StrOutputParser()
chat_chain = ChatPromptTemplate([("system", "Be brief."), MessagesPlaceholder("messages")]) | model
history_chain = ChatPromptTemplate([MessagesPlaceholder("chat_history"), ("user", "{input}")]) | model
histories = defaultdict(InMemoryChatMessageHistory)
with_history = RunnableWithMessageHistory(
    history_chain,
    lambda session_id: histories[session_id],
    input_messages_key="input",
    history_messages_key="chat_history",
)
retrieval_chain = (
    {"context": lambda _: "Some facts", "question": RunnablePassthrough()}
    | ChatPromptTemplate([("system", "{context}"), ("user", "{question}")])
    | model
)
translator = ChatPromptTemplate([("system", "Speak {language}."), ("user", "{text}")]) | model
json_chain = prompt | model | JsonOutputParser()
wrapped = RunnableLambda(lambda text: model.invoke(text))


@task
def think(messages):
    return model.invoke(messages)


@entrypoint(checkpointer=InMemorySaver())
def functional(messages, *, previous):
    messages = add_messages(previous or [], messages)
    reply = think(messages).result()
    return entrypoint.final(value=reply, save=add_messages(messages, reply))


@entrypoint()
async def functional_text(question: str):
    return (await model.ainvoke(question)).text


def factory():
    return compiled


def builder_factory(name="unused"):
    return builder


async def async_factory():
    return compiled


@contextmanager
def opened():
    yield compiled


@asynccontextmanager
async def opened_async(config):
    yield compiled


def with_model(model):
    return create_agent(model, [shout])


def with_config(config):
    return create_agent(model, system_prompt=config["configurable"].get("tone", "Be plain."))


def with_memory(checkpointer, store):
    return builder.compile(checkpointer=checkpointer, store=store)


def with_settings(settings):
    return compiled


def needs_two(database, queue):
    return compiled


def function(text):
    return compiled.invoke({"messages": [HumanMessage(text)]})["messages"][-1].content


async def async_function(text):
    return await compiled.ainvoke({"messages": [HumanMessage(text)]})


def own_loop(text):
    return asyncio.run(model.ainvoke(text)).text


def generator(text):
    for chunk, _ in compiled.stream({"messages": [text]}, stream_mode="messages"):
        yield chunk.text


async def event_generator(text):
    async for event in compiled.astream_events({"messages": [text]}, version="v2"):
        if event["event"] == "on_chat_model_stream":
            yield event["data"]["chunk"].text


def protocol_events(text):
    run = compiled.stream_events({"messages": [text]}, version="v3")
    return "".join(piece for message in run.messages for piece in message.text)


def of_messages(messages):
    return model.invoke(messages)


def returns_a_coroutine(text):
    return compiled.ainvoke({"messages": [text]})


class Assistant:
    def ask(self, text):
        return model.invoke(text).text

    __call__ = ask


class Service:
    def invoke(self, text):
        return {"output": model.invoke(text).text}


assistant = Assistant()
number = 5
