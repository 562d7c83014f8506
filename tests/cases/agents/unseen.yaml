templates:
  echo: {agent: ../../agents/unseen.py:echo, input: Hi}
  refund:
    input: Refund order 7
    responses: [{tool_calls: [{name: refund, args: {order: "7"}}]}, Done.]
  own client:
    agent: ../../agents/unseen.py:own_client
    input: Hi
    http_mocks: [{url: "*/chat/completions", json: {choices: [{message: {content: Hello}}]}}]
tests:
  - name: "errors: a function has no pauses to look at"
    description: |
      cannot see the pauses
      Name the graph itself
    use: echo
    expect: {interrupt: false}
  - {name: "errors: nor nodes", description: cannot see the nodes, use: echo, expect: {nodes: {never: [pay]}}}
  - {name: "errors: nor a store", description: cannot see the store, use: echo, expect: {store: [{key: a}]}}
  - {name: "errors: nor a state", description: cannot see the state, use: echo, expect: {state: {a: {$absent: true}}}}
  - name: "errors: a python check reads what cannot be seen"
    description: cannot see the pauses
    use: echo
    expect: {python: ../../agents/unseen.py:never_paused}
  - name: "passes: a function that uses no model and no tool"
    use: echo
    expect: {model_calls: 0, executed: [], tool_messages: [], python: ../../agents/unseen.py:has_an_answer}
  - name: "errors: tool messages stay inside a function"
    description: Check its tools with executed
    agent: ../../agents/unseen.py:only_the_answer
    use: refund
    expect: {tool_messages: []}
  - name: "errors: and cannot be counted"
    description: cannot see the tool messages
    agent: ../../agents/unseen.py:only_the_answer
    use: refund
    expect: {message_count: {tool: 0}}
  - name: "errors: nor read by a python check"
    description: cannot see the tool messages
    agent: ../../agents/unseen.py:only_the_answer
    use: refund
    expect: {python: ../../agents/unseen.py:no_tool_said_paid}
  - {name: "passes: which can read the answer", agent: ../../agents/unseen.py:only_the_answer, use: refund, expect: {python: ../../agents/unseen.py:has_an_answer}}
  - name: "errors: a function returns only the last messages"
    description: cannot see the tool messages
    agent: ../../agents/unseen.py:last_messages
    cases: [{count: "1", shown: []}, {count: "2", shown: [refunded paid]}]
    input: "{{ count }}"
    responses: [{tool_calls: [{name: refund, args: {order: "7"}}, {name: refund, args: {order: "8"}}]}, Done.]
    expect: {tool_messages: "{{ shown }}"}
  - name: "errors: one of two calls goes by an unknown client"
    description: cannot see the model calls
    agent: ../../agents/unseen.py:both_clients
    use: own client
    responses: [Done.]
    cases: [checks: {sent: {prompt: {not_contains: "4111"}}}, checks: {python: ../../agents/unseen.py:no_card_was_sent}]
    expect: "{{ checks }}"
  - name: "passes: another service with a path like a model's"
    agent: ../../agents/unseen.py:sends_a_text
    use: refund
    http_mocks: [{url: "*/v1/messages", text: ok}]
    expect: {trajectory: [refund]}
  - name: "passes: a function that returns the state shows it"
    agent: ../../agents/unseen.py:whole_state
    use: refund
    expect: {tool_messages: [refunded paid], state: {messages: {$length: 4}}}
  - name: "fails: its messages are shown by who said what"
    description: user "Refund order 7", assistant "", tool "refunded paid"
    agent: ../../agents/unseen.py:whole_state
    use: refund
    expect: {state: {messages: {$length: 2}}}
  - name: "errors: calls by an unknown client are not taken for none"
    description: cannot see the model calls
    use: own client
    expect: {trajectory: []}
  - {name: "passes: but their requests are seen", use: own client, expect: {answer: Hello, http: [{url: "*/completions"}]}}
  - name: "errors: a plain function cannot update the state"
    description: its mock cannot give state
    agent: ../../agents/unseen.py:graph
    use: refund
    tool_mocks: {"../../agents/unseen.py:look_up": {state: {paid: true}}}
    expect: {answer: Done.}
