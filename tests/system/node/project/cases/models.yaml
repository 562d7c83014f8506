vars: {agent: ../src/agents.ts:agent}
agent: "{{ agent }}"
tests:
  - name: "passes: one error answers all the retries, which take no time"
    matrix: &both {agent: [../src/agents.ts:agent, ../src/vercel.ts:agent]}
    input: Hi
    responses: [{error: {status: 500, message: broken}}]
    expect: {error: {contains: broken}, model_calls: 1}
  - name: "passes: an error of a named class"
    matrix: *both
    input: Hi
    responses: [{error: {type: RangeError, message: broken}}]
    expect: {error: {type: RangeError, message: broken}}
  - name: "passes: a slow model meets the client's timeout"
    agent: ../src/agents.ts:hasty
    input: Hi
    responses: [{text: Late., delay: 600}]
    expect: {error: {contains: timed out}, seconds: {min: 5, max: 100}}
  - name: "passes: streamed text"
    matrix: {agent: [../src/agents.ts:agent, ../src/vercel.ts:agent, ../src/vercel.ts:chat, ../src/vercel.ts:byGateway]}
    input: Book
    responses: [{text: "Wait. ", tool_calls: [{name: book, args: {city: Seoul}}]}, All done.]
    expect: {streamed: Wait. All done., executed: [book]}
  - name: "passes: structured output as a tool, whose name does not depend on earlier tests"
    agent: ../src/agents.ts:forecast
    repeat: 2
    input: Hi
    responses: [{structured: {degrees: 23}}]
    expect: {structured: {degrees: 23}, executed: [], sent: {tools: [get_weather, book, extract-1]}}
  - name: "passes: structured output of the AI SDK"
    agent: ../src/vercel.ts:forecast
    input: Hi
    responses: [{structured: {degrees: 23}}]
    expect: {structured: {degrees: 23}}
  - name: "passes: context"
    matrix: &members {agent: [../src/agents.ts:member, ../src/vercel.ts:member]}
    context: {tier: gold}
    input: Hi
    responses: [Hello.]
    expect: {sent: {system: "Tier: gold"}}
  - name: "errors: a misspelt key of the context"
    description: the agent's context has no key teir
    matrix: *members
    context: {teir: gold}
    expect: {answer: Hello.}
    input: Hi
    responses: [Hello.]
  - name: "passes: an earlier conversation with a tool call"
    matrix: *both
    input:
      - {role: user, content: Book Seoul}
      - {role: assistant, tool_calls: [{name: book, args: {city: Seoul}}]}
      - {role: tool, content: booked}
      - {role: user, content: Thanks}
    responses: [Welcome.]
    expect: {answer: Welcome., sent: {prompt: {contains: booked}}}
  - name: "passes: a later turn is sent the tool calls of the first"
    agent: ../src/vercel.ts:agent
    turns:
      - {input: Book, responses: [{tool_calls: [{name: book, args: {city: Seoul}}]}, Done.]}
      - {input: Thanks, responses: [Welcome.], expect: {sent: {prompt: {contains: booked Seoul}}, message_count: 2}}
  - name: "passes: agents by name"
    agent: ../src/agents.ts:team
    input: Hi
    responses:
      - {when: {agent: expert}, text: Sunny.}
      - {when: {agent: lead}, tool_calls: [{name: ask_expert, args: {question: Weather}}]}
      - {when: {agent: lead}, text: Fine.}
    expect: {executed: [{name: ask_expert, result: Sunny.}]}
  - name: "passes: a chain"
    agent: ../src/agents.ts:chain
    input: Hello
    responses: [Hallo]
    expect: {answer: Hallo, sent: {prompt: "Translate: Hello"}}
  - name: "errors: a model that passes the script over"
    description: FakeListChatModel got its reply with no HTTP request
    agent: ../src/agents.ts:faked
    input: Hi
    expect: {model_calls: 0}
  - name: "errors: the nodes of an agent that has none"
    description: cannot see the nodes
    agent: ../src/vercel.ts:agent
    input: Hi
    responses: [Hello.]
    expect: {nodes: {never: [tools]}}
  - name: "errors: searches are not seen"
    description: cannot see the searches
    input: Hi
    responses: [Hello.]
    expect: {retrievals: []}
