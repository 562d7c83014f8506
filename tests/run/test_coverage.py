"""--coverage and --min-coverage."""

WEATHER = """
    agent: EXAMPLES/weather.py:agent
    tests:
      - name: Weather
        input: Weather?
        responses: [{tool_calls: [{name: get_weather, args: {city: Jeju}}]}, Rain]
        expect: {model_calls: 2}
      - name: Population
        input: Population?
        tool_mocks: {get_population: {returns: many}}
        responses: [{tool_calls: [{name: get_population, args: {city: Jeju}}]}, Many]
        expect: {model_calls: 2}
"""
ROUTES = """
    expect: {tool_errors: 0}
    tests:
      - {name: parallel, agent: "AGENTS/routed.py:parallel", input: {way: near}}
      - {name: undeclared, agent: "AGENTS/routed.py:undeclared", input: {way: near}}
      - {name: nested, agent: "AGENTS/routed.py:nested", turns: [{input: {way: far}}, {resume: true}]}
      - name: late tools
        agent: AGENTS/routed.py:late_tools
        input: Hello
        responses: [{tool_calls: [{name: used}]}, Done]
"""


def missed(coverage):
    return {name for kind in ("tools", "nodes", "edges") for name, reached in coverage[kind].items() if not reached}


def test_only_the_routes_that_were_taken_count(project):
    project.write("specs/routes.yaml", ROUTES)

    run = project.run("--coverage", "--json", "results.json")

    assert run.code == 0, run.out
    measured = {each["agent"].rpartition(":")[2]: each for each in project.json("results.json")["coverage"]}
    assert missed(measured["parallel"]) == {"left -> far"}
    assert missed(measured["undeclared"]) == {"far"}
    assert list(measured["undeclared"]["edges"]) == ["__start__ -> choose", "choose -> near", "near -> __end__"]
    assert measured["late_tools"]["tools"] == {"unused": False, "used": True}
    assert missed(measured["nested"]) == {
        "approve -> __end__",
        "inner/near",
        "inner/__start__ -> inner/near",
        "inner/far -> inner/far",
        "inner/far -> inner/near",
        "inner/near -> inner/__end__",
    }
    assert "tools  1 of 2; not reached: unused" in run.out


def test_agents_built_in_yaml_are_measured_apart(project):
    project.write(
        "specs/built.yaml",
        """
        expect: {answer: Hi}
        tests:
          - {name: a, agent: {tools: ["EXAMPLES/weather.py:get_weather"]}, input: Hi, responses: [Hi]}
          - {name: b, agent: {tools: ["EXAMPLES/weather.py:get_population"]}, input: Hi, responses: [Hi]}
        """,
    )

    project.run("--coverage", "--json", "results.json")

    tools = sorted(list(each["tools"]) for each in project.json("results.json")["coverage"])
    assert tools == [["get_population"], ["get_weather"]]


def test_the_threshold_is_a_testcase_that_names_what_is_missing(project):
    project.write("specs/weather.yaml", WEATHER)

    met = project.run("specs/weather.yaml::Weather", "--min-coverage", "87.5%")
    assert (met.code, met.statuses["Coverage"]) == (0, "passed")
    below = project.run("specs/weather.yaml::Weather", "--min-coverage", "88%")

    assert (below.code, below.statuses["Coverage"]) == (1, "failed")
    assert "7 of 8 tools, nodes and edges" in below.cases["Coverage"].text
    assert "tool get_population" in below.cases["Coverage"].text


def test_shards_add_up_and_only_the_merge_is_judged(project):
    project.write("specs/weather.yaml", WEATHER)
    for number in (1, 2):
        shard = project.run("--shard", f"{number}/2", "--min-coverage", "1", "--json", f"{number}.json")
        assert (shard.code, "not reached" in shard.out) == (0, True)

    merged = project.run("merge", "1.json", "2.json", "--min-coverage", "1")

    assert (merged.code, merged.statuses["Coverage"]) == (0, "passed")


def test_nothing_to_measure_does_not_pass_a_threshold(project):
    project.write(
        "specs/plain.yaml", "{agent: 'AGENTS/routed.py:plain', tests: [{name: a, input: far, expect: {answer: far}}]}"
    )

    run = project.run("--min-coverage", "10%")

    assert run.code == 1
    assert "nothing to measure" in run.cases["Coverage"].text
