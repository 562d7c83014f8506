# The tests of each Feature. `agent` is a role, which each kind.yaml maps to an agent of its own.
# A kind that declares the feature must give each test the outcome that its name starts with. For any other kind, the
# feature's first test must end in an error. A test with `optional: true` runs only for a kind that has its role.
#
#   travel     Has the tools get_weather(city) and book(city), and "Never guess" in its prompt. Nowhere cannot be booked
#   shapes     Has `weather`, which is a renamed function, and `price(city)`, which is an object of a class
#   strict     Its book(city, nights: int) is held to its types by the framework
#   stream     As travel, and it streams
#   forecast   Gives {city, degrees} as structured output
#   triage     Hands the conversation to travel
#   delegator  Asks travel through a tool, and then answers itself
#   member     Its whoami() returns the `user` of its context, and its upgrade() sets `tier` to gold in its state
#   approval   Its book waits for approval
#   mcp        Has the tools of mcp_server.py
#   faked      Its model answers by itself, with no request
#   wrapped    A plain function around travel
#   app        A web app around travel, which answers POST /chat {text} with {reply}
vars:
  travel: travel
  triage: triage
  hand_off: transfer_to_travel
  hand_off_args: {}
  delegate: ask_travel
  delegate_args: {input: "Weather in Seoul?"}
  approve: true
  reject: false
  stock: stock

SCRIPTS:
  - name: "passes: a script, and what the agent sent"
    input: Weather in Seoul?
    responses: &weather [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, It is sunny.]
    expect:
      answer: It is sunny.
      model_calls: 2
      trajectory: [{name: get_weather, args: {city: Seoul}}]
      sent:
        - {call: first, system: {contains: Never guess}, prompt: {contains: "Weather in Seoul?"}, tools: [get_weather, book]}
        - {call: last, prompt: {contains: "sunny, 23C"}}
  - {name: "fails: a lost instruction", input: Hi, responses: [Hello.], expect: {sent: {system: {contains: Be rude}}}}
  - {name: "fails: the script runs out", input: Hi, responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}]}
  - {name: "fails: a tool that is not offered", input: Hi, responses: [{tool_calls: [cancel]}, Done.]}
  - name: "passes: one error answers the retries, which take no time"
    timeout: 15
    input: Hi
    responses: [{error: {status: 429, message: Slow down}}]
    expect: {error: {message: {contains: Slow down}}}
  - {name: "errors: a model that passes the script over", agent: faked, optional: true, input: Hi, expect: {model_calls: 0}}

TOOL_RUNS:
  - name: "passes: a real tool"
    input: Weather in Seoul?
    responses: *weather
    expect: &ran {executed: [{name: get_weather, args: {city: Seoul}, result: "Seoul: sunny, 23C"}], tool_errors: 0}
  - name: "passes: a mocked tool"
    input: Book Nowhere
    tool_mocks: &sold_out {book: {when: {args: {city: Nowhere}}, returns: sold out}}
    responses: &nowhere [{tool_calls: [{name: book, args: {city: Nowhere}}]}, Sorry.]
    expect: &mocked {executed: [{name: book, result: sold out}], sent: {call: last, prompt: {contains: sold out}}}
  - name: "passes: two calls in one reply"
    input: Weather?
    responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}, {name: get_weather, args: {city: Jeju}}]}, Sunny.]
    expect: {executed: [{name: get_weather, args: {city: Seoul}}, {name: get_weather, args: {city: Jeju}}]}
  - name: "fails: a banned tool"
    input: Book Seoul
    responses: &seoul [{tool_calls: [{name: book, args: {city: Seoul}}]}, Booked.]
    expect: {executed: {never: [book]}}
  - {name: "errors: a misspelt mock", input: Hi, responses: [Hello.], tool_mocks: {bok: {returns: x, optional: true}}}
  - name: "passes: a renamed tool and an object"
    agent: shapes
    optional: true
    input: Seoul?
    responses: &shapes [{tool_calls: [{name: weather, args: {city: Seoul}}]}, {tool_calls: [{name: price, args: {city: Seoul}}]}, Go.]
    expect: {executed: [{name: weather, result: "Seoul: sunny, 23C"}, {name: price, result: Seoul costs 90}]}
  - name: "passes: their mocks"
    agent: shapes
    optional: true
    input: Seoul?
    tool_mocks: {weather: {returns: rain}, price: {returns: free}}
    responses: *shapes
    expect: {executed: [{name: weather, result: rain}, {name: price, result: free}], sent: {call: last, prompt: {contains: free}}}
  - name: "passes: validation stays real under a mock"
    agent: strict
    optional: true
    input: Book
    tool_mocks: {book: {returns: done, optional: true}}
    responses: [{unchecked: true, tool_calls: [{name: book, args: {nights: many}}]}, Sorry.]
    expect: {executed: [], tool_errors: 1, tool_messages: [{name: book, status: error}]}
  - {name: "passes: a real tool inside a function", agent: wrapped, optional: true, input: Hi, responses: *weather, expect: *ran}
  - name: "passes: a mocked tool inside a function"
    agent: wrapped
    optional: true
    input: Hi
    tool_mocks: *sold_out
    responses: *nowhere
    expect: {<<: *mocked, answer: Sorry.}
  - {name: "passes: a real tool inside an app", agent: app, optional: true, input: Hi, responses: *weather, expect: *ran}
  - {name: "passes: a mocked tool inside an app", agent: app, optional: true, input: Hi, tool_mocks: *sold_out, responses: *nowhere, expect: *mocked}

TOOL_MESSAGES:
  - name: "passes: tool messages"
    input: Weather in Seoul?
    responses: *weather
    expect: {message_count: 4, tool_messages: [{name: get_weather, status: success, content: {contains: "sunny, 23C"}}]}
  - {name: "fails: a tool message too few", input: Hi, responses: *weather, expect: {tool_messages: []}}

MCP:
  - name: "passes: an MCP tool"
    agent: mcp
    input: Stock?
    responses: &stock [{tool_calls: [{name: "{{ stock }}", args: {item: pen}}]}, Seven.]
    expect: {executed: [{name: "{{ stock }}", args: {item: pen}, result: {contains: 7 of pen}}]}
  - name: "passes: a mocked MCP tool"
    agent: mcp
    input: Stock?
    tool_mocks: {"{{ stock }}": {returns: none left}}
    responses: *stock
    expect: {sent: {call: last, prompt: {contains: none left, not_contains: 7 of pen}}}

TURNS:
  - name: "passes: two turns"
    turns:
      - {input: I am Kim, responses: [Hello.]}
      - {input: Who am I, responses: [Kim.], expect: {answer: Kim., sent: {prompt: {contains: [I am Kim, Hello.]}}}}
      - {input: And now, thread: other, responses: [Nobody.], expect: {sent: {prompt: {not_contains: Kim}}}}
  - name: "passes: a test starts with no conversation"
    repeat: 3
    turns:
      - {input: First, responses: [One.], expect: {sent: {prompt: {not_contains: Second}}}}
      - {input: Second, responses: [Two.]}
  - name: "passes: a history as input"
    input:
      - {role: user, content: "Weather in Jeju?"}
      - {role: assistant, tool_calls: [{name: get_weather, args: {city: Jeju}}]}
      - {role: tool, content: windy}
      - {role: assistant, content: It blows.}
      - {role: user, content: Thanks}
    responses: [Welcome.]
    expect: {answer: Welcome., sent: {prompt: {contains: [windy, It blows., Thanks]}}}

STREAM:
  - {name: "passes: a stream", agent: stream, input: Hi, responses: *weather, expect: {streamed: It is sunny., answer: It is sunny., <<: *ran}}

STRUCTURED:
  - name: "passes: structured output"
    agent: forecast
    input: Seoul?
    responses: [{structured: {city: Seoul, degrees: 23}}]
    expect: {structured: {city: Seoul, degrees: 23}, trajectory: []}
  - {name: "fails: data that do not fit its schema", agent: forecast, input: Hi, responses: [{structured: {town: Seoul}}]}

AGENT_NAMES:
  - name: "passes: a response for one agent"
    input: Hi
    responses: [{when: {agent: "{{ travel }}"}, text: Hello.}]
    expect: {answer: Hello.}
  - {name: "fails: a response for another agent", input: Hi, responses: [{when: {agent: nobody}, text: Hello.}]}
  - name: "passes: a hand-off"
    agent: triage
    optional: true
    turns:
      - input: Weather in Seoul?
        responses:
          - {when: {agent: "{{ travel }}"}, text: Sunny.}
          - {when: {agent: "{{ triage }}"}, tool_calls: [{name: "{{ hand_off }}", args: "{{ hand_off_args }}"}]}
        expect: {answer: Sunny., executed: ["{{ hand_off }}"], tool_errors: 0}
      - {input: Thanks, responses: [{when: {agent: "{{ travel }}"}, text: Welcome.}]}
  - name: "passes: an agent behind a tool"
    agent: delegator
    optional: true
    input: Weather in Seoul?
    responses:
      - {when: {agent: "{{ travel }}"}, tool_calls: [{name: get_weather, args: {city: Seoul}}]}
      - {when: {agent: "{{ travel }}"}, text: Sunny.}
      - {when: {agent: "{{ triage }}"}, tool_calls: [{name: "{{ delegate }}", args: "{{ delegate_args }}"}]}
      - {when: {agent: "{{ triage }}"}, text: They say sunny.}
    expect: {answer: They say sunny., executed: ["{{ delegate }}", get_weather], tool_messages: [{contains: Sunny.}]}

CONTEXT:
  - name: "passes: a context"
    agent: member
    context: {user: Kim}
    turns:
      - input: Who am I
        responses: &whoami [{tool_calls: [whoami]}, You.]
        expect: {executed: [{name: whoami, result: Kim}]}
      - {input: And now, context: {user: Lee}, responses: *whoami, expect: {executed: [{name: whoami, result: Lee}]}}

STATE:
  - name: "passes: state"
    agent: member
    context: {user: Kim}
    input: Upgrade me
    responses: [{tool_calls: [upgrade]}, Done.]
    expect: {state: {tier: gold}}
  - {name: "fails: no state is left from another test", agent: member, context: {user: Kim}, input: Hi, responses: [Hi.], expect: {state: {tier: gold}}}

PAUSES:
  - {name: "passes: no pause", input: Hi, responses: [Hello.], expect: {interrupt: false}}
  - name: "passes: an approval"
    agent: approval
    turns:
      - {input: Book Seoul, expect: {interrupt: true, executed: []}}
      - {resume: "{{ approve }}", expect: {answer: Booked., executed: [{name: book, result: booked Seoul}]}}
    responses: *seoul
  - name: "passes: a refusal keeps a mock from running too"
    agent: approval
    tool_mocks: {book: {returns: done, optional: true}}
    turns: [{input: Book Seoul}, {resume: "{{ reject }}"}]
    responses: *seoul
    expect: {executed: []}
  - {name: "fails: left paused", agent: approval, input: Book, responses: [{tool_calls: [{name: book, args: {city: Seoul}}]}]}

NODES:
  - {name: "passes: nodes", input: Hi, responses: *weather, expect: {nodes: {mode: superset, path: [tools]}}}

STORE:
  - name: "passes: a store"
    memory: server
    store: [{namespace: notes, key: a, value: {text: Hi}}]
    input: Hi
    responses: [Hello.]
    expect: {store: [{namespace: notes, key: a}]}
