"""One agent and the same checks, written for specrunner and for each peer."""

AGENT = '''
from langchain.agents import create_agent
from langchain_core.tools import tool


@tool
def get_weather(city: str) -> str:
    """Today's weather in a city."""
    return f"{city}: sunny, 23C"


@tool
def get_population(city: str) -> str:
    """How many people live in a city."""
    return f"{city}: 670,000"


def build(model):
    return create_agent(model, [get_weather, get_population], system_prompt="Answer from the tools.")
'''

SPEC = """
  - name: Weather {n}
    input: Weather in City{n}?
    responses:
      - tool_calls: [{{name: get_weather, args: {{city: City{n}}}}}]
      - It is sunny in City{n}.
    expect:
      message_count: 4
      tool_messages: ["City{n}: sunny, 23C"]
      trajectory: {{mode: strict, tools: [{{name: get_weather, args: {{city: City{n}}}}}]}}
"""

FAKE = """
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel


class Fake(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self
"""

DOCS_STYLE_HEAD = """
from agentevals.trajectory.match import create_trajectory_match_evaluator
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agent import build
from fake import Fake

evaluator = create_trajectory_match_evaluator(trajectory_match_mode="strict")
"""

DOCS_STYLE = """
def test_weather_{n}():
    call = {{"name": "get_weather", "args": {{"city": "City{n}"}}, "id": "call_1"}}
    agent = build(Fake(messages=iter([AIMessage("", tool_calls=[call]), "It is sunny in City{n}."])))
    messages = agent.invoke({{"messages": [HumanMessage("Weather in City{n}?")]}})["messages"]
    assert len(messages) == 4
    assert messages[2].content == "City{n}: sunny, 23C"
    reference = [
        HumanMessage("Weather in City{n}?"),
        AIMessage("", tool_calls=[call]),
        ToolMessage("City{n}: sunny, 23C", tool_call_id="call_1"),
        AIMessage("It is sunny in City{n}."),
    ]
    assert evaluator(outputs=messages, reference_outputs=reference)["score"] is True
"""

BUILT_ONCE = """
import gc

gc.disable()
from langchain_core.messages import AIMessage, HumanMessage

from agent import build
from fake import Fake

model = Fake(messages=iter([]))
agent = build(model)
gc.freeze()
gc.enable()


def check(city):
    call = {"name": "get_weather", "args": {"city": city}, "id": "call_1"}
    model.messages = iter([AIMessage("", tool_calls=[call]), f"It is sunny in {city}."])
    messages = agent.invoke({"messages": [HumanMessage(f"Weather in {city}?")]})["messages"]
    assert len(messages) == 4
    assert messages[2].content == f"{city}: sunny, 23C"
    calls = [(c["name"], c["args"]) for m in messages for c in getattr(m, "tool_calls", ())]
    assert calls == [("get_weather", {"city": city})]
"""

TUNED = """
def test_weather_{n}():
    check("City{n}")
"""

FLOOR = """
import os
import sys

from built_once import check

count = int(sys.argv[1])
child = os.fork() if count > 1 else 1
for n in range(0 if child else 1, count, 2):
    check(f"City{n}")
os._exit(os.waitpid(child, 0)[1] if child and count > 1 else 0)
"""

# As anyone would write it: no tuning.
BARE = BUILT_ONCE.replace("gc.disable()", "").replace("gc.freeze()", "") + '\ncheck("Seoul")\n'


def write_tests(project, pattern, head, test, count, per_file=10):
    for first in range(0, count, per_file):
        tests = "".join(test.format(n=n) for n in range(first, min(first + per_file, count)))
        project.write(pattern.format(f"{first:05}"), (head + tests).encode())


def write_specs(project, folder, count, per_file=10, agent="agent.py:build", test=SPEC):
    write_tests(project, folder + "/weather_{}.yaml", f"agent: ../{agent}\ntests:", test, count, per_file)


def write_all(project, count):
    sources = {"agent": AGENT, "fake": FAKE, "built_once": BUILT_ONCE, "floor": FLOOR, "bare": BARE}
    for name, source in sources.items():
        project.write(f"{name}.py", source)
    write_specs(project, f"specs{count}", count)
    write_tests(project, f"docs{count}/test_{{}}.py", DOCS_STYLE_HEAD, DOCS_STYLE, count)
    write_tests(project, f"tuned{count}/test_{{}}.py", "from built_once import check\n", TUNED, count)
