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


def test_a_request_is_listed_with_its_tool_and_a_turn_with_its_thread(project):
    project.write(
        "post.py",
        """
        import httpx
        from langchain.agents import create_agent

        def track(order: str):
            "Where an order is."
            return httpx.post(f"https://post.example.test/{order}", content="quickly").text

        agent = create_agent("openai:gpt-4o", [track])
        """,
    )
    project.write(
        "post.yaml",
        """
        agent: post.py:agent
        memory: server
        tests:
          - name: The second is not mocked
            http_mocks: [{url: "https://post.example.test/A", text: Busan}]
            expect: {model_calls: 4}
            turns:
              - {input: Where is A, responses: [{tool_calls: [{name: track, args: {order: A}}]}, Busan]}
              - {thread: other, input: Where is B, responses: [{tool_calls: [{name: track, args: {order: B}}]}]}
        """,
    )

    out = project.run("post.yaml", "--trace").out

    under_its_tool = (
        r'track\(order="A"\) \(1 request\).*\n +request \| POST https://post.example.test/A\n +\| quickly\n'
    )
    assert re.search(under_its_tool, out), out
    assert re.search(r"turn  2 in thread other\n(.*\n)+.* http  POST https://post.example.test/B, by track\n", out)
    assert "  In thread other:\n  5 user       Where is B\n" in out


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
