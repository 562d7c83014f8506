"""What holds for every adapter: when it is loaded, what it declares, and how its patches fail."""

import pytest

from specrunner import patches

PLAIN = """
import sys

def frameworks(text):
    return str([name for name in sys.modules if name.startswith(("langchain", "langgraph", "langsmith"))])

def in_messages(text):
    return {"messages": [{"role": "assistant", "content": frameworks(text)}]}

def build():
    return frameworks

def late(text):
    try:
        model = __import__("importlib").import_module("langchain_openai").ChatOpenAI(model="gpt-4o")
    except BaseException:
        return "swallowed"
    return model.invoke(text)
"""


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.cold
def test_a_plain_function_does_not_import_langchain(project, start):
    project.write("plain.py", PLAIN)
    test = "\n- {name: %s, agent: 'plain.py:%s', input: [{role: user, content: hi}], expect: {answer: '[]'}}"
    project.write("s.yaml", "tests:" + "".join(test % (name, name) for name in ("frameworks", "in_messages", "build")))

    run = project.run("s.yaml", env={"SPECRUNNER_START_METHOD": start})

    assert run.statuses == dict.fromkeys(("frameworks", "in_messages", "build"), "passed"), run.out


def late_import(project):
    project.write("plain.py", PLAIN)
    test = "{name: t, repeat: 2, input: hi, responses: [Hello], expect: {answer: Hello, model_calls: 1}}"
    project.write("s.yaml", f"agent: plain.py:late\ntests: [{test}]")


@pytest.mark.cold
def test_langchain_is_patched_however_late_it_is_imported(project):
    late_import(project)

    run = project.run("s.yaml", "-j1")

    assert run.code == 0, run.out


def with_patch(project, patch):
    """As if LangChain had changed under one more patch."""
    added = f"from specrunner.patches import *\nGROUPS['langchain'][1].insert(0, {patch})"
    return {"PYTHONPATH": str(project.write("site/sitecustomize.py", added).parent)}


def test_a_moved_patch_stops_the_run_even_if_the_agent_would_swallow_it(project):
    late_import(project)

    run = project.run("s.yaml", env=with_patch(project, "Patch('langchain_core.tools:BaseTool.gone')"))

    assert run.code == 3
    assert "langchain_core.tools:BaseTool.gone" in run.out
    assert set(run.statuses.values()) == {"skipped"}


def test_a_moved_patch_of_an_http_client_does_not_blame_the_agent(project):
    project.write("plain.py", f"import httplib2\n{PLAIN}")
    project.write("site/httplib2.py", "# A version with none of the known classes.")
    test = "{name: t, input: hi, expect: {answer: hi}}"
    project.write("s.yaml", f"agent: plain.py:frameworks\nhttp_mocks: [{{url: '*'}}]\ntests: [{test}]")

    run = project.run("s.yaml", env={"PYTHONPATH": str(project.folder / "site")})

    assert (run.code, run.statuses) == (3, {"t": "skipped"})
    assert "does not load" not in run.out


def test_a_patch_that_only_saves_time_cannot_stop_a_run(project):
    late_import(project)

    run = project.run("s.yaml", env=with_patch(project, "Patch('langsmith:gone', saves_time=True)"))

    assert run.code == 0, run.out


def test_no_group_patches_a_place_twice():
    replaced = [(name, each.target) for name, (_, group) in patches.GROUPS.items() for each in group if each.replace]

    assert len(replaced) == len(set(replaced))


def test_what_is_recorded_depends_on_no_option_and_no_other_check(project):
    project.write(
        "agent.py",
        """
        import httpx
        from langgraph.graph import MessagesState, StateGraph
        from langgraph.store.memory import InMemoryStore
        from langgraph.types import interrupt

        class State(MessagesState):
            note: str

        def keep(state, *, store):
            store.put(("notes",), "k", {"n": 1})
            return {"note": "kept"}

        def ask(state):
            interrupt("Go on?")

        graph = StateGraph(State).add_sequence([keep, ask]).set_entry_point("keep").compile(store=InMemoryStore())
        fetch = lambda text: httpx.post("https://shop.test/a", json={"n": 1})
        show = lambda seen: print(seen.edges, seen.state["note"], seen.store, seen.pauses[0].before)
        """,
    )
    project.write(
        "s.yaml",
        """
        agent: agent.py:graph
        tests:
          - {name: graph, input: hi, expect: {answer: none}}
          - {name: with checks, input: hi, expect: {interrupt: true, state: {note: kept}, python: "agent.py:show"}}
          - {name: request, agent: "agent.py:fetch", input: hi, expect: {answer: none}}
          - {name: request with checks, agent: "agent.py:fetch", input: hi, expect: {http: [{url: "*/a"}]}}
        """,
    )

    plain, reported = project.run("s.yaml").cases, project.run("s.yaml", "--json", "r.json").cases

    def recorded(seen):
        pauses = [each["before"] for each in seen["pauses"]]
        requests = [(each["url"], each["body"]) for each in seen["requests"]]
        return seen["edges"], seen["store"], pauses, requests, (seen["state"] or {}).get("note")

    seen = {each["case"]["name"]: recorded(each["transcript"]) for each in project.json("r.json")["tests"]}
    assert seen["graph"] == seen["with checks"] and seen["graph"][2] == ["ask"]
    assert seen["request"] == seen["request with checks"] and seen["request"][3]
    assert plain["with checks"].output == reported["with checks"].output
    assert "('keep', 'ask')" in plain["with checks"].output
