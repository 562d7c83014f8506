agent: ../../agents/wrapped.py:run
templates:
  pays:
    turns:
      - {input: pay, expect: {interrupt: {value: {amount: 5}}, nodes: [greet]}}
      - {resume: true, expect: {answer: Paid, nodes: [pay], interrupt: false, state: {paid: true}}}
tests:
  - name: "passes: context reaches a graph with a config_schema"
    agent: ../../agents/wrapped.py:graph
    context: {user: u1}
    input: Hi
    expect: {answer: Hello u1}
  - name: "passes: context, the store, nodes and state reach the graph inside"
    matrix: {name: [run, in_its_own_loop, chain]}
    agent: ../../agents/wrapped.py:{{ name }}
    context: {user: u1}
    store: [{namespace: names, key: u1, value: {name: Kim}}]
    input: Hi
    expect:
      answer: Hello Kim
      nodes: [greet]
      interrupt: false
      state: {paid: {$absent: true}}
      store: [{namespace: seen, key: u1, value: {text: Hi}}]
  - name: "passes: a turn's config reaches the graph inside"
    turns:
      - {input: Hi, config: {configurable: {user: u1}}, expect: {answer: Hello u1}}
      - {input: Hi, config: {configurable: {user: u2}}, expect: {answer: Hello u2}}
  - name: "passes: a pause is resumed"
    matrix: {name: [run, in_its_own_loop, chain, leaves_at_the_pause]}
    agent: ../../agents/wrapped.py:{{ name }}
    use: pays
  - name: "passes: a pause inside an object is resumed"
    agent: {build: "../../agents/wrapped.py:Assistant", call: say}
    use: pays
  - name: "passes: the agent handles the pause itself"
    agent: {build: "../../agents/wrapped.py:Assistant", call: say}
    turns:
      - {input: pay, expect: {answer: "Shall I?"}}
      - {input: Go on, expect: {answer: Paid}}
  - name: "fails: the graph inside has paused"
    description: amount
    input: pay
    expect: {interrupt: false}
  - name: "fails: a banned node ran inside"
    description: greet
    input: Hi
    expect: {nodes: {never: [greet]}}
  - name: "errors: a misspelt node"
    description: the agent has no node named pya
    input: Hi
    expect: {nodes: {never: [pya]}}
  - name: "passes: the store is filled before the agent reads it"
    agent: ../../agents/wrapped.py:looks_first
    store: [{namespace: names, key: u1, value: {name: Kim}}]
    input: Hi
    expect: {nodes: [greet]}
  - name: "passes: the graph did not run"
    agent: ../../agents/wrapped.py:looks_first
    input: Hi
    expect: {answer: Sign up first, nodes: {never: [greet]}}
  - name: "passes: what the agent returns lies over the graph's state"
    agent: ../../agents/wrapped.py:summary
    input: Hi
    expect: {state: {length: 2, messages: {$length: 2}}}
  - name: "errors: the agent gives its graph another value"
    description: "the agent's own code gives its graph user: \"admin\""
    agent: ../../agents/wrapped.py:as_admin
    context: {user: u1}
    input: Hi
    expect: {answer: Hello u1}
  - name: "errors: the state of two runs"
    description: more than one to choose from
    agent: ../../agents/wrapped.py:twice
    input: Hi
    expect: {state: {paid: {$absent: true}}}
  - name: "errors: the graph inside has no store"
    description: the test uses a store, but the graph has no store
    agent: ../../agents/wrapped.py:without_memory
    store: [{namespace: names, key: u1, value: {name: Kim}}]
    input: Hi
    expect: {answer: Hello nobody}
  - name: "errors: the graph inside has no checkpointer"
    description: this turn resumes a pause, but the graph has no checkpointer
    agent: ../../agents/wrapped.py:without_memory
    use: pays
