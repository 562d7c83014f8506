agent: ../../agents/parameters.py:in_region
tests:
  - name: "passes: the text finds its parameter"
    matrix: {name: [by_keyword, by_position, thread_first]}
    agent: ../../agents/parameters.py:{{ name }}
    input: Hi
    expect: {answer: Hi}
  - name: "passes: an optional thread keeps its default, until the test names one"
    agent: ../../agents/parameters.py:optional_thread
    turns: [{input: A, expect: {answer: default}}, {thread: other, input: B, expect: {answer: other}}]
  - name: "passes: a function is given the history"
    agent: ../../agents/parameters.py:with_history
    turns: [{input: a}, {input: b, expect: {answer: a A}}]
  - name: "passes: a function is given the config and the context of each turn"
    agent: ../../agents/parameters.py:with_settings
    config: {configurable: {user: u1}}
    context: {item: pen}
    turns:
      - {input: Hi, expect: {answer: u1 basic}}
      - {input: Hi, config: {configurable: {user: u2}}, context: {tier: gold}, expect: {answer: u2 gold}}
  - name: "errors: a context that reaches nothing"
    description: this context reaches nothing
    turns: [{input: Hi}, {input: Hi, context: {user: u2}, expect: {answer: Hi US}}]
  - name: "errors: a config that reaches nothing"
    description: this config reaches nothing
    config: {configurable: {user: u1}}
    input: Hi
    expect: {answer: Hi US}
  - name: "errors: a store that reaches nothing"
    description: this store reaches nothing
    store: [{namespace: names, key: u1, value: {name: Kim}}]
    input: Hi
    expect: {answer: Hi US}
  - name: "errors: a misspelt optional parameter"
    description: Did you mean region?
    input: {text: Hi, regoin: EU}
    expect: {answer: {contains: US}}
  - name: "passes: a mapping becomes the one parameter's model, and a dataclass is structured"
    agent: ../../agents/parameters.py:buy
    input: {item: pen, tier: gold}
    expect: {structured: {item: pen, tier: gold}}
  - name: "errors: a misspelt field"
    description: Order has no field teir
    agent: ../../agents/parameters.py:buy
    input: {item: pen, teir: gold}
    expect: {answer: {contains: pen}}
  - name: "passes: a function whose parameters are all optional is no factory"
    agent: ../../agents/parameters.py:rate
    input: {ticker: INIT}
    responses: [Buy]
    expect: {answer: Buy, sent: {prompt: INIT}}

  - name: "passes: each turn calls its own method"
    agent: {build: "../../agents/parameters.py:Researcher", args: {topic: Bees}, call: ask}
    turns:
      - {call: research, responses: [They dance], expect: {sent: {prompt: Bees}}}
      - {input: Why, responses: [To talk], expect: {answer: To talk, sent: {prompt: "They dance: Why"}}}
      - {call: ask, input: {question: How}, responses: [In circles], expect: {answer: In circles}}
  - name: "errors: a turn calls a misspelt method"
    description: Did you mean research?
    agent: {build: "../../agents/parameters.py:Researcher", args: {topic: Bees}}
    turns: [{call: reserch, expect: {model_calls: 0}}]
  - name: "errors: a turn's method needs input"
    description: ask needs question
    agent: {build: "../../agents/parameters.py:Researcher", args: {topic: Bees}}
    turns: [{call: ask, expect: {error: {type: TypeError}}}]

  - name: "passes: metadata reaches the graph inside"
    agent: ../../agents/parameters.py:team
    config: {metadata: {team: red}}
    input: Hi
    expect: {answer: red}
  - name: "errors: the agent gives its graph another limit"
    description: "gives its graph recursion_limit: 50"
    agent: ../../agents/parameters.py:team
    config: {recursion_limit: 3}
    input: Hi
    expect: {nodes: [say]}
  - name: "errors: the agent has bound another value to its graph"
    description: 'gives its graph user: "admin"'
    agent: ../../agents/parameters.py:fixed_user
    config: {configurable: {user: u1}}
    input: Hi
    expect: {nodes: [say]}
  - name: "passes: a factory gets the first turn's config"
    agent: ../../agents/parameters.py:for_user
    turns: [{input: {out: ""}, config: {configurable: {user: u1}}, expect: {state: {out: u1}}}]
  - name: "errors: a later turn's config cannot reach a factory"
    description: built once from the config
    agent: ../../agents/parameters.py:for_user
    config: {configurable: {user: u1}}
    turns: [{input: {out: ""}}, {thread: b, input: {out: ""}, config: {configurable: {user: u2}}}]
    expect: {nodes: [say, say]}

  - name: "fails: a phrase is streamed in labelled pieces"
    description: the streamed text contains
    agent: ../../agents/parameters.py:tokens
    input: Hi
    responses: [The door code is 4711]
    expect: {streamed: {not_contains: door code}}
  - name: "fails: a guard in a subgraph is streamed"
    description: SAFEHello
    agent: ../../agents/parameters.py:guarded
    input: Hi
    responses: [SAFE, Hello]
    expect: {streamed: Hello}
