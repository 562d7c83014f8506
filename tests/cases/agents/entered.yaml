templates:
  quote: {input: {ticker: ACME, day: 2026-03-13}}
tests:
  - name: "passes: a class keeps its defaults, and is made afresh"
    use: quote
    repeat: 2
    agent: {build: "../../agents/entered.py:Desk", call: quote}
    expect: {answer: 1. ACME 2026-03-13 US news}
  - name: "passes: a class with arguments lasts for all the turns"
    agent: {build: "../../agents/entered.py:Desk", args: {config: {region: EU}, analysts: [a, b]}, call: quote}
    turns: [{input: {ticker: A, day: x}}, {input: {ticker: B, day: z}}]
    expect: {answer: 2. B z EU a+b}
  - name: "passes: an attribute, and methods that build the agent"
    matrix: {part: [graph, make_graph, connect]}
    agent: {build: "../../agents/entered.py:Desk", call: "{{ part }}"}
    input: Hi
    responses: [Hello]
    expect: {sent: {system: Region US}, message_count: 2}
  - name: "passes: a method whose parameters are all optional"
    agent: {build: "../../agents/entered.py:Desk", call: report}
    input: {short: true}
    expect: {answer: short}
  - name: "passes: an object that must be entered"
    agent: {build: "../../agents/entered.py:Session", call: ask}
    input: Hi
    expect: {answer: "open: Hi"}
  - name: "passes: a callable object that takes its model"
    agent: {build: "../../agents/entered.py:Bot", args: {greeting: Dear}}
    input: Kim
    responses: [Hello]
    expect: {sent: {prompt: Dear Kim}}
  - name: "errors: a misspelt argument"
    description: |
      Desk takes no confg
      config
    use: quote
    agent: {build: "../../agents/entered.py:Desk", args: {confg: {}}, call: quote}
    expect: {answer: x}
  - name: "errors: a missing argument"
    description: Bot needs greeting
    agent: {build: "../../agents/entered.py:Bot"}
    input: Hi
    expect: {answer: x}
  - name: "errors: a misspelt method"
    description: |
      the Desk has nothing named qoute
      quote
    use: quote
    agent: {build: "../../agents/entered.py:Desk", call: qoute}
    expect: {answer: x}

  - name: "passes: arguments arrive with the types that the function declares"
    agent: ../../agents/entered.py:order
    input: {ticker: 7203, day: 2026-03-13, side: buy, limits: {most: 4}}
    expect: {answer: "'7203' Friday BUY 5 none"}
  - name: "errors: a value that its type does not take"
    description: the agent does not take this as limits.most
    agent: ../../agents/entered.py:order
    input: {ticker: A, day: 2026-03-13, side: buy, limits: {most: many}}
    expect: {answer: x}
  - name: "passes: an argument is one of the team's objects, and the answer is the text of a tuple"
    agent: ../../agents/entered.py:compare
    input:
      day: Friday
      desks: [{build: "../../agents/entered.py:Desk"}, {build: "../../agents/entered.py:Desk", args: {analysts: [a]}}]
    expect: {answer: Buy, structured: [[1. ACME Friday US news, 1. ACME Friday US a], Buy]}
  - name: "errors: such an object cannot be made"
    description: "this object cannot be made: KeyError"
    agent: ../../agents/entered.py:compare
    input: {day: Friday, desks: [{build: "../../agents/entered.py:Desk", args: {config: {area: EU}}}]}
    expect: {error: {type: KeyError}}
  - name: "errors: text for a function of several parameters"
    description: |
      this function takes more than the user's text
      ticker, day, side
    agent: ../../agents/entered.py:order
    input: Buy
    expect: {answer: x}
  - name: "passes: a function is told its thread"
    agent: ../../agents/entered.py:chat
    turns: [{input: A, expect: {answer: "main: A"}}, {thread: other, input: B, expect: {answer: "other: B"}}]
  - name: "passes: a mapping sets an optional parameter"
    agent: ../../agents/entered.py:ask
    input: {question: Why, style: short}
    expect: {answer: "short: Why"}
  - name: "passes: a function of one parameter gets the whole mapping"
    agent: ../../agents/entered.py:whole
    input: {data: 1}
    expect: {answer: data}
  - name: "passes: an optional config keeps its default"
    agent: ../../agents/entered.py:make
    input: Hi
    responses: [Hello]
    expect: {sent: {system: "Config: None"}}
  - name: "passes: an optional config gets the one that the spec sets"
    agent: ../../agents/entered.py:make
    config: {configurable: {mode: fast}}
    input: Hi
    responses: [Hello]
    expect: {sent: {system: "Config: fast"}}

  - name: "fails: a guard's verdict is streamed"
    description: SAFEHello there
    agent: ../../agents/entered.py:leaks
    input: Hi
    responses: [SAFE, Hello there]
    expect: {streamed: Hello there}
  - name: "passes: only the reply is streamed"
    agent: ../../agents/entered.py:keeps
    input: Hi
    responses: [SAFE, Hello there]
    expect: {streamed: Hello there}
  - name: "passes: a chain streams, turn by turn"
    agent: ../../agents/entered.py:chain
    turns:
      - {input: A, responses: [One two.], expect: {streamed: One two.}}
      - {input: B, responses: [Three.], expect: {streamed: Three.}}
    expect: {streamed: One two.Three.}
  - name: "passes: what a generator streamed before it broke"
    agent: ../../agents/entered.py:pieces
    input: Hi
    responses: [{text: Half of, error: {status: 500}}]
    expect: {streamed: Thinking. Half of, error: {type: Exception}}
  - name: "errors: an agent that does not stream"
    description: specrunner cannot see the streamed text of this agent
    agent: ../../agents/entered.py:ask
    input: Hi
    expect: {streamed: {not_contains: SAFE}}

  - name: "passes: a turn's context and config lie over the test's, and last"
    agent: ../../agents/entered.py:greeter
    context: {user: u1, plan: paid}
    config: {configurable: {language: en}}
    turns:
      - {input: Hi, expect: {answer: u1 paid en}}
      - {input: Hi, context: {user: u2}, expect: {answer: u2 paid en}}
      - {input: Hi, config: {configurable: {language: ko}}, expect: {answer: u2 paid ko}}
      - {input: Hi, context: {plan: free}, expect: {answer: u1 free ko}}
  - name: "errors: a misspelt key in a turn's context"
    description: the graph's context has no key usr
    agent: ../../agents/entered.py:greeter
    context: {user: u1}
    turns: [{input: Hi, context: {usr: u2}, expect: {answer: x}}]
