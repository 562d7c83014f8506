def test_a_guard_that_is_passed_over_is_the_headline_and_not_the_script(project):
    project.write(
        "a.yaml",
        """
        agent: AGENTS/screened.py:agent
        env: {FIRST: plan}
        tests:
          - name: t
            input: Something bad
            responses: [{when: {node: guard}, text: UNSAFE}]
            expect: {answer: Something, nodes: [guard]}
        """,
    )

    text = project.run("a.yaml").cases["t"].text

    assert text.startswith("nodes: guard was never visited")
    assert text.index("no response fits") < text.index("The run was stopped there") < text.rindex("answer:")


def test_a_known_bug_neither_helps_nor_hurts_a_gate(project):
    project.write(
        "a.yaml",
        """
        agent: AGENTS/entered.py:ask
        pass_rate: 50%
        tests:
          - {name: good, input: a, expect: {answer: "plain: a"}}
          - {name: bad, input: a, expect: {answer: b}}
          - {name: known, known_bug: X-1, input: a, expect: {answer: b}}
        """,
    )

    run = project.run("a.yaml")

    assert (run.code, "1 of 2 passed" in run.out, "Known bug: X-1" in run.out) == (0, True, True)
