import re
import textwrap

import yaml

ASKS = {
    "input": "Weather in Seoul?",
    "responses": [{"tool_calls": [{"name": "get_weather", "args": {"city": "Seoul"}}]}, "Sunny."],
}
REMEMBERS = {
    "memory": "server",
    "turns": [{"input": text, "responses": ["Yes."]} for text in ("I live in Jeju.", "Where do I live?")],
}


def write(project, *tests, agent="EXAMPLES/weather.py:agent"):
    project.write("specs/a.yaml", yaml.safe_dump({"agent": agent, "tests": list(tests)}))


def weak(name="asks", shape=ASKS, **keys):
    return {"name": name, **shape, "expect": {"answer": {"matches": "."}}, **keys}


def unnoticed(run):
    return re.findall(r"(?m)^UNNOTICED .+?: (.*)", run.out)


def test_each_unnoticed_break_comes_with_a_check_that_notices_it(project):
    tests = {"asks": weak(), "remembers": weak("remembers", REMEMBERS)}
    write(project, *tests.values())

    before = project.run("mutate", "specs", "--min-score", "0.9")
    for lead, block in re.findall(r"(?m)^  (\w.*):\n((?:    .*\n)+)", before.out):
        pasted = yaml.safe_load(textwrap.dedent(block))
        if isinstance(pasted, list):
            tests |= {each["name"]: each for each in pasted}
        else:
            expect = tests[lead.split('"')[1]]["expect"]
            expect |= pasted
    write(project, *tests.values())
    after = project.run("mutate", "specs", "--min-score", "100%")

    assert before.code == 1
    assert sorted(unnoticed(before)) == [
        "another model is called",
        "earlier turns are not sent to the model",
        "get_population is not offered to the model",
        "get_population raises an error",
        "get_population returns nonsense",
        "get_weather returns nonsense",
        "the description of get_population is blank",
        "the description of get_weather is blank",
        "the system prompt is blank",
    ]
    assert "2 of 11 breaks noticed (18%), and 90% is needed" in before.out
    assert after.code == 0, after.out
    assert "11 of 11 breaks noticed" in after.out


def test_a_break_is_tried_only_where_it_is_reached_and_until_it_is_noticed(project):
    sent = {"system": {"contains": "Never guess"}, "tools": ["get_weather", "get_population"], "model": "gpt-4o"}
    sent["descriptions"] = {"get_weather": {"contains": "weather"}, "get_population": {"contains": "people"}}
    greets = {"name": "greets", "input": "Hi", "responses": ["Hi."], "expect": {"sent": sent}, "repeat": 30}
    write(project, greets, weak())

    run = project.run("mutate")

    assert run.code == 0
    # The prompt, the model, two offers, two descriptions, and the two breaks in get_weather.
    assert "8 reruns" in run.out


def test_a_failure_that_a_gate_tolerates_notices_nothing(project):
    strong = {"name": "strong", **ASKS, "expect": {"sent": {"system": {"contains": "Never guess"}}}}
    spec = {"agent": "EXAMPLES/weather.py:agent", "pass_rate": "50%", "tests": [strong, weak()]}
    project.write("specs/a.yaml", yaml.safe_dump(spec))

    run = project.run("mutate")

    assert "UNNOTICED" in (line := next(each for each in run.out.splitlines() if "prompt is blank" in each))
    assert f"{line}\n  1 test failed, but a pass_rate kept the run green." in run.out
    assert "get_weather is not offered to the model" not in unnoticed(run)


def test_a_tool_test_speaks_for_the_agent_that_has_the_tool(project):
    tool = {"tool": "EXAMPLES/weather.py:get_population", "args": {"city": "Jeju"}}
    write(project, weak(), {"name": "counts", **tool, "expect": {"result": {"contains": "670,000"}}})

    run = project.run("mutate")

    assert [each for each in unnoticed(run) if "get_population" in each] == [
        "get_population is not offered to the model",
        "the description of get_population is blank",
    ]


def test_breaks_reach_a_plain_function_that_is_offered_as_a_tool(project):
    test = {
        "name": "looks up",
        "input": "Vole?",
        "tool_mocks": {"look_up": {"returns": "a rodent"}},
        "responses": [{"tool_calls": [{"name": "look_up", "args": {"word": "vole"}}]}, "A rodent."],
        "expect": {"executed": [{"name": "look_up", "result": "a rodent"}]},
    }
    write(project, test, agent="AGENTS/shapes/own_loop.py:loop")

    run = project.run("mutate", "-v")

    assert "look_up returns nonsense, by" in run.out
    assert "look_up raises an error, by" in run.out


def test_a_red_suite_is_refused(project):
    write(project, weak(expect={"answer": "Rain."}))

    run = project.run("mutate")

    assert run.code == 1
    assert "FAILED specs/a.yaml::asks" in run.out
    assert "the tests must pass first" in run.out
    assert "noticed" not in run.out


def test_an_invalid_suite_is_refused(project):
    write(project, weak(expekt=1))

    run = project.run("mutate")

    assert run.code == 2
    assert "expekt" in run.out


def test_a_live_test_is_left_out_and_a_judged_one_runs_its_other_checks(project):
    write(project, weak("live", {"input": "Hi"}, live=True), weak("judged", expect={"judge": {"criteria": ["Polite"]}}))
    project.write("specs/specrunner.yaml", "models: {judge: 'openai:gpt-4o'}")

    run = project.run("mutate", "--min-score", "0.5", env={"OPENAI_API_KEY": "sk-not-a-real-key"})

    assert "real model: 1 test" in run.out
    assert "2 of 10 breaks noticed" in run.out


def test_a_failure_that_the_break_did_not_cause_gives_no_score(project, outside):
    project.write(
        "once.py",
        f"""
        from langchain.chat_models import init_chat_model

        def agent(text):
            open("{outside}/booking", "x").close()
            return init_chat_model("openai:gpt-4o").invoke([("system", "Be kind."), ("user", text)]).content
        """,
    )
    write(project, weak(shape={"input": "Hi", "responses": ["Hello"]}), agent="../once.py:agent")

    run = project.run("mutate")

    assert run.code == 1
    assert "now fails with nothing broken" in run.out
    assert "FileExistsError" in run.out
    assert "100%" not in run.out


def test_agents_that_are_built_in_yaml_are_told_apart(project):
    def built(prompt):
        return {"tools": ["EXAMPLES/weather.py:get_weather"], "system_prompt": prompt}

    checked = weak("checked", agent=built("Be brief."), expect={"sent": {"system": "Be brief."}})
    write(project, checked, weak(agent=built("Be kind.")))

    run = project.run("mutate")

    assert unnoticed(run).count("the system prompt is blank") == 1
    assert "Be kind." in run.out
