"""An agent that builds its own ChatOpenAI: specrunner with its defaults, beside pytest with the same checks."""

import json
import statistics
import time

from specrunner.phrasing import counted
from tests.benchmarks import workload
from tests.benchmarks.measuring import PYTEST, PYTHON, SPECRUNNER, compared, medians, peak_megabytes

KEY = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": "https://api.openai.com/v1"}
NO_FORK = {"SPECRUNNER_START_METHOD": "spawn"}
AGENT = workload.AGENT + '\nfrom langchain_openai import ChatOpenAI\n\nagent = build(ChatOpenAI(model="gpt-4o"))\n'
_RETURNS = '    return f"{city}: sunny'
WITH_STATE = AGENT.replace(_RETURNS, f"    ASKED.append(city)\n{_RETURNS}") + "ASKED = []\n"
BACKS_OFF = "import time\n" + AGENT.replace(
    _RETURNS, f"    for wait in (1, 2, 4):\n        time.sleep(wait)\n{_RETURNS}"
)

REPLIES = """
def replies(city):
    function = {"name": "get_weather", "arguments": '{"city": "%s"}' % city}
    call = {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    for message, reason in ((call, "tool_calls"), ({"content": f"It is sunny in {city}."}, "stop")):
        yield {
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "gpt-4o",
            "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
"""

CHECKS = """
from agent import agent


def check(city):
    messages = agent.invoke({"messages": [("user", f"Weather in {city}?")]})["messages"]
    assert len(messages) == 4
    assert messages[2].content == f"{city}: sunny, 23C"
    calls = [(c["name"], c["args"]) for m in messages for c in getattr(m, "tool_calls", ())]
    assert calls == [("get_weather", {"city": city})]
"""

PATCHED = f"""
import httpx2

import checks
{REPLIES}

script = []
httpx2.HTTPTransport.handle_request = lambda transport, request: httpx2.Response(200, json=script.pop(0))


def check(city):
    script[:] = replies(city)
    checks.check(city)
"""

WITH_CASSETTE = """
@vcr.use_cassette("cassettes/{n}.yaml", record_mode="none")
def test_weather_{n}():
    check("City{n}")
"""


def _write_cassettes(project, count):
    exec(REPLIES, scope := {})
    request = {"method": "POST", "uri": f"{KEY['OPENAI_BASE_URL']}/chat/completions", "body": "", "headers": {}}
    response = {"status": {"code": 200, "message": "OK"}, "headers": {"content-type": ["application/json"]}}
    for n in range(count):
        bodies = ({"string": json.dumps(each)} for each in scope["replies"](f"City{n}"))
        interactions = [{"request": request, "response": response | {"body": body}} for body in bodies]
        project.write(f"cassettes/{n}.yaml", json.dumps({"version": 1, "interactions": interactions}))


def _commands(project, count, agent=AGENT):
    floor = "import gc\n\ngc.disable()\n" + workload.FLOOR.replace(
        "from built_once import check", "from patched import check\n\ngc.freeze()\ngc.enable()"
    )
    for name, source in {"agent": agent, "checks": CHECKS, "patched": PATCHED, "floor": floor}.items():
        project.write(f"{name}.py", source)
    workload.write_specs(project, f"specs{count}", count, agent="agent.py:agent")
    workload.write_tests(project, f"patched{count}/test_{{}}.py", "from patched import check\n", workload.TUNED, count)
    return {
        "specrunner": ([*SPECRUNNER, f"specs{count}"],),
        "pytest, patched once": ([*PYTEST, f"patched{count}"], KEY),
        "pytest, patched once, -n 2": ([*PYTEST, f"patched{count}", "-n", "2"], KEY),
        "the floor": ([*PYTHON, "floor.py", str(count)], KEY),
    }


def _only(commands, *names):
    return {name: commands[name] for name in names}


def unchanged(project, rounds):
    for count in (1, 100, 1000):
        _write_cassettes(project, count)
        head = "import vcr\n\nfrom checks import check\n"
        workload.write_tests(project, f"vcr{count}/test_{{}}.py", head, WITH_CASSETTE, count)
        commands = _commands(project, count) | {
            "pytest, cassettes": ([*PYTEST, f"vcr{count}"], KEY),
            "pytest, cassettes, -n 2": ([*PYTEST, f"vcr{count}", "-n", "2"], KEY),
        }
        yield from compared(counted(count, "test"), medians(project, commands, rounds))


def state(project, rounds):
    commands = _commands(project, 50, WITH_STATE)
    commands = {"specrunner": (*commands["specrunner"], NO_FORK), **_only(commands, "pytest, patched once")}
    yield from compared("50 tests with state, without fork", medians(project, commands, rounds))
    commands = _only(_commands(project, 200), "specrunner")
    project.write("with_state.py", WITH_STATE)
    workload.write_specs(project, "with_state", 200, agent="with_state.py:agent")
    commands["with state"] = ([*SPECRUNNER, "with_state"],)
    yield from compared("200 tests", medians(project, commands, rounds))


def back_off(project, rounds):
    commands = _commands(project, 50, BACKS_OFF)
    times = medians(project, _only(commands, "specrunner"), rounds)
    times |= medians(project, _only(commands, "pytest, patched once, -n 2"), 1, warms_up=False)
    yield from compared("50 tests that wait for 7 s", times)


def large(project, rounds):
    commands = _only(_commands(project, 10_000), "specrunner", "pytest, patched once, -n 2")
    yield from compared("10,000 tests", medians(project, commands, 1, warms_up=False))
    for name, arguments in commands.items():
        yield "10,000 tests, memory", name, f"{peak_megabytes(project, *arguments):.0f} MB", ""


def watch(project, rounds):
    commands = _only(_commands(project, 10), "pytest, patched once")
    (cold,) = medians(project, commands, rounds).values()
    for title, env in (("--watch, 10 tests", {}), ("--watch without fork", NO_FORK)):
        with project.start("specs10", "--watch", env=env) as watching:
            _until_verdict(watching)
            for name, path in (("a spec", "specs10/weather_00000.yaml"), ("the agent", "agent.py")):
                seconds = statistics.median(_save(project, path, watching) for _ in range(3 * rounds))
                yield title, f"saving {name}", f"{seconds * 1000:.0f} ms", f"{cold / seconds:.0f}x a cold pytest"
            watching.terminate()


def _save(project, path, watching):
    time.sleep(0.5)
    started = time.perf_counter()
    project.write("saving.tmp", (project.folder / path).read_bytes() + b"\n").replace(project.folder / path)
    _until_verdict(watching)
    return time.perf_counter() - started


def _until_verdict(watching):
    lines = iter(watching.stdout.readline, "")
    assert "10 passed" in next(line for line in lines if " in " in line and line[0].isdigit())


def conversation(project, rounds):
    project.write("agent.py", AGENT)
    project.write("patched.py", PATCHED)
    project.write("checks.py", CHECKS)
    project.write("alone.py", _TURNS_ALONE)
    for turns in (100, 200, 400, 1000):
        spec = "agent: agent.py:agent\ntests:\n  - name: Long\n    memory: server\n    timeout: 900\n    turns:\n"
        project.write("turns.yaml", spec + "".join(_TURN.format(n=n) for n in range(turns)))
        commands = {"specrunner": ([*SPECRUNNER, "turns.yaml"],), "alone": ([*PYTHON, "alone.py", str(turns)], KEY)}
        for name, arguments in commands.items():
            started = time.perf_counter()
            megabytes = peak_megabytes(project, *arguments)
            yield f"{turns:,} turns", name, f"{megabytes:.0f} MB", f"{time.perf_counter() - started:.1f} s"


_TURN = "      - {{input: Hello {n}, responses: [Hi {n}], expect: {{answer: Hi {n}}}}}\n"
_TURNS_ALONE = """
import sys

from langgraph.checkpoint.memory import InMemorySaver

from patched import checks, replies, script

checks.agent.checkpointer = InMemorySaver()
for n in range(int(sys.argv[1])):
    script[:] = list(replies(n))[1:]
    checks.agent.invoke({"messages": [("user", f"Hello {n}")]}, {"configurable": {"thread_id": "1"}})
"""
