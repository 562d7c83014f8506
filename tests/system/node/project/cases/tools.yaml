vars: {agent: ../src/agents.ts:agent}
agent: "{{ agent }}"
tests:
  - name: "passes: a mock answers in every build"
    use: booking
    matrix:
      agent: [../src/agents.ts:agent, ../src/agents.ts:claude, ../src/agents.ts:wrapped, ../src/vercel.ts:agent, ../src/vercel.ts:chat, ../src/vercel.ts:byGateway, ../commonjs/agent.js:agent, ../commonjs/mixed.ts:agent, ../commonjs/vercel.cjs:agent]
    tool_mocks: {book: {returns: sold out}}
    expect: {answer: Done., executed: [{name: book, args: {city: Seoul}, result: sold out}], tool_messages: [sold out]}
  - name: "passes: validation stays real under a mock"
    matrix: &both {agent: [../src/agents.ts:agent, ../src/vercel.ts:agent]}
    input: Book
    tool_mocks: {book: {returns: booked, optional: true}}
    responses: [{tool_calls: [{name: book, args: {city: 7}}], unchecked: true}, Sorry.]
    expect: {executed: [], sent: {call: 2, prompt: {contains: expected string}}}
  - name: "passes: the model is told of a tool's error"
    matrix: *both
    input: Book
    responses: [{tool_calls: [{name: book, args: {city: Nowhere}}]}, Sorry.]
    expect: {executed: [book], tool_messages: [{contains: no such city}]}
  - name: "passes: a function under a tool is mocked by its file"
    use: booking
    matrix: *both
    tool_mocks: {"../src/lib/bookings.ts:save": {when: {args: {city: Seoul, cabin: economy}}, returns: saved, delay: 30}}
    expect: {executed: [{name: book, result: saved}], seconds: {min: 30}}
  - name: "passes: a file's own call of a mocked function"
    agent: ../src/world.ts:agent
    input: quote
    tool_mocks: {"../src/lib/bookings.ts:price": {returns: 99}}
    expect: {answer: 99 euros}
  - name: "passes: the next test has the real function again"
    agent: ../src/world.ts:agent
    input: quote
    expect: {answer: 5 euros}
  - name: "passes: an object is built, and its method mocked"
    agent: {build: ../src/lib/bookings.ts:Desk, args: {region: EU}, call: offer}
    input: {nights: 2, city: Seoul}
    tool_mocks: {"../src/lib/bookings.ts:Desk.rate": {returns: 50}}
    expect: {answer: "EU: 100"}
  - name: "errors: a mock that names nothing"
    description: this mock names nothing that specrunner can replace
    use: booking
    expect: {answer: Done.}
    tool_mocks: {"../src/lib/bookings.ts:sav": {returns: saved, optional: true}}
  - name: "passes: a mock changes the state"
    use: booking
    tool_mocks: {book: {returns: held, state: {}}}
    expect: {tool_messages: [held]}
  - name: "passes: a direct call of a tool's function"
    agent: ../src/agents.ts:direct
    input: Nowhere
    tool_mocks: {book: {returns: held}}
    expect: {answer: held, executed: [book]}
  - name: "errors: a mock by name, for a tool that has no name yet"
    description: this mock may be for it
    agent: ../src/vercel.ts:direct
    input: Seoul
    tool_mocks: {book: {returns: held}}
    expect: {answer: held}
  - name: "passes: a mock raises the agent's own class"
    agent: ../src/vercel.ts:direct
    input: Seoul
    tool_mocks: {"../src/vercel.ts:book": {error: {type: SoldOut, message: none left}}}
    expect: {answer: Sold out.}
  - name: "passes: a plain function under a hand-written loop"
    agent: ../src/own_loop.ts:chat
    input: Weather?
    responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, Rain.]
    tool_mocks: {get_weather: {returns: rain}}
    expect: {executed: [{name: get_weather, args: {city: Seoul}}], tool_messages: [rain], message_count: 4}
  - name: "errors: a tool that is carried out in line is not seen"
    description: cannot see the tool runs
    agent: ../src/own_loop.ts:chat
    use: booking
    expect: {executed: {never: [book]}}
  - name: "errors: nor can it be mocked"
    description: this mock cannot keep it from running
    agent: ../src/own_loop.ts:chat
    use: booking
    tool_mocks: {book: {returns: held}}
    expect: {answer: Done.}
  - name: "passes: a tool of an MCP server"
    agent: ../src/agents.ts:withMcp
    input: Weather?
    responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, Sunny.]
    expect: {executed: [{name: get_weather, result: "Seoul: sunny"}]}
---
tests:
  - name: "passes: a tool by itself"
    matrix: {file: [tools, vercel]}
    tool: ../src/{{ file }}.ts:book
    args: {city: Seoul}
    expect: {result: booked Seoul in economy}
  - name: "errors: a tool's crash shows the lines of TypeScript"
    description: |
      RangeError: no such city
      src/lib/bookings.ts:8
      throw new RangeError
    tool: ../src/tools.ts:book
    args: {city: Nowhere}
    expect: {result: booked}
