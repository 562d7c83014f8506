"""What a langgraph.json says about variables and dependencies."""

import json
import re

GRAPH = """
    import os
    from langgraph.graph import MessagesState, StateGraph
    {imports}

    def say(state):
        return {{"messages": [("ai", {said})]}}

    graph = StateGraph(MessagesState).add_node(say).set_entry_point("say").compile()
    unlisted = graph.with_config(tags=["other"])
"""
SAYS_WORD = GRAPH.format(imports="", said="os.environ['WORD']")


def served(project, folder, code=SAYS_WORD, **manifest):
    project.write(f"{folder}/graph.py", code)
    project.write(f"{folder}/langgraph.json", json.dumps({"graphs": {"g": "./graph.py:graph"}, **manifest}, indent=1))
    return f"{folder}/langgraph.json:g"


def run(project, tests, **options):
    listed = [{"name": name, "input": "Hi", "expect": {"answer": name}, **test} for name, test in tests.items()]
    return project.run(project.write("spec.yaml", json.dumps({"tests": listed}, indent=1)), **options)


def test_its_variables_override_the_shell_and_give_way_to_the_spec(project):
    project.write("a/settings.env", "WORD=file\r\n")
    agent = served(project, "a", env="settings.env")
    tests = {
        "file": {"agent": agent},
        "mapping": {"agent": served(project, "b", env={"WORD": "mapping"})},
        "spec": {"agent": agent, "env": {"WORD": "spec"}},
        "shell": {"agent": "a/graph.py:unlisted"},
    }

    finished = run(project, tests, env={"WORD": "shell"})

    assert finished.statuses == dict.fromkeys(tests, "passed"), finished.out


def test_a_dotenv_in_utf_16_is_named_where_production_could_not_read_it(project):
    loads = GRAPH.format(imports="from dotenv import load_dotenv; load_dotenv()", said="'loaded'")
    has_key = GRAPH.format(imports="", said="str('SHOP_API_KEY' in os.environ.copy())")
    tests = {
        "declared": {"agent": served(project, "declared", env=".env")},
        "loaded": {"agent": served(project, "loaded", loads)},
        "True": {"agent": served(project, "beside", has_key)},
    }
    for folder in ("declared", "loaded", "beside"):
        (project.folder / folder / ".env").write_text("SHOP_API_KEY=abc\r\n", encoding="utf-16")

    cases = run(project, tests).cases

    assert "declared/.env:1 are not saved as UTF-8" in cases["declared"].text
    assert ".env is not saved as UTF-8" in cases["loaded"].text
    assert cases["True"].status == "passed", cases["True"].text


def test_each_form_of_dependency_can_be_imported(project):
    files = {
        "app/bare/a.py": "",
        "libs/flat/__init__.py": "",
        "libs/packaged/src/b/__init__.py": "",
        "libs/mapped/pyproject.toml": '[tool.setuptools.package-dir]\nc = "lib/c"',
        "libs/mapped/lib/c/__init__.py": "",
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["members/*"]',
        "members/one/src/d/__init__.py": "",
    }
    for name, text in files.items():
        project.write(name, text)
    listed = [".", "bare", "../libs/flat", "../libs/packaged", "../libs/mapped", "httpx>=0.2", "git+https://x.test/r"]
    of_folders = GRAPH.format(imports="import a, b, c, flat", said="'folders'")
    of_workspace = GRAPH.format(imports="import d", said="'workspace'")
    tests = {
        "folders": {"agent": served(project, "app", of_folders, dependencies=listed)},
        "workspace": {"agent": served(project, "uv", of_workspace, source={"kind": "uv", "root": ".."})},
    }

    finished = run(project, tests)

    assert finished.statuses == dict.fromkeys(tests, "passed"), finished.out


def test_pickle_can_be_ruled_out(project):
    code = SAYS_WORD.replace("os.environ['WORD'])]", "'said')], 'kept': Kept()").replace(
        "    def say", "    class Kept: pass\n    class MessagesState(MessagesState): kept: object\n    def say"
    )
    strict = served(project, "strict", code, checkpointer={"serde": {"pickle_fallback": False}})

    cases = run(project, {"said": {"agent": served(project, "usual", code)}, "strict": {"agent": strict}}).cases

    assert cases["said"].status == "passed", cases["said"].text
    assert "not msgpack serializable" in cases["strict"].text


def test_a_wrong_value_is_named_with_its_line(project):
    project.write("c/pyproject.toml", "[tool")
    tests = {
        "dependencies in a/langgraph.json:5 must be a list": {"agent": served(project, "a", dependencies=".")},
        "store.index in b/langgraph.json:6 must be a mapping": {"agent": served(project, "b", store={"index": True})},
        "the graph g in langgraph.json must be file.py:name": {"agent": served(project, "d", graphs={"g": "./g.py"})},
        "c/pyproject.toml cannot be read as TOML": {"agent": served(project, "c")},
    }

    cases = run(project, tests).cases

    for phrase in tests:
        assert f"does not load: {phrase}" in cases[phrase].text


def test_tests_of_a_served_graph_share_a_worker(project):
    code = GRAPH.format(imports="", said="str(os.getpid())")
    test = {"name": "t", "matrix": {"n": [1, 2, 3, 4]}, "input": "Hi", "expect": {"answer": "no process"}}
    project.write("spec.yaml", json.dumps({"agent": served(project, "a", code), "tests": [test]}))

    cases = project.run("spec.yaml", "-j", "1").cases

    assert len({re.search(r'actual +"(\d+)"', each.text)[1] for each in cases.values()}) == 1
