"""1,000 tests of an agent of each installed framework, against a bare loop over it in as many processes."""

import importlib.util
import json
import re
import resource
import statistics
from pathlib import Path

from specrunner.harness.model.exchange import Reply
from specrunner.providers import gemini, openai_chat, openai_responses
from specrunner.transcript import ToolCall
from tests.benchmarks.measuring import PYTHON, SPECRUNNER, run
from tests.support.project import ROOT

TESTS, PROCESSES = 1000, 2
_START = "from travel_tools import PROMPT, book, get_weather\n"
# By the kind: its package, and its agent.
AGENTS = {
    "openai_agents": (
        "agents",
        "from agents import Agent, function_tool\n"
        "travel = Agent('travel', instructions=PROMPT, tools=[function_tool(get_weather), function_tool(book)])",
    ),
    "pydantic_ai": (
        "pydantic_ai",
        "from pydantic_ai import Agent\n"
        "travel = Agent('openai:gpt-4o', instructions=PROMPT, tools=[get_weather, book])",
    ),
    "google_adk": (
        "google.adk",
        "from google.adk.agents import Agent\n"
        "travel = Agent(name='travel', model='gemini-2.5-flash', instruction=PROMPT, tools=[get_weather, book])",
    ),
    "crewai": (
        "crewai",
        "from crewai import Agent, Crew, Task\nfrom crewai.tools import tool\n"
        "agent = Agent(role='travel', goal='Help', backstory=PROMPT, tools=[tool(get_weather), tool(book)])\n"
        "travel = Crew(agents=[agent], tasks=[Task(description='{question}', expected_output='Text', agent=agent)])",
    ),
}
_SPEC = f"""
agent: travel.py:travel
tests:
  - name: Weather
    repeat: {TESTS}
    input: Weather in Seoul?
    responses: [{{tool_calls: [{{name: get_weather, args: {{city: Seoul}}}}]}}, It is sunny.]
    expect: {{answer: It is sunny., executed: [get_weather], sent: {{system: {{contains: Never guess}}}}}}
"""
# What specrunner sets for itself.
_BARE = {
    **dict.fromkeys(("OPENAI_API_KEY", "GOOGLE_API_KEY"), "none"),
    **dict.fromkeys(("OPENAI_AGENTS_DISABLE_TRACING", "CREWAI_DISABLE_VERSION_CHECK", "OTEL_SDK_DISABLED"), "true"),
    "CREWAI_TRACING_ENABLED": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
}


def _replies():
    said = [Reply(tool_calls=(ToolCall("get_weather", {"city": "Seoul"}, "call_1"),)), Reply("It is sunny.")]
    kinds = {"/completions": openai_chat.ChatCompletions, "/responses": openai_responses.Responses}
    for end, kind in (kinds | {":generateContent": gemini.GenerateContent}).items():
        call = kind(re.match("", ""), {"model": "model", "messages": [], "contents": []}, {})
        yield end, [call.write(each, str(number), 1, 1) for number, each in enumerate(said)]


def cpu_seconds(project, command, env=None):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(project, command, env)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def frameworks(project, rounds):
    yield "Framework", "specrunner, CPU", "Bare loop, CPU", "Ratio"
    for path in (ROOT / "tests/system/frameworks/travel_tools.py", Path(__file__).with_name("bare_loop.py")):
        project.write(path.name, path.read_bytes())
    project.write("replies.json", json.dumps(dict(_replies())))
    project.write("weather.yaml", _SPEC)
    home = {"HOME": str(project.folder / "home")}
    for kind, (package, code) in AGENTS.items():
        if all(map(importlib.util.find_spec, (package.partition(".")[0], package))):
            project.write("travel.py", _START + code)
            commands = [
                ([*SPECRUNNER, "weather.yaml", "--jobs", str(PROCESSES)], home),
                ([*PYTHON, "bare_loop.py", kind, str(TESTS), str(PROCESSES)], home | _BARE),
            ]
            times = [[cpu_seconds(project, *each) for each in commands] for _ in range(rounds)]
            ours, bare = map(statistics.median, zip(*times, strict=True))
            yield kind, f"{ours:.1f} s", f"{bare:.1f} s", f"{ours / bare:.2f}"
