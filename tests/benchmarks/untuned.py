"""Other shapes of agent and suite, each beside the plain case."""

from tests.benchmarks import workload
from tests.benchmarks.measuring import SPECRUNNER, medians, run
from tests.support.model_server import ModelServer

COUNT = 200
OPENAI = workload.AGENT + "\nfrom langchain_openai import ChatOpenAI\n"
AGENTS = {
    "ChatOpenAI with 30 tools": OPENAI
    + """
extra = [tool(f"tool_{n}", description="Does something.")(get_population.func) for n in range(29)]
agent = create_agent(ChatOpenAI(model="gpt-4o"), [get_weather, *extra])
""",
    "Model built inside a node": workload.AGENT
    + """
from langchain.chat_models import init_chat_model
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


async def think(state):
    return {"messages": [await init_chat_model("openai:gpt-4o").bind_tools([get_weather]).ainvoke(state["messages"])]}


graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([get_weather])).set_entry_point("think")
agent = graph.add_conditional_edges("think", tools_condition).add_edge("tools", "think").compile()
""",
    "State in a global": OPENAI.replace(
        '    return f"{city}: sunny', '    ASKED.append(city)\n    return f"{city}: sunny'
    )
    + 'ASKED = []\nagent = build(ChatOpenAI(model="gpt-4o"))\n',
}
MEGABYTE = workload.AGENT.replace('23C"', '23C" + " fog" * 250_000')
MEGABYTE_SPEC = workload.SPEC.replace('["City{n}: sunny, 23C"]', "[{{contains: sunny}}]")
HTTP = "import httpx\nclient = httpx.Client()\n" + workload.AGENT.replace(
    'f"{city}: sunny, 23C"', 'client.get("http://127.0.0.1:9/weather", params={"city": city}).text'
)
HTTP_SPEC = workload.SPEC + '    http_mocks: [{{url: "*/weather", text: "City{n}: sunny, 23C"}}]\n'
FAILING_SPEC = workload.SPEC.replace("message_count: 4", "message_count: 5")

TURN = "      - {{input: Hello {n}, responses: [Hi {n}], expect: {{answer: Hi {n}}}}}\n"
CALL = "          - {{name: get_weather, args: {{city: City{n}}}}}\n"
OWN_TURNS = """
from built_once import *
from langgraph.checkpoint.memory import InMemorySaver

agent.checkpointer = InMemorySaver()
for n in range(200):
    model.messages = iter([f"Hi {n}"])
    agent.invoke({"messages": [HumanMessage(f"Hello {n}")]}, {"configurable": {"thread_id": "1"}})
"""
OWN_CALLS = """
from built_once import *

calls = [{"name": "get_weather", "args": {"city": f"City{n}"}, "id": f"call_{n}"} for n in range(1000)]
model.messages = iter([*(AIMessage("", tool_calls=calls[n : n + 10]) for n in range(0, 1000, 10)), "Done"])
assert len(agent.invoke({"messages": [HumanMessage("Go")]})["messages"]) == 1102
"""


def untuned(project, rounds):
    workload.write_all(project, COUNT)
    plain = [*SPECRUNNER, f"specs{COUNT}"]
    commands = {"The plain case": (plain,)}
    variants = [(name, source, "agent", workload.SPEC) for name, source in AGENTS.items()]
    variants += [("Megabyte tool results", MEGABYTE, "build", MEGABYTE_SPEC), ("HTTP mocks", HTTP, "build", HTTP_SPEC)]
    for number, (name, source, attribute, spec) in enumerate(variants):
        project.write(f"agent{number}.py", source)
        workload.write_specs(project, f"variant{number}", COUNT, agent=f"agent{number}.py:{attribute}", test=spec)
        commands[name] = ([*SPECRUNNER, f"variant{number}"],)
    workload.write_specs(project, "single", COUNT, per_file=1)
    workload.write_specs(project, "failing", COUNT, test=FAILING_SPEC)
    commands |= {
        "One test a file": ([*SPECRUNNER, "single"],),
        "Every test fails": ([*SPECRUNNER, "failing"], None, 1),
        "With --json and --html": ([*plain, "--json", "results.json", "--html", "report.html"],),
        "mutate": ([*SPECRUNNER, "mutate", f"specs{COUNT}"],),
        "Without fork": (plain, {"SPECRUNNER_START_METHOD": "spawn"}),
    }
    times = medians(project, commands, rounds)
    for name, seconds in times.items():
        yield f"{COUNT} tests", name, f"{seconds:.2f} s", f"{seconds / times['The plain case']:.1f} of the plain case"


def long_tests(project, rounds):
    workload.write_all(project, 1)
    head = "agent: agent.py:build\ntests:\n  - name: Long\n"
    project.write(
        "turns.yaml", head + "    memory: server\n    turns:\n" + "".join(TURN.format(n=n) for n in range(200))
    )
    calls = [CALL.format(n=n) for n in range(1000)]
    script = "".join("      - tool_calls:\n" + "".join(calls[n : n + 10]) for n in range(0, 1000, 10))
    checks = "    expect:\n      no_loops: true\n      trajectory:\n        mode: unordered\n        tools:\n"
    project.write(
        "calls.yaml", f"{head}    input: Go\n    responses:\n{script}      - Done\n{checks}{''.join(calls[::-1])}"
    )
    project.write("own_turns.py", OWN_TURNS)
    project.write("own_calls.py", OWN_CALLS)
    for title, name in (("200 turns", "turns"), ("1,000 tool calls", "calls")):
        commands = {
            "specrunner": ([*SPECRUNNER, f"{name}.yaml"],),
            "the agent alone": ([SPECRUNNER[0], f"own_{name}.py"],),
        }
        times = medians(project, commands, rounds)
        for who, seconds in times.items():
            yield title, who, f"{seconds:.2f} s", f"{seconds / times['the agent alone']:.2f} of the agent alone"


def real_models(project, rounds):
    test = "  - {name: Weather, repeat: 40, input: Weather in Seoul?, expect: {trajectory: [get_weather]}, %s}"
    script = "responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, Sunny]"
    for name, source in (("live", "live: true"), ("scripted", script)):
        project.write(f"{name}.yaml", "agent: EXAMPLES/weather.py:agent\ntests:\n" + test % source)
    with ModelServer(delay=1) as server:
        env = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-for-the-loopback-server"}
        serial = run(project, [*SPECRUNNER, "live.yaml", "--record", "-j1"], env)
        commands = {"--live": ([*SPECRUNNER, "live.yaml", "--live"], env)}
        commands |= {"replayed": ([*SPECRUNNER, "live.yaml"],), "scripted": ([*SPECRUNNER, "scripted.yaml"],)}
        times = {"one by one": serial, **medians(project, commands, rounds)}
    for name, seconds in times.items():
        yield "40 tests, two calls of 1 s each", name, f"{seconds:.2f} s", f"{serial / seconds:.1f}x"
