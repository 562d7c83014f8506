"""Starting Node takes far longer than a test."""

import re

AGENT = """
    import { agent as lang } from "./src/agents.js";
    import { agent as vercel } from "./src/vercel.js";

    export async function agent(prompt: string) {
      await lang.invoke({ messages: [prompt] });
      await vercel.generate({ prompt });
      console.error(`pid ${process.pid}`);
      return "Done.";
    }
"""
SPEC = """
    agent: agent.ts:agent
    tests:
      - name: Books
        repeat: 4
        input: Book Seoul
        responses: [&book {tool_calls: [{name: book, args: {city: Seoul}}]}, Done., *book, Done.]
        expect: {executed: [book, book]}
"""


def test_one_node_serves_many_tests(project, fill):
    fill(project).write("agent.ts", AGENT)
    project.write("a.yaml", SPEC)

    run = project.run("a.yaml", "-j", 1)

    pids = [re.search(r"pid (\d+)", case.output)[1] for case in run.cases.values()]
    assert run.code == 0 and len(pids) == 4, run.out
    # A library may fill a cache in the first test.
    assert len(set(pids[1:])) == 1
