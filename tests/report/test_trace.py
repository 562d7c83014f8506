"""--trace."""

import re

SPEC = r"""
    agent: EXAMPLES/weather.py:agent
    memory: server
    tests:
      - name: Two turns
        tool_mocks: {get_weather: {returns: "rain\nand \e[2Jwind"}}
        turns:
          - input: Weather? My key is sk-very-secret-1234
            responses: [{tool_calls: [{name: get_weather, args: {city: Jeju}}]}, Rain]
          - input: Sure?
            responses: [{error: overloaded}]
            expect: {error: overloaded}
"""


def test_every_step_is_printed_in_order_with_what_went_in_and_out(project):
    project.write("specs/trace.yaml", SPEC)

    run = project.run("--trace", env={"SHOP_API_KEY": "sk-very-secret-1234"})

    assert run.code == 0, run.out
    steps = re.findall(r"^ *[\d,.]+ ms  (\w+) +(.*) \([\d,.]+ ms\)$", run.out, re.MULTILINE)
    assert [" ".join(step) for step in steps] == [
        "node model",
        "model call 1 to gpt-4o",
        "node tools",
        'tool get_weather(city="Jeju") (mocked)',
        "node model",
        "model call 2 to gpt-4o",
        "node model",
        "model call 3 to gpt-4o",
    ]
    details = [line.strip() for line in run.out.splitlines()]
    assert details.count("user | Weather? My key is ***") == 1
    assert {
        "offered | get_weather, get_population",
        "result | rain",
        "| and <U+001B>[2Jwind",
        "again | the first 4 messages of call 2",
        "raised | RuntimeError: overloaded",
    } <= set(details)
