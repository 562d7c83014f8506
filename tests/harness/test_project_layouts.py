"""Where an agent's code may live, and which folder it runs in."""

import json
import sysconfig
from pathlib import Path

import pytest

from tests.support.systems import needs_a_shell

ANSWERS = 'import os\n{imports}\n\ndef agent(text):\n    return f"{{WORD}} in {{os.path.basename(os.getcwd())}}"\n'
GRAPH = """
    import os
    from langgraph.graph import MessagesState, StateGraph
    from served.words import WORD

    def say(state):
        return {"messages": [("ai", f"{WORD} {os.environ['GREETING']} in {os.path.basename(os.getcwd())}")]}

    graph = StateGraph(MessagesState).add_node(say).set_entry_point("say").compile()
"""


@pytest.mark.cold
def test_each_layout_is_imported_from_its_own_project(project):
    files = {
        "one/agent.py": ANSWERS.format(imports="from words import WORD"),
        "one/words.py": "WORD = 'one'",
        "two/agent.py": ANSWERS.format(imports="from words import WORD"),
        "two/words.py": "WORD = 'two'",
        "packaged/pyproject.toml": "",
        "packaged/src/shop/__init__.py": "",
        "packaged/src/shop/words.py": "WORD = 'src'",
        "packaged/src/shop/bots/__init__.py": "",
        "packaged/src/shop/bots/absolute.py": ANSWERS.format(imports="from shop.words import WORD"),
        "packaged/src/shop/bots/relative.py": ANSWERS.format(imports="from ..words import WORD"),
        "packaged/src/shop/bots/through_src.py": ANSWERS.format(imports="from src.shop.words import WORD"),
        "bare/app/main.py": ANSWERS.format(imports="from .words import WORD"),
        "bare/app/rooted.py": ANSWERS.format(imports="from app.words import WORD"),
        "bare/app/words.py": "WORD = 'bare'",
        "my bot/my-agent.py": ANSWERS.format(imports="from extra import WORD"),
        "library/extra.py": "WORD = 'extra'",
        "clash/email.py": ANSWERS.format(imports="from email.utils import quote\nWORD = quote('clash')"),
        "server/langgraph.json": json.dumps(
            {"graphs": {"file": "./served/graph.py:graph", "module": "served.graph:graph"}, "env": ".env"}
        ),
        "server/.env": "GREETING=hello",
        "server/served/graph.py": GRAPH,
        "server/served/words.py": "WORD = 'served'",
    }
    answers = {
        "../one/agent.py:agent": "one in one",
        "../two/agent.py:agent": "two in two",
        "../packaged/src/shop/bots/absolute.py:agent": "src in packaged",
        "../packaged/src/shop/bots/relative.py:agent": "src in packaged",
        "../packaged/src/shop/bots/through_src.py:agent": "src in packaged",
        "../bare/app/main.py:agent": "bare in app",
        "../bare/app/rooted.py:agent": "bare in app",
        "../my bot/my-agent.py:agent": "extra in my bot",
        "../clash/email.py:agent": "clash in clash",
        "../server/langgraph.json:file": "served hello in server",
        "../server/langgraph.json:module": "served hello in server",
        "../server/served/graph.py:graph": "served hello in server",
    }
    for name, content in files.items():
        project.write(name, content)
    tests = [{"name": name, "agent": name, "input": "Hi", "expect": {"answer": text}} for name, text in answers.items()]
    project.write("specs/layouts.yaml", json.dumps({"pythonpath": ["../library"], "tests": tests}, indent=1))
    by_name = {"name": "module", "input": "Hi", "expect": {"answer": "src in packaged"}}
    project.write("packaged/specs/module.yaml", json.dumps({"agent": "shop.bots.relative:agent", "tests": [by_name]}))

    run = project.run("specs", "packaged/specs")

    assert run.statuses == dict.fromkeys([*answers, "module"], "passed"), run.out


def test_an_agent_that_cannot_be_found_says_what_there_is(project):
    project.write("agent.py", "import not_installed")
    project.write("langgraph.json", json.dumps({"graphs": {"support": "./agent.py:graph"}}))
    project.write("broken/langgraph.json", "{")
    said = {
        "agnet.py:graph": "Did you mean agent.py?",
        "langgraph.json:suport": "Did you mean support?",
        "langgraph.json:support": "No module named 'not_installed'",
        "broken/langgraph.json:support": "cannot be read as JSON",
        "no.such.module:graph": "there is no module no.such.module",
    }
    tests = [{"name": name, "agent": name, "input": "Hi", "expect": {"error": {"type": "Exception"}}} for name in said]

    cases = project.run(project.write("spec.yaml", json.dumps({"tests": tests}, indent=1))).cases

    for name, phrase in said.items():
        assert (cases[name].status, phrase in cases[name].text) == ("error", True), cases[name].text


@needs_a_shell
def test_libraries_in_a_plain_folder_are_not_taken_for_the_agent(project):
    (vendor := project.folder / "vendor").mkdir()
    for name in ("langchain_core", "langchain_openai"):
        (vendor / name).symlink_to(Path(sysconfig.get_path("purelib"), name))
    test = {"name": "scripted", "input": "Hi", "responses": ["Hello"], "expect": {"answer": "Hello"}}
    spec = project.write("spec.yaml", json.dumps({"agent": "EXAMPLES/weather.py:agent", "tests": [test]}))

    run = project.run(spec, env={"PYTHONPATH": str(vendor)})

    assert run.statuses == {"scripted": "passed"}, run.out
