agent: ../../agents/shop.py:{{ agent }}
memory: server
vars: {agent: agent}
context: {user_id: u1}
templates:
  buys:
    turns:
      - input: I like tea
        responses:
          - {tool_calls: [{name: remember, args: {likes: tea}}, &search {name: search, args: {item: tea}}], usage: {input: 10}}
          - {text: It is 5, usage: {input: 10}}
      - input: Buy it
        responses:
          - {tool_calls: [&pay {name: pay, args: {item: tea, amount: 5}}], usage: {input: 10}}
          - {text: Paid, usage: {input: 10}}
  goes_wrong:
    input: Buy tea
    responses:
      - {tool_calls: [&declined {name: pay, args: {item: tea, amount: 500}}], times: 3}
      - {tool_calls: [*search], times: 2}
      - Sorry
tests:
  - name: "passes: every check holds"
    use: buys
    expect:
      state: {messages: {$length: 9}, messages.-1.content: Paid}
      store: [{namespace: [users, u1], key: taste, value: {likes: tea}}]
      interrupt: false
      nodes: [model, tools, tools, model, model, tools, model]
      workflow: [{step: Find, tools: [search, remember]}, {step: Pay, tools: [{name: pay, result: paid}]}]
      no_loops: true
      unique: [{tool: pay, by: [item]}]
      turn_count: 2
      tool_errors: 0
      tokens: 40
      seconds: {max: 30}
      sent: [{call: 1, system: "Speak English. Likes: ."}, {call: last, system: {contains: tea}, message_count: 9}]
      executed: [remember, *search, *pay]
      python: [../../agents/shop.py:searched_once, ../../agents/shop.py:says_paid]
  - name: "fails: no check holds, and each is reported"
    description: |
      state:
      store:
      interrupt:
      nodes:
      the step "Find" is unfinished
      the step "Pay" is unfinished
      no_loops:
      unique:
      turn_count:
      tool_errors:
      tokens:
      seconds:
      sent:
      executed:
      structured:
      searched_once returned False
      it said Sorry
    use: goes_wrong
    expect:
      state: {messages.-1.content: Paid}
      store: [{namespace: [users, u1]}]
      interrupt: true
      nodes: [model]
      workflow: [{step: Find, tools: [remember]}, {step: Pay, tools: [pay]}]
      no_loops: true
      unique: [{tool: search, by: [item]}]
      turn_count: 2
      tool_errors: 0
      tokens: {max: 10}
      seconds: {min: 1000}
      sent: {system: {contains: Korean}}
      executed: {never: [pay]}
      structured: {total: 5}
      python: [../../agents/shop.py:searched_once, ../../agents/shop.py:says_paid]
  - name: "fails: steps in another order"
    description: search ran too early
    use: buys
    expect: {workflow: [{step: Pay, tools: [pay]}, {step: Find, tools: [search]}]}
  - name: "passes: a thread shares the store and not the conversation"
    matrix: {agent: [agent, with_own_store]}
    repeat: 2
    context: {language: Korean}
    turns:
      - input: I like tea
        responses: [{tool_calls: [{name: remember, args: {likes: tea}}]}, Noted]
        expect: {sent: {call: 1, system: "Speak Korean. Likes: ."}}
      - thread: next day
        input: Hello
        responses: [Tea?]
        expect: {sent: {system: {contains: tea}, message_count: 2}, message_count: 2, trajectory: []}
      - {thread: main, input: Bye, responses: [Bye], expect: {sent: {message_count: 6}}}
  - name: "passes: a seeded store"
    matrix: {agent: [agent, with_own_store], likes: [rice, soup]}
    store: [{namespace: [users, u1], key: "{{ likes }}", value: {likes: "{{ likes }}"}}, {namespace: [users, u2], key: k, value: {likes: jam}}]
    input: Hello
    responses: [Hi]
    expect: {sent: {system: "Speak English. Likes: {{ likes }}."}}
  - name: "errors: a key that the context lacks"
    description: Did you mean language?
    context: {langauge: Korean}
    input: Hello
    expect: {error: {type: Exception}}
  - name: "passes: structured data picks its schema from a union"
    vars: {agent: with_receipt}
    turns:
      - {input: Buy, responses: [{tool_calls: [*pay]}, {structured: {total: 5}}], expect: {structured: {total: 5}}}
      - {input: More, responses: [{structured: {reason: sold out}}]}
    expect: {structured: {reason: sold out}, trajectory: [pay], executed: [pay]}
  - name: "passes: the agent has a wrong structured response corrected"
    vars: {agent: with_receipt}
    input: Buy
    responses: [{structured: {total: lots}, unchecked: true}, {structured: {total: 5}}]
    expect: {structured: {total: 5}, model_calls: 2}
  - name: "fails: an earlier turn's structured response does not count for this one"
    description: "structured:"
    vars: {agent: with_receipt}
    turns:
      - {input: Buy, responses: [{structured: {total: 5}}]}
      - {input: Again, responses: [Just words], expect: {structured: {total: 5}}}
  - name: "fails: sent has no call to look at"
    description: no model was called
    agent: ../../agents/mocked.py:bare_functions
    input: Bye
    expect: {sent: {system: {not_contains: secret}}}
  - name: "fails: a misspelt key deep in scripted data"
    description: Did you mean degrees?
    agent: ../../agents/providers.py:graph
    input: {provider: openai, how: function_calling, schema: pydantic}
    responses: [{structured: {city: Seoul, readings: [{degrees: 1, degres: 2}]}}]
    expect: {model_calls: 1}
