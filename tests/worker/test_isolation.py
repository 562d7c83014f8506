"""Each test starts from the agent as freshly imported, wherever the agent keeps its state."""

import pytest

from tests.support.systems import SPAWN, with_fork

# Which libraries a worker already has decides what is watched, and what is imported anew.
pytestmark = pytest.mark.cold

# What the agent does when it is imported, and an expression that changes that state and tells how it stood.
STATE = {
    "list": ("kept = []", "kept.append(1) or len(kept)"),
    "global": ("kept = 0\ndef bump():\n global kept\n kept += 1\n return kept", "bump()"),
    "new global": ("", "globals().update(kept=globals().get('kept', 0) + 1) or kept"),
    "renamed key": ("kept = {1: None}", "kept.update({(key := kept.popitem()[0]) + 1: None}) or key"),
    "moved item": ("a, b = [0], []", "(b.append(a.pop()) if a else b.append(0)) or len(b)"),
    "nested": ("kept = {'a': ([{'n': set()}],)}", "(n := kept['a'][0][0]['n']).add(len(n)) or len(n)"),
    "deque": ("import collections; kept = collections.deque([1, 2])", "kept.rotate() or kept[1]"),
    "closure": (
        "def make(n=0):\n def bump():\n  nonlocal n\n  n += 1\n  return n\n return bump\nbump = make()",
        "bump()",
    ),
    "default argument": ("def bump(seen=[]):\n seen.append(1)\n return len(seen)", "bump()"),
    "function attribute": ("def f(): ...", "setattr(f, 'n', getattr(f, 'n', 0) + 1) or f.n"),
    "class attribute": ("class C: n = 0", "setattr(C, 'n', C.n + 1) or C.n"),
    "instance": ("class C: ...\nc = C()", "setattr(c, '_n', getattr(c, '_n', 0) + 1) or c._n"),
    "slots": ("class C: __slots__ = ('n',)\nc = C(); c.n = 0", "setattr(c, 'n', c.n + 1) or c.n"),
    "pydantic": (
        "import pydantic\nclass C(pydantic.BaseModel): n: int = 0\nc = C()",
        "setattr(c, 'n', c.n + 1) or c.n",
    ),
    "cache": ("import functools\n@functools.cache\ndef kept(): return []", "kept().append(1) or len(kept())"),
    "counter": ("import itertools; kept = itertools.count(1)", "next(kept)"),
    "generator": ("kept = (n for n in range(1, 9))", "next(kept)"),
    "bytes": ("kept = bytearray()", "kept.append(1) or len(kept)"),
    "queue": ("import queue; kept = queue.SimpleQueue()", "kept.put(1) or kept.qsize()"),
    "lock": ("import threading; kept = threading.Lock()", "int(kept.acquire(blocking=False))"),
    "thread local": ("import threading; t = threading.local()", "setattr(t, 'n', getattr(t, 'n', 0) + 1) or t.n"),
    "context": ("import contextvars; v = contextvars.ContextVar('v', default=[])", "v.get().append(1) or len(v.get())"),
    "sqlite": (
        "import sqlite3; db = sqlite3.connect(':memory:'); db.execute('create table t (n)')",
        "db.execute('insert into t values (1)').lastrowid",
    ),
    "open file": ("kept = open(__file__)", "len(kept.readline()) and int(kept.tell() < 30)"),
    "environment": ("import os", "os.environ.update(N=os.environ.get('N', '') + 'x') or len(os.environ['N'])"),
    "folder": ("import os; here = os.getcwd()", "int(os.getcwd() == here) + (os.chdir('..') or 0)"),
    "seed": ("import random; random.seed(1); first = random.Random(1).random()", "int(random.random() == first)"),
    "lazy module": ("def bump():\n import sibling\n sibling.kept.append(1)\n return len(sibling.kept)", "bump()"),
    "library": ("def bump():\n import company\n company.kept.append(1)\n return len(company.kept)", "bump()"),
    "patched library": ("import json", "setattr(json, 'n', getattr(json, 'n', 0) + 1) or json.n"),
    "warnings": (
        "import warnings; n = len(warnings.filters)",
        "warnings.filterwarnings('ignore', str(len(warnings.filters))) or len(warnings.filters) - n",
    ),
    "logging": (
        "import logging; log = logging.getLogger('app')",
        "log.addHandler(logging.NullHandler()) or len(log.handlers)",
    ),
    "library with a thread": ("def bump():\n import threaded\n return int(threaded.thread.is_alive())", "bump()"),
    "store": (
        "from langgraph.store.memory import InMemoryStore; s = InMemoryStore()",
        "s.put(('a',), str(len(s.search(('a',)))), {}) or len(s.search(('a',)))",
    ),
    "inner memory": (
        "from langgraph.checkpoint.memory import InMemorySaver\nfrom langgraph.graph import MessagesState, StateGraph\n"
        "g = StateGraph(MessagesState).add_node('n', lambda s: {}).set_entry_point('n').compile(InMemorySaver())",
        "len(g.invoke({'messages': ['hi']}, {'configurable': {'thread_id': '1'}})['messages'])",
    ),
    "thread": (
        "import threading, time",
        "threading.Thread(target=threading.Event().wait).start() or threading.active_count() - 1",
    ),
}


def write(project, kinds=STATE):
    project.write("sibling.py", "kept = []")
    project.write("site-packages/company.py", "kept = []")
    threaded = "import threading, time\n(thread := threading.Thread(target=threading.Event().wait)).start()"
    project.write("site-packages/threaded.py", threaded)
    tests = ""
    for number, kind in enumerate(kinds):
        at_import, change = STATE[kind]
        project.write(f"agent{number}.py", f"{at_import}\ndef answer(text):\n return str({change})\n")
        tests += f"\n- {{name: {kind}, agent: 'agent{number}.py:answer', repeat: 3, input: hi, expect: {{answer: 1}}}}"
    project.write("s.yaml", f"pythonpath: site-packages\ntests:{tests}")


@pytest.mark.parametrize(
    ("kinds", "env"), [pytest.param(list(STATE), {}, marks=with_fork), (["list"], SPAWN)], ids=["fork", "spawn"]
)
def test_no_test_sees_what_an_earlier_one_did(project, kinds, env):
    write(project, kinds)

    run = project.run("s.yaml", "-j1", env=env)

    assert len(run.cases) == 3 * len(kinds)
    assert {name: case.text for name, case in run.cases.items() if case.status != "passed"} == {}


def test_an_agent_that_keeps_nothing_keeps_its_worker(project):
    project.write("checks.py", "import os\ndef note(seen): print('pid', os.getpid())")
    project.write("agent.py", "import checks\nfrom weather import agent")
    project.write(
        "s.yaml",
        """
        agent: agent.py:agent
        pythonpath: EXAMPLES
        tests:
          - name: Weather
            repeat: 6
            input: hi
            responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, ok]
            expect: {python: "checks.py:note"}
        """,
    )

    run = project.run("s.yaml", "-j1")

    assert run.code == 0
    assert len({case.output for case in run.cases.values()}) == 1


def test_ordinary_use_of_libraries_keeps_the_worker(project):
    project.write(
        "agent.py",
        """
        import asyncio, checks, decimal, logging, os, ssl, requests, yaml
        logging.basicConfig(level="INFO")
        log, tls = logging.LoggerAdapter(logging.getLogger("app"), {"app": "a"}), ssl.create_default_context()

        def answer(text):
            log.info("%s", [decimal.Decimal(1) / 3, yaml.safe_load(yaml.dump({"a": 1})), requests.Session()])
            return asyncio.run(asyncio.sleep(0, str(os.getpid())))
        """,
    )
    project.write("checks.py", "def note(seen): print('pid', seen.answer)")
    test = "{name: Pid, repeat: 6, input: hi, expect: {python: 'checks.py:note'}}"
    project.write("s.yaml", f"agent: agent.py:answer\ntests: [{test}]")

    run = project.run("s.yaml", "-j1")

    assert run.code == 0
    assert len({case.output.partition("pid")[2].split()[0] for case in run.cases.values()}) == 1


def test_a_library_imported_for_one_agent_reads_the_next_ones_settings(project):
    project.write("agent.py", "import openai\ndef answer(text): return openai.api_version")
    test = "- {name: v%s, env: {OPENAI_API_VERSION: v%s}, input: hi, expect: {answer: v%s}}\n"
    project.write("s.yaml", "agent: agent.py:answer\ntests:\n" + "".join(test % (n, n, n) for n in (1, 2)))

    assert project.run("s.yaml", "-j1").statuses == {"v1": "passed", "v2": "passed"}


def test_the_calls_that_warm_an_sdk_up_leave_no_trace_in_an_agent_that_counts_calls(project):
    project.write(
        "agent.py",
        """
        from langchain_openai import ChatOpenAI
        from openai.resources.chat import Completions

        calls, create = [], Completions.create
        Completions.create = lambda *args, **options: calls.append(1) or create(*args, **options)

        def answer(text):
            ChatOpenAI().invoke(text)
            return str(len(calls))
        """,
    )
    test = "{name: t, repeat: 12, input: Hi, responses: [Hello], expect: {answer: '1'}}"
    project.write("s.yaml", f"agent: agent.py:answer\ntests: [{test}]")

    run = project.run("s.yaml", "-j1")

    assert run.code == 0, run.out
