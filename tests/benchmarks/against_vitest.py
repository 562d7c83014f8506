"""An agent in TypeScript: specrunner beside vitest, each with its defaults. It needs Node.js and npm."""

import os
import subprocess

from tests.benchmarks.frameworks import cpu_seconds
from tests.benchmarks.measuring import SPECRUNNER, medians

FILES, TESTS_IN_A_FILE = 10, 10
PACKAGES = ["langchain", "@langchain/core", "@langchain/langgraph", "@langchain/openai", "zod", "jiti", "vitest"]
AGENT = """
    import { ChatOpenAI } from "@langchain/openai";
    import { createAgent, tool } from "langchain";
    import { z } from "zod";

    const schema = z.object({ city: z.string() });
    const getWeather = tool(({ city }) => `${city}: sunny`, { name: "get_weather", description: "Weather.", schema });
    const book = tool(({ city }) => `booked ${city}`, { name: "book", description: "Book.", schema });

    export const agent = createAgent({ model: new ChatOpenAI({ model: "gpt-4o" }), tools: [getWeather, book] });
"""
SPEC = """
  - name: City NUMBER
    input: Weather in CityNUMBER?
    responses: [{tool_calls: [{name: get_weather, args: {city: CityNUMBER}}]}, It is sunny.]
    expect:
      answer: It is sunny.
      message_count: 4
      trajectory: [{name: get_weather, args: {city: CityNUMBER}}]
      tool_messages: ["CityNUMBER: sunny"]
"""
# The same unchanged agent, with its model answered by a stand-in for fetch.
VITEST_START = """
import { expect, test, vi } from "vitest";
import { agent } from "../agent.js";

const replies = [];
vi.stubGlobal("fetch", async () =>
  Response.json({ id: crypto.randomUUID(), choices: [{ message: { role: "assistant", ...replies.shift() } }] }),
);
"""
VITEST = """
test("City NUMBER", async () => {
  const asked = { name: "get_weather", arguments: '{"city": "CityNUMBER"}' };
  replies.push({ content: "", tool_calls: [{ id: "1", type: "function", function: asked }] });
  replies.push({ content: "It is sunny." });
  const { messages } = await agent.invoke({ messages: ["Weather in CityNUMBER?"] });
  expect(messages.map((each) => each.text).slice(2)).toEqual(["CityNUMBER: sunny", "It is sunny."]);
  expect(messages[1].tool_calls).toMatchObject([{ name: "get_weather", args: { city: "CityNUMBER" } }]);
});
"""


def write_tests(project):
    project.write("package.json", '{"private": true, "type": "module"}')
    project.write("agent.ts", AGENT)
    for file in range(FILES):
        numbers = range(file * TESTS_IN_A_FILE, (file + 1) * TESTS_IN_A_FILE)
        specs, tests = ("".join(form.replace("NUMBER", str(n)) for n in numbers) for form in (SPEC, VITEST))
        project.write(f"specs/weather_{file}.yaml", f"agent: ../agent.ts:agent\ntests:{specs}")
        project.write(f"tests/weather_{file}.test.ts", VITEST_START + tests)


def typescript(project, rounds):
    write_tests(project)
    subprocess.run(["npm", "install", "--silent", "--no-package-lock", *PACKAGES], cwd=project.folder, check=True)
    vitest = ["node", os.path.join("node_modules", "vitest", "vitest.mjs"), "run"]
    commands = {"specrunner": ([*SPECRUNNER, "specs"],), "vitest": (vitest, {"OPENAI_API_KEY": "none"})}
    times = medians(project, commands, rounds)
    for name, seconds in times.items():
        yield "100 tests in TypeScript", name, f"{seconds:.2f} s", f"{seconds / times['vitest']:.2f} of vitest"
    used = {name: cpu_seconds(project, *command) for name, command in commands.items()}
    for name, seconds in used.items():
        yield "The same, CPU", name, f"{seconds:.2f} s", f"{seconds / used['vitest']:.2f} of vitest"
