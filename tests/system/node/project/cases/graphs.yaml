vars: {agent: ../langgraph.json:agent}
agent: "{{ agent }}"
templates:
  twice:
    turns: [{input: One}, {input: Two, expect: {answer: 3 messages}}]
tests:
  - name: "passes: a graph remembers"
    use: twice
    repeat: 2
    matrix: {agent: [../langgraph.json:unnamed, ../src/graphs.ts:listed, ../src/graphs.ts:uncompiled, ../src/graphs.ts:saved]}
  - name: "errors: a graph without a checkpointer"
    description: "memory: server"
    use: twice
    agent: ../src/graphs.ts:forgetful
  - name: "passes: memory server gives it one"
    use: twice
    agent: ../src/graphs.ts:forgetful
    memory: server
  - name: "passes: the store"
    agent: ../langgraph.json:notes
    store: [{namespace: users, key: kim, value: {likes: tea}}]
    input: Hi
    expect: {answer: tea, store: [{namespace: notes, key: last, value: {text: Hi}}]}
  - name: "errors: a graph that needs a store"
    description: The graph has no store
    agent: ../src/graphs.ts:storeless
    input: Hi
    expect: {answer: tea}
  - name: "passes: a factory gets each turn's config"
    agent: ../langgraph.json:built
    config: {configurable: {plan: free}}
    turns:
      - {input: Hi, expect: {answer: free built}}
      - {input: Hi, config: {configurable: {plan: gold}}, expect: {answer: gold built}}
  - name: "passes: a pause in a subgraph, and a breakpoint"
    agent: ../src/graphs.ts:nested
    turns:
      - {input: Hi, expect: {interrupt: {value: "Sure?"}, nodes: [first]}}
      - {resume: false, expect: {interrupt: {before: last}, state: {note: "false"}}}
      - {resume: null, expect: {answer: It was false, nodes: [last]}}
  - name: "fails: a graph is left paused"
    description: the graph was left paused
    agent: ../langgraph.json:careful
    input: Book
    responses: [{tool_calls: [{name: book, args: {city: Seoul}}]}]
    expect: {executed: []}
  - name: "errors: a key that the state lacks"
    description: the graph's input has no key notte
    agent: ../src/graphs.ts:forgetful
    input: {notte: Hi}
    expect: {answer: Hi}
  - name: "passes: the functional API"
    agent: ../src/graphs.ts:functional
    input: Hi
    responses: [Meow, Woof]
    expect: {answer: Meow Woof}
  - name: "passes: the nodes of a graph inside a function"
    agent: ../src/agents.ts:wrapped
    use: booking
    expect: {nodes: [model_request, tools, model_request]}
